//! A radix sort of 32-bit keys, a byte a pass from the lowest. A pass counts each tile's digits,
//! turns the counts into places, and moves the keys there without reordering equal digits.

mod common;

use common::{Result, check_equal, passed, random, size};
use kernel_runtime::prelude::*;

/// The number of digits, and of threads in a block: one looks after each digit.
const RADIX: usize = 256;
const WARPS: usize = RADIX / warpSize;
const ITEMS: usize = 8;
const TILE: usize = RADIX * ITEMS;

#[device]
fn digit_of(key: u32, shift: u32) -> usize {
    (key >> shift) as usize % RADIX
}

/// How often each digit occurs in each tile.
#[kernel(block = RADIX)]
pub fn count(keys: &[u32], counts: &mut [[u32; RADIX]], shift: u32) {
    #[shared]
    let mut histogram: [u32; RADIX];
    let t = threadIdx.x;
    histogram[t] = 0;
    __syncthreads();
    let start = blockIdx.x * TILE;
    for i in (start + t..keys.len().min(start + TILE)).step_by(RADIX) {
        atomicAdd(&mut histogram[digit_of(keys[i], shift)], 1);
    }
    __syncthreads();
    counts[blockIdx.x][t] = histogram[t];
}

/// Replaces each count by where those keys go: after all smaller digits, and after the same digit
/// in earlier tiles. It runs as one block.
#[kernel(block = RADIX)]
pub fn place(counts: &mut [[u32; RADIX]]) {
    #[shared]
    let mut totals: [u32; RADIX];
    let digit = threadIdx.x;
    let mut total = 0;
    for tile in 0..counts.len() {
        total += counts[tile][digit];
    }
    totals[digit] = total;
    __syncthreads();
    let mut next = 0;
    for smaller in 0..digit {
        next += totals[smaller];
    }
    for tile in 0..counts.len() {
        let count = counts[tile][digit];
        counts[tile][digit] = next;
        next += count;
    }
}

/// Moves each key to its place. Each warp ranks a run of the tile, 32 keys at a time.
#[kernel(block = RADIX)]
pub fn scatter(keys: &[u32], sorted: &mut [u32], places: &[[u32; RADIX]], shift: u32) {
    #[shared]
    let mut by_warp: [[u32; RADIX]; WARPS];
    let t = threadIdx.x;
    let (warp, lane) = (t / warpSize, t % warpSize);
    let first = blockIdx.x * TILE + warp * warpSize * ITEMS + lane;
    for w in 0..WARPS {
        by_warp[w][t] = 0;
    }
    __syncthreads();

    // A key's rank is the number of this warp's earlier keys with the same digit.
    let mut mine = [0; ITEMS];
    let mut ranks = [0; ITEMS];
    for item in 0..ITEMS {
        let i = first + item * warpSize;
        // Padding comes after every real key, so it changes no rank.
        mine[item] = if i < keys.len() { keys[i] } else { u32::MAX };
        let digit = digit_of(mine[item], shift);
        let peers = __match_any_sync(FULL_MASK, digit as u32);
        let peers_below = (peers & ((1 << lane) - 1)).count_ones();
        ranks[item] = by_warp[warp][digit] + peers_below;
        __syncwarp();
        if peers_below == 0 {
            by_warp[warp][digit] += peers.count_ones();
        }
        __syncwarp();
    }
    __syncthreads();

    // Each warp's count of a digit becomes the place of its first such key.
    let mut next = places[blockIdx.x][t];
    for w in 0..WARPS {
        let count = by_warp[w][t];
        by_warp[w][t] = next;
        next += count;
    }
    __syncthreads();

    for item in 0..ITEMS {
        if first + item * warpSize < keys.len() {
            let digit = digit_of(mine[item], shift);
            sorted[by_warp[warp][digit] + ranks[item]] = mine[item];
        }
    }
}

pub fn main() -> Result {
    let n = size(5_000, 4_000_000);
    let mut input = random(1, n, |rng| rng.u32(..));
    let tiles = n.div_ceil(TILE);
    let mut keys = DeviceBuffer::from_slice(&input)?;
    let mut sorted = DeviceBuffer::<u32>::uninit(n)?;
    let mut counts = DeviceBuffer::<[u32; RADIX]>::uninit(tiles)?;

    let mut reports = Vec::new();
    for shift in [0, 8, 16, 24] {
        reports.extend([
            launch!(count<<<tiles, RADIX>>>(&keys, &mut counts, shift))?,
            launch!(place<<<1, RADIX>>>(&mut counts))?,
            launch!(scatter<<<tiles, RADIX>>>(&keys, &mut sorted, &counts, shift))?,
        ]);
        std::mem::swap(&mut keys, &mut sorted);
    }

    input.sort_unstable();
    check_equal(&keys.to_vec()?, &input)?;
    passed(&format!("radix sort of {n} keys"), &reports)
}
