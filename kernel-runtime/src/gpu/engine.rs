//! The ways to run a kernel, by name.

use std::fmt;

/// A way to run a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Engine {
    /// The body as written, each thread scheduled on its own. It runs every kernel.
    Threads,
    /// Many threads at a time in SIMD registers: the fast path of unchecked launches.
    Lanes,
    /// A real GPU.
    Cuda,
}

impl fmt::Display for Engine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Threads => "threads",
            Self::Lanes => "lanes",
            Self::Cuda => "cuda",
        })
    }
}
