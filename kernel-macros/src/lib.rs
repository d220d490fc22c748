//! The procedural macros of `kernel-runtime`. Depend on that crate, which documents them.

mod runtime_path;
mod syntax;
