//! Prefix sums in a single pass, by decoupled look-back. A block publishes the sum of its tile at
//! once, then adds up its predecessors' until it meets one that knows its whole prefix.

mod common;

use common::{Result, check_equal, passed, random, size};
use kernel_runtime::prelude::*;

pub const BLOCK: usize = 256;
const ITEMS: usize = 8;
pub const TILE: usize = BLOCK * ITEMS;

/// What a tile has published so far.
pub const NOTHING: u32 = 0;
pub const SUM: u32 = 1;
pub const PREFIX: u32 = 2;

#[derive(Clone, Copy, DeviceCopy)]
pub struct Status {
    pub published: u32,
    /// The sum of this tile.
    pub sum: u32,
    /// The sum of this tile and all before it.
    pub prefix: u32,
}

/// The sum of `value` over this thread and those before it in the block.
#[device]
fn block_scan(mut value: u32) -> u32 {
    #[shared]
    let mut warp_sums: [u32; BLOCK / warpSize];
    let (warp, lane) = (threadIdx.x / warpSize, threadIdx.x % warpSize);
    #[unroll]
    for delta in [1, 2, 4, 8, 16] {
        let below = __shfl_up_sync(FULL_MASK, value, delta);
        if lane >= delta {
            value += below;
        }
    }
    if lane == warpSize - 1 {
        warp_sums[warp] = value;
    }
    __syncthreads();
    for earlier in 0..warp {
        value += warp_sums[earlier];
    }
    value
}

/// Publishes this tile's `sum`, and returns the sum of all tiles before it.
#[device]
fn look_back(status: &mut [Status], tile: usize, sum: u32) -> u32 {
    // The fence keeps the flag from being seen before the data.
    status[tile].sum = sum;
    __threadfence();
    atomicStore(&mut status[tile].published, SUM);

    let mut before = 0;
    for earlier in (0..tile).rev() {
        let mut published = NOTHING;
        while published == NOTHING {
            published = atomicLoad(&status[earlier].published);
        }
        // And this one keeps the data from being read before the flag.
        __threadfence();
        if published == PREFIX {
            before += status[earlier].prefix;
            break;
        }
        before += status[earlier].sum;
    }

    status[tile].prefix = before + sum;
    __threadfence();
    atomicStore(&mut status[tile].published, PREFIX);
    before
}

/// The inclusive prefix sums of `input`. `tickets` and `status` start as zeros.
#[kernel(block = BLOCK)]
pub fn scan(input: &[u32], output: &mut [u32], tickets: &mut u32, status: &mut [Status]) {
    #[shared]
    let mut ticket: u32;
    #[shared]
    let mut before_tile: u32;

    // Blocks start in any order, so waiting for a lower `blockIdx` could wait for ever. A block
    // with a lower ticket has started.
    if threadIdx.x == 0 {
        ticket = atomicAdd(tickets, 1);
    }
    __syncthreads();
    let tile = ticket as usize;
    let first = tile * TILE + threadIdx.x * ITEMS;

    let mut sums = [0; ITEMS];
    let mut mine = 0;
    for i in 0..ITEMS {
        if first + i < input.len() {
            mine += input[first + i];
        }
        sums[i] = mine;
    }
    let through_mine = block_scan(mine);

    if threadIdx.x == BLOCK - 1 {
        before_tile = look_back(status, tile, through_mine);
    }
    __syncthreads();

    for i in 0..ITEMS {
        if first + i < output.len() {
            output[first + i] = before_tile + (through_mine - mine) + sums[i];
        }
    }
}

pub fn main() -> Result {
    let n = size(50_000, 10_000_000);
    let input = random(1, n, |rng| rng.u32(..100));
    let tiles = n.div_ceil(TILE);
    let mut output = vec![0; n];
    let mut status = DeviceBuffer::<Status>::zeroed(tiles)?;

    let report = launch!(scan<<<tiles, BLOCK>>>(&input, &mut output, &mut 0, &mut status))?;

    let mut expected = input;
    for i in 1..n {
        expected[i] += expected[i - 1];
    }
    check_equal(&output, &expected)?;
    passed(&format!("prefix sums of {n} integers"), &[report])
}
