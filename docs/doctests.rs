//! Runs the code in the README and the docs as tests.

#[cfg(doctest)]
#[doc = include_str!("testing.md")]
mod testing {}
