//! Runs the code in the README and the docs as tests.
