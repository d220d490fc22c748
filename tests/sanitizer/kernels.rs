//! The kernels. In CUDA, `volatile` kept some of their data in memory; here it is plain.
//!
//! All take the same arguments: `input[i]` is `i + 1`, `out` is zeroed, and `k` varies the case.

use kernel_runtime::prelude::*;

pub const N: usize = 65536;

pub const NONE: u8 = 0;
pub const WARP: u8 = 1;
pub const BLOCK: u8 = 2;

#[device]
fn sync<const SCOPE: u8>() {
    if SCOPE == WARP {
        __syncwarp();
    }
    if SCOPE == BLOCK {
        __syncthreads();
    }
}

#[device]
fn global_index() -> usize {
    blockIdx.x * blockDim.x + threadIdx.x
}

// Bounds and initialization.

#[kernel]
pub fn write_at(input: &[i32], out: &mut [i32], k: usize) {
    out[threadIdx.x + k] = input[threadIdx.x];
}

#[kernel]
pub fn read_at(input: &[i32], out: &mut [i32], k: usize) {
    out[threadIdx.x] = input[threadIdx.x + k];
}

#[kernel]
pub fn write_misaligned(input: &[i32], out: &mut [i32], k: usize) {
    let bytes = out.cast::<u8>();
    let word = bytes[k..k + 4].cast::<i32>();
    word[0] = input[0];
}

#[kernel]
pub fn shared_write_at<const SIZE: usize>(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; SIZE];
    let t = threadIdx.x;
    s[t] = 0;
    __syncthreads();
    if t == 0 {
        s[k] = input[0];
    }
    __syncthreads();
    out[t] = s[t];
}

#[kernel]
pub fn two_shared_arrays(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut a: [i32; 64];
    #[shared]
    let mut b: [i32; 64];
    let t = threadIdx.x;
    (a[t], b[t]) = (0, 0);
    __syncthreads();
    if t == 0 {
        a[k] = input[0];
    }
    __syncthreads();
    out[t] = a[t] + b[t];
}

#[kernel]
pub fn tile_column_at(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut tile: [[i32; 8]; 8];
    let t = threadIdx.x;
    tile[t / 8][t % 8] = input[t];
    __syncthreads();
    if t < 56 {
        out[t] = tile[t / 8][t % 8 + k];
    }
}

#[kernel]
pub fn local_read_at(input: &[i32], out: &mut [i32], k: usize) {
    let mut local = [0; 64];
    for i in 0..64 {
        local[i] = input[i] * i as i32;
    }
    out[threadIdx.x] = local[threadIdx.x + k];
}

#[kernel]
pub fn shared_init_first(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 64];
    let t = threadIdx.x;
    if t < k {
        s[t] = input[t];
    }
    __syncthreads();
    out[t] = s[63 - t];
}

// Races in shared memory. Thread `t` is paired with thread `t ^ k`.

#[kernel]
pub fn read_after_write<const SCOPE: u8>(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 256];
    let t = threadIdx.x;
    s[t] = input[t];
    sync::<SCOPE>();
    out[t] = s[t ^ k];
}

#[kernel]
pub fn write_after_read(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 256];
    let t = threadIdx.x;
    s[t] = input[t];
    __syncthreads();
    out[t] = s[t ^ k];
    s[t] = 0;
}

#[kernel]
pub fn write_after_write(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 256];
    let t = threadIdx.x;
    s[t] = 0;
    s[t ^ k] = input[t];
    __syncthreads();
    out[t] = s[t];
}

#[kernel]
pub fn warp_reduce<const SCOPE: u8>(input: &[i32], out: &mut [i32], _k: usize) {
    #[shared]
    let mut s: [i32; 32];
    let t = threadIdx.x;
    s[t] = input[t];
    for step in [16, 8, 4, 2, 1] {
        sync::<SCOPE>();
        if t < step {
            s[t] += s[t + step];
        }
    }
    if t == 0 {
        out[0] = s[0];
    }
}

#[kernel]
pub fn shared_atomic_and_plain<const LITERAL: bool>(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut count: i32;
    let t = threadIdx.x;
    if t == 0 {
        count = 0;
    }
    __syncthreads();
    if t == k {
        count += input[0];
    } else {
        atomicAdd(&mut count, if LITERAL { 1 } else { input[t] - t as i32 });
    }
    __syncthreads();
    if t == 0 {
        out[0] = count;
    }
}

#[kernel]
pub fn shared_flag(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut flag: i32;
    let t = threadIdx.x;
    if t == 0 {
        flag = 0;
    }
    __syncthreads();
    if input[t] > k as i32 {
        flag = 1;
    }
    __syncthreads();
    if t == 0 {
        out[0] = flag;
    }
}

#[kernel]
pub fn spin_lock_shared(_input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut lock: i32;
    #[shared]
    let mut count: i32;
    if threadIdx.x == 0 {
        lock = 0;
        count = 0;
    }
    __syncthreads();
    for _ in 0..k {
        if atomicCAS(&mut lock, 0, 1) == 0 {
            __threadfence_block();
            count += 1;
            __threadfence_block();
            atomicExch(&mut lock, 0);
            break;
        }
    }
    __syncthreads();
    if threadIdx.x == 0 {
        out[0] = count;
    }
}

