//! Structs, arrays, views, warps and atomics.

use kernel_runtime::prelude::*;

use super::Row;

/// rustc reorders these fields.
#[derive(Clone, Copy, DeviceCopy)]
struct Mixed<T> {
    flag: bool,
    wide: T,
    short: u16,
    class: [u8; 3],
}

#[derive(Clone, Copy, DeviceCopy)]
struct Counter(u64, u32);

impl Counter {
    const STEP: u32 = 3;

    #[device]
    fn new(start: u64) -> Self {
        Self(start, 0)
    }

    #[device]
    fn tick(&mut self) -> u32 {
        self.1 += Self::STEP;
        self.1
    }
}

const TABLE: [Mixed<f64>; 2] = [
    Mixed {
        flag: true,
        wide: f64::INFINITY,
        short: 7,
        class: [1, 2, 3],
    },
    Mixed {
        flag: false,
        wide: -0.1,
        short: 65535,
        class: [4, 5, 6],
    },
];

#[device]
fn reversed(mut values: [u64; 3]) -> ([u64; 3], u64) {
    values.swap(0, 2);
    (values, values[0] ^ 1)
}

#[kernel]
fn values(inputs: &[[u64; 2]], rows: &mut [Row]) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    let [a, b] = inputs[i];
    let first = Mixed {
        short: b as u16,
        wide: a,
        class: [a as u8; 3],
        flag: a > b,
    };
    let mut second = first;
    second.class[1] = 9;
    second = Mixed {
        flag: !second.flag,
        class: [second.class[1], second.class[0], 2],
        ..second
    };
    let moved = __shfl_xor_sync(FULL_MASK, second, 1);
    let Mixed { wide, class, .. } = moved;
    rows[i][0] = wide ^ moved.short as u64 ^ moved.flag as u64;
    rows[i][1] = (class[0] as u64) << 8 | class[1] as u64 | (first.class[1] as u64) << 16;
    let entry = TABLE[i % 2];
    rows[i][2] = entry.wide.to_bits() ^ entry.short as u64 ^ entry.class[2] as u64;
    let mut counter = Counter::new(a);
    rows[i][3] = (counter.tick() * 100 + counter.tick()) as u64 ^ counter.0;
    let original = [a, b, 5];
    let (turned, extra) = reversed(original);
    rows[i][4..7].copy_from_slice(&turned);
    rows[i][7] = extra ^ original[0];
    let mut grid = [[b % 9; 2]; 3];
    grid[1] = [1, 2];
    grid[2] = grid[1];
    for line in grid {
        grid[2][0] += line[0];
    }
    for cell in &mut grid[0] {
        *cell += 1;
    }
    rows[i][8] = grid[2][0] * 100 + grid[0][1];
}

#[kernel]
fn views(inputs: &[[u64; 2]], rows: &mut [Row]) {
    #[shared]
    let mut scratch: [u32];
    let (t, i) = (threadIdx.x, blockIdx.x * blockDim.x + threadIdx.x);
    let (mut from, mut to) = scratch[..128].split_at_mut(64);
    from[t] = inputs[i][1] as u32;
    for step in 1..4 {
        __syncthreads();
        to[t] = from[t] ^ from[(t + step) % from.len()] >> 1;
        std::mem::swap(&mut from, &mut to);
    }
    __syncthreads();
    let mut rest = &from[t % 4..];
    rest = &rest[rest[0] as usize % 3..=40];
    let row = &mut rows[i];
    row[0] = rest[1] as u64 + rest.len() as u64 + scratch.len() as u64;
    let quads = from.cast::<uint4>();
    row[1] = (quads[t / 4].z ^ quads.len() as u32) as u64;
    let chosen = if t % 2 == 0 {
        &mut row[8..12]
    } else {
        &mut row[16..24]
    };
    chosen.fill(inputs[i][0]);
    chosen.cast::<u8>()[9] = 7;
}

#[kernel]
fn warps(inputs: &[[u64; 2]], rows: &mut [Row]) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    let (b, row) = (inputs[i][1], &mut rows[i]);
    row[0] = __shfl_up_sync(FULL_MASK, b, 3, 8);
    row[1] = __shfl_down_sync(FULL_MASK, b as i8, 1) as u64;
    row[2] = __shfl_sync(FULL_MASK, [b as u16, 1, 2], b % 32)[0] as u64;
    row[3] = __ballot_sync(FULL_MASK, b % 2 == 0) as u64 + __any_sync(FULL_MASK, b == 7) as u64;
    row[4] = (__match_any_sync(FULL_MASK, b as u8 % 3) ^ __match_all_sync(FULL_MASK, inputs[i][0]))
        as u64;
    row[5] =
        __reduce_min_sync(FULL_MASK, b as i32) as u64 ^ __reduce_add_sync(FULL_MASK, 1_u32) as u64;
    row[6] = __syncthreads_count(b > 9) as u64 + __syncthreads_or(b == 3) as u64;
    let signed = row[8..12].cast::<i64>();
    atomicSub(&mut signed[0], b as i64);
    atomicMin(&mut signed[1], b as i64);
    atomicCAS(&mut signed[2], 0, -5);
    atomicStore(&mut signed[3], atomicLoad(&signed[2]) * 2);
    let floats = row[12..14].cast::<f64>();
    atomicSub(&mut floats[0], b as f64);
    atomicExch(&mut floats[1], 0.5);
    atomicMax(&mut row[14..15].cast::<usize>()[0], b as usize);
    atomicAdd(
        &mut row[15..16].cast::<half::f16>()[1],
        half::f16::from_f32(b as u8 as f32),
    );
}

cases!(values, views, warps);
