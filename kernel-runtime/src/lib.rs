//! CUDA-style kernels in stable Rust, on a virtual GPU.

mod card;
mod diagnostic;
mod dim3;
mod engine;
mod gpu;
mod memory;

pub use card::{Card, LimitedBy, Occupancy, RegisterAllocation};
pub use diagnostic::{Error, Finding, FindingKind, Site};
pub use dim3::Dim3;
pub use gpu::{Engine, Gpu};
pub use memory::DeviceCopy;
pub use memory::vector::*;

/// What generated code needs. None of it is a promise.
#[doc(hidden)]
pub mod __private {
    pub use crate::diagnostic::{Location, Source, Spot};
    pub use crate::engine::{Plan, Request, Survey};
    pub use crate::memory::{Data, DeviceCopy, Layout, ReadArg, WriteArg, assert_castable};
}