// Races in global memory.

#[kernel]
pub fn spin_lock_global(_input: &[i32], out: &mut [i32], k: usize) {
    for _ in 0..k {
        if atomicCAS(&mut out[1], 0, 1) == 0 {
            __threadfence();
            out[0] += 1;
            __threadfence();
            atomicExch(&mut out[1], 0);
            break;
        }
    }
}

#[kernel]
pub fn global_exchange<const SCOPE: u8>(input: &[i32], out: &mut [i32], k: usize) {
    let (i, scratch) = (global_index(), &mut out[N / 2..]);
    scratch[i] = input[i];
    sync::<SCOPE>();
    out[i] = scratch[i ^ k];
}

#[kernel]
pub fn histogram<const ATOMIC: bool>(input: &[i32], out: &mut [i32], k: usize) {
    let bin = input[global_index()] as usize % k;
    if ATOMIC {
        atomicAdd(&mut out[bin], 1);
    } else {
        out[bin] += 1;
    }
}

#[device]
fn smooth(from: &[i32], to: &mut [i32]) {
    let i = global_index();
    if i > 0 && i < N - 1 {
        to[i] = from[i - 1].wrapping_add(from[i]).wrapping_add(from[i + 1]);
    }
}

#[kernel]
pub fn stencil(input: &[i32], out: &mut [i32], _k: usize) {
    smooth(input, out);
}

/// A launch can't be given one buffer as both arguments, so the kernel does that.
#[kernel]
pub fn stencil_in_place(_input: &[i32], out: &mut [i32], _k: usize) {
    smooth(out, out);
}

#[kernel]
pub fn global_atomic_and_plain(input: &[i32], out: &mut [i32], k: usize) {
    if threadIdx.x == k {
        out[0] += input[0];
    } else {
        atomicAdd(&mut out[0], 1);
    }
}

#[kernel]
pub fn global_flag(input: &[i32], out: &mut [i32], k: usize) {
    if input[global_index()] > k as i32 {
        out[0] = 1;
    }
}

#[kernel]
pub fn last_block_reduce<const FENCE: bool>(input: &[i32], out: &mut [i32], k: usize) {
    let partial = &mut out[2..2 + gridDim.x];
    if threadIdx.x != 0 {
        return;
    }
    partial[blockIdx.x] = input[blockIdx.x * k..][..k].iter().sum();
    if FENCE {
        __threadfence();
    }
    if atomicAdd(&mut out[1], 1) != gridDim.x as i32 - 1 {
        return;
    }
    if FENCE {
        __threadfence();
    }
    out[0] = partial.iter().sum();
}

// Barriers and shuffles. Threads below `k` take the first path.

#[kernel]
pub fn barrier_in_branch(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 64];
    let t = threadIdx.x;
    // The others exit at once, which a kernel here says with `return`.
    if t >= k {
        return;
    }
    s[t] = input[t];
    __syncthreads();
    out[t] = s[k - 1 - t];
}

#[kernel]
pub fn barrier_in_branch_without_return(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 64];
    let t = threadIdx.x;
    if t < k {
        s[t] = input[t];
        __syncthreads();
        out[t] = s[k - 1 - t];
    }
}

#[kernel]
pub fn return_before_barrier(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 64];
    let t = threadIdx.x;
    s[t] = input[t];
    __syncthreads();
    if t >= k {
        return;
    }
    let value = s[k - 1 - t];
    __syncthreads();
    s[t] = value;
    __syncthreads();
    out[t] = s[t];
}

#[kernel]
pub fn barrier_in_each_arm(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut a: [i32; 32];
    #[shared]
    let mut b: [i32; 32];
    let t = threadIdx.x;
    if t < k {
        a[t] = input[t];
        __syncthreads();
        out[t] = b[31 - t];
    } else {
        b[t - k] = input[t];
        __syncthreads();
        atomicAdd(&mut out[t], a[63 - t]);
    }
}

#[kernel]
pub fn shuffle_with_mask(input: &[i32], out: &mut [i32], k: usize) {
    out[threadIdx.x] = __shfl_sync(k as u32, input[threadIdx.x], 0);
}

#[kernel]
pub fn syncwarp_half_mask(input: &[i32], out: &mut [i32], k: usize) {
    #[shared]
    let mut s: [i32; 32];
    let t = threadIdx.x;
    if t < k {
        s[t] = input[t];
        __syncwarp(0xffff);
        out[t] = s[t];
    }
}

#[kernel]
pub fn shuffle_after_exit(input: &[i32], out: &mut [i32], k: usize) {
    if threadIdx.x >= k {
        return;
    }
    out[threadIdx.x] = __shfl_down_sync(FULL_MASK, input[threadIdx.x], k);
}

#[kernel]
pub fn shuffle_in_each_arm(input: &[i32], out: &mut [i32], k: usize) {
    let t = threadIdx.x;
    if t < k {
        out[t] = __shfl_xor_sync(FULL_MASK, input[t], 16);
    } else {
        atomicAdd(&mut out[t], __shfl_xor_sync(FULL_MASK, input[t], 16));
    }
}
