//! The reduction ladder: six ways to sum an array, each mending what slows the one before it on a
//! real GPU.

mod common;

use common::{Result, check_equal, passed, random, size};
use kernel_runtime::prelude::*;

const BLOCK: usize = 256;

/// The element at `i`, or 0 past the end.
#[device]
fn load(input: &[i32], i: usize) -> i32 {
    if i < input.len() { input[i] } else { 0 }
}

/// Adds neighbours, then neighbouring pairs, and so on. The threads that work are scattered, so
/// every warp diverges.
#[kernel(block = BLOCK)]
pub fn interleaved(input: &[i32], total: &mut i32) {
    #[shared]
    let mut part: [i32; BLOCK];
    let t = threadIdx.x;
    part[t] = load(input, blockIdx.x * BLOCK + t);
    __syncthreads();
    let mut stride = 1;
    while stride < BLOCK {
        if t % (2 * stride) == 0 {
            part[t] += part[t + stride];
        }
        __syncthreads();
        stride *= 2;
    }
    if t == 0 {
        atomicAdd(total, part[0]);
    }
}

/// Gives the same additions to the first threads. Warps no longer diverge, but their accesses
/// collide in the banks of shared memory.
#[kernel(block = BLOCK)]
pub fn strided(input: &[i32], total: &mut i32) {
    #[shared]
    let mut part: [i32; BLOCK];
    let t = threadIdx.x;
    part[t] = load(input, blockIdx.x * BLOCK + t);
    __syncthreads();
    let mut stride = 1;
    while stride < BLOCK {
        let i = 2 * stride * t;
        if i < BLOCK {
            part[i] += part[i + stride];
        }
        __syncthreads();
        stride *= 2;
    }
    if t == 0 {
        atomicAdd(total, part[0]);
    }
}

/// Folds the upper half of `part` onto the lower until `keep` sums are left.
#[device]
fn fold(part: &mut [i32], keep: usize) {
    let t = threadIdx.x;
    let mut stride = BLOCK / 2;
    while stride >= keep {
        if t < stride {
            part[t] += part[t + stride];
        }
        __syncthreads();
        stride /= 2;
    }
}

/// Neighbouring threads take neighbouring elements, so no banks collide. But half the threads
/// never add.
#[kernel(block = BLOCK)]
pub fn sequential(input: &[i32], total: &mut i32) {
    #[shared]
    let mut part: [i32; BLOCK];
    part[threadIdx.x] = load(input, blockIdx.x * BLOCK + threadIdx.x);
    __syncthreads();
    fold(&mut part, 1);
    if threadIdx.x == 0 {
        atomicAdd(total, part[0]);
    }
}

/// Adds two elements while loading them, in half as many blocks.
#[kernel(block = BLOCK)]
pub fn add_on_load(input: &[i32], total: &mut i32) {
    #[shared]
    let mut part: [i32; BLOCK];
    let i = blockIdx.x * 2 * BLOCK + threadIdx.x;
    part[threadIdx.x] = load(input, i) + load(input, i + BLOCK);
    __syncthreads();
    fold(&mut part, 1);
    if threadIdx.x == 0 {
        atomicAdd(total, part[0]);
    }
}

/// The last steps are one warp's, so they don't stop the block. They still need `__syncwarp`:
/// the lanes of a warp don't run in lockstep.
#[kernel(block = BLOCK)]
pub fn last_warp(input: &[i32], total: &mut i32) {
    #[shared]
    let mut part: [i32; BLOCK];
    let t = threadIdx.x;
    let i = blockIdx.x * 2 * BLOCK + t;
    part[t] = load(input, i) + load(input, i + BLOCK);
    __syncthreads();
    fold(&mut part, warpSize);
    if t < warpSize {
        #[unroll]
        for stride in [16, 8, 4, 2, 1] {
            if t < stride {
                part[t] += part[t + stride];
            }
            __syncwarp();
        }
    }
    if t == 0 {
        atomicAdd(total, part[0]);
    }
}

/// The sum over a warp, in its lane 0.
#[device]
fn warp_sum(mut value: i32) -> i32 {
    #[unroll]
    for delta in [16, 8, 4, 2, 1] {
        value += __shfl_down_sync(FULL_MASK, value, delta);
    }
    value
}

/// Each thread sums many elements, and warps pass their sums from register to register. One
/// barrier is left.
#[kernel(block = BLOCK)]
pub fn shuffles(input: &[i32], total: &mut i32) {
    #[shared]
    let mut warp_sums: [i32; BLOCK / warpSize];
    let (warp, lane) = (threadIdx.x / warpSize, threadIdx.x % warpSize);
    let mut sum = 0;
    for i in (blockIdx.x * BLOCK + threadIdx.x..input.len()).step_by(gridDim.x * BLOCK) {
        sum += input[i];
    }
    sum = warp_sum(sum);
    if lane == 0 {
        warp_sums[warp] = sum;
    }
    __syncthreads();
    if warp == 0 {
        sum = warp_sum(if lane < BLOCK / warpSize {
            warp_sums[lane]
        } else {
            0
        });
        if lane == 0 {
            atomicAdd(total, sum);
        }
    }
}

pub fn main() -> Result {
    let input = random(1, size(10_000, 10_000_000), |rng| rng.i32(-100..=200));
    println!("The sum of {} integers:", input.len());
    climb(interleaved, &input, 1)?;
    climb(strided, &input, 1)?;
    climb(sequential, &input, 1)?;
    climb(add_on_load, &input, 2)?;
    climb(last_warp, &input, 2)?;
    climb(shuffles, &input, 16)
}

fn climb(
    rung: impl Kernel<Params = (Ref<[i32]>, Mut<i32>)>,
    input: &[i32],
    elements_per_thread: usize,
) -> Result {
    let blocks = input.len().div_ceil(BLOCK * elements_per_thread);
    let mut total = 0;
    let report = launch!(rung<<<blocks, BLOCK>>>(input, &mut total))?;
    check_equal(&[total], &[input.iter().sum()])?;
    passed(rung.name(), &[report])
}
