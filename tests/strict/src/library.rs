//! A little of everything. The crate in `tests/renamed` compiles this file too.

use ::std::prelude::v1::*;
use ::std::{assert, matches};

use super::gpu::prelude::*;

/// A running sum and maximum.
#[derive(Clone, Copy, Debug, Default, DeviceCopy)]
pub struct Stats {
    /// The sum.
    pub sum: f32,
    /// The largest value.
    pub most: f32,
}

impl Stats {
    /// Takes in more values.
    #[device]
    pub fn add(&mut self, values: &[f32]) {
        for value in values {
            self.sum += value;
            self.most = self.most.max(value);
        }
    }
}

/// Something that a warp agrees on.
pub trait Agree {
    /// The largest over the warp.
    #[device]
    fn largest(&self) -> f32;
}

impl Agree for Stats {
    #[device]
    fn largest(&self) -> f32 {
        let mut most = self.most;
        #[unroll]
        for bit in [16, 8, 4, 2, 1] {
            most = most.max(__shfl_xor_sync(FULL_MASK, most, bit));
        }
        most
    }
}

/// The sum of `value` over a block of whole warps.
#[device]
#[must_use]
pub fn block_sum<T>(mut value: T) -> T
where
    T: DeviceCopy + ::std::ops::AddAssign + ::std::iter::Sum,
{
    #[shared]
    let mut warps: [T; 32];
    let mut delta = warpSize / 2;
    while delta > 0 {
        value += __shfl_down_sync(FULL_MASK, value, delta);
        delta /= 2;
    }
    if threadIdx.x.is_multiple_of(warpSize) {
        warps[threadIdx.x / warpSize] = value;
    }
    __syncthreads();
    warps[..blockDim.x / warpSize].iter().sum()
}

#[device(recursive)]
fn factorial(n: u8, out: &mut f32) {
    if n == 0 {
        *out = 1.0;
    } else {
        factorial(n - 1, out);
        *out *= f32::from(n);
    }
}

#[device]
fn checked(values: &[f32], at: usize) -> Option<f32> {
    let at = at.checked_sub(1)?;
    Some(values[at])
}

/// Writes the sum and maximum of `input`, 5!, and its fourth value; counts the threads in `done`.
///
/// # Panics
///
/// If `input` is too short for the block.
#[kernel(launch_bounds = 32)]
pub fn summarize<const EACH: usize>(input: &[f32], out: &mut [f32], done: &mut u32) {
    #[shared]
    let mut scratch: [f32];
    #[shared]
    let mut total: Stats;
    let t = threadIdx.x;
    assert!(input.len() >= EACH * blockDim.x);
    let mut own = [0.0; EACH];
    own.copy_from_slice(&input[t * EACH..][..EACH]);
    let mut stats = Stats::default();
    stats.add(&own);
    scratch[t] = own[0];
    let (sum, most) = (block_sum(stats.sum), stats.largest());
    atomicAdd(done, 1);
    while atomicLoad(done) < 32 {}
    if matches!(t, 1..) {
        return;
    }
    total.sum = sum;
    let (front, back) = out.split_at_mut(2);
    (front[0], front[1]) = (total.sum, most);
    factorial(5, &mut back[0]);
    let read = |at: usize| scratch.cast::<float2>()[at].y;
    let Some(first) = checked(input, 2) else {
        return;
    };
    back[1] = match t {
        0 if first > 0.0 => read(0) + first,
        _ => 0.0,
    };
}
