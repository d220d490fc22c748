//! Kernels in another crate: one of edition 2021, which renames the runtime and has no standard prelude.

#![no_implicit_prelude]
#![deny(warnings, missing_docs, clippy::pedantic)]
#![forbid(unsafe_code)]

use ::gpu::prelude::*;
use ::gpu::{self as gpu, Error, Report};
use ::std::result::Result;

#[path = "../../strict/src/library.rs"]
pub mod library;

const BLOCK: u32 = 2;

/// A point.
#[derive(Clone, Copy, DeviceCopy)]
pub struct Point(pub u32, pub u32);

/// Swaps the coordinates of two points.
#[kernel(block = BLOCK, arch = "sm_70", deny(inactive_lane))]
pub fn flip(points: &mut [Point]) {
    let Point(x, y) = points[threadIdx.x];
    points[threadIdx.x] = Point(y, x);
}

/// Launches [`flip`].
///
/// # Errors
///
/// If there are fewer than two points.
pub fn flip_two(points: &mut [Point]) -> Result<Report, Error> {
    launch!(flip<<<1, BLOCK>>>(points))
}
