//! What a launch that succeeded has to say.

use std::time::Duration;

use crate::diagnostic::Finding;
use crate::gpu::Engine;

/// The result of a launch that succeeded.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    pub(super) engine: Engine,
    pub(super) elapsed: Duration,
    pub(super) warnings: Vec<Finding>,
}

impl Report {
    /// The engine that ran the kernel.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// The wall-clock time from the start of the first block to the end of the last.
    pub fn elapsed(&self) -> Duration {
        self.elapsed
    }

    /// The warnings that the kernel doesn't `allow`.
    pub fn warnings(&self) -> &[Finding] {
        &self.warnings
    }
}
