//! Every row of Nsight Compute's counters on an H100.

use std::iter::Peekable;

use kernel_runtime::prelude::*;
use kernel_runtime::{Counters, Profile};

use crate::profile;
use crate::table::{Row, rows};

/// Each thread's element, or -1 if it is inactive. By value it is constant memory, and no load.
type Elements = [i16; 1024];

#[kernel]
fn global_access<T: DeviceCopy>(elements: Elements, from: &[T], to: &mut [T]) {
    let i = elements[threadIdx.y * blockDim.x + threadIdx.x];
    if i >= 0 {
        to[i] = from[i];
    }
}

#[kernel]
fn shared_access<T: DeviceCopy>(elements: Elements, value: T) {
    #[shared]
    let mut memory: [T; 2048];
    let i = elements[threadIdx.y * blockDim.x + threadIdx.x];
    if i >= 0 {
        memory[i] = value;
    }
    __syncthreads();
    if i >= 0 {
        let _loaded = memory[i];
    }
}

#[kernel]
fn transpose_naive(input: &[f32], out: &mut [f32], n: usize) {
    let (x, y) = (blockIdx.x * 32 + threadIdx.x, blockIdx.y * 32 + threadIdx.y);
    out[x * n + y] = input[y * n + x];
}

#[kernel]
fn transpose_tiled<const PITCH: usize>(input: &[f32], out: &mut [f32], n: usize) {
    #[shared]
    let mut tile: [[f32; PITCH]; 32];
    let (x, y) = (threadIdx.x, threadIdx.y);
    tile[y][x] = input[(blockIdx.y * 32 + y) * n + blockIdx.x * 32 + x];
    __syncthreads();
    out[(blockIdx.x * 32 + y) * n + blockIdx.y * 32 + x] = tile[x][y];
}

#[derive(Clone, Copy, PartialEq)]
enum Addressing {
    Divergent,
    Strided,
    Sequential,
}

#[kernel]
fn reduce(input: &[f32], out: &mut [f32], addressing: Addressing) {
    #[shared]
    let mut s: [f32; 256];
    let (t, n) = (threadIdx.x, blockDim.x);
    s[t] = input[blockIdx.x * n + t];
    __syncthreads();
    let (mut step, mut half) = (1, n / 2);
    while step < n {
        if addressing == Addressing::Divergent && t % (2 * step) == 0 {
            s[t] += s[t + step];
        }
        if addressing == Addressing::Strided && 2 * step * t < n {
            s[2 * step * t] += s[2 * step * t + step];
        }
        if addressing == Addressing::Sequential && t < half {
            s[t] += s[t + half];
        }
        __syncthreads();
        (step, half) = (step * 2, half / 2);
    }
    if t == 0 {
        out[blockIdx.x] = s[0];
    }
}

/// The value of a C expression whose tokens stand apart, but for parentheses.
fn evaluate(text: &str, t: usize, width: usize) -> usize {
    const PRECEDENCE: [&[&str]; 5] = [&["^"], &["=="], &["<"], &["+", "-"], &["*", "/", "%"]];

    fn binary<'a>(
        tokens: &mut Peekable<impl Iterator<Item = &'a str>>,
        level: usize,
        atom: &dyn Fn(&str) -> usize,
    ) -> usize {
        let Some(operators) = PRECEDENCE.get(level) else {
            return match tokens.next().unwrap() {
                "(" => (binary(tokens, 0, atom), tokens.next()).0,
                token => atom(token),
            };
        };
        let mut left = binary(tokens, level + 1, atom);
        while let Some(operator) = tokens.next_if(|token| operators.contains(token)) {
            let right = binary(tokens, level + 1, atom);
            left = match operator {
                "^" => left ^ right,
                "==" => usize::from(left == right),
                "<" => usize::from(left < right),
                "+" => left + right,
                "-" => left - right,
                "*" => left * right,
                "/" => left / right,
                _ => left % right,
            };
        }
        left
    }

    let text = text.replace('(', "( ").replace(')', " )");
    binary(&mut text.split(' ').peekable(), 0, &|token| match token {
        "t" => t,
        "x" => t % width,
        "y" => t / width,
        "true" => 1,
        "false" => 0,
        number => number.parse().unwrap(),
    })
}

fn pattern<T: DeviceCopy>(row: &Row, value: T) -> Profile {
    let block = (row.number("block_x"), row.number("block_y"));
    let elements: Elements = std::array::from_fn(|t| {
        let of = |column| evaluate(row.text(column), t, block.0);
        if t < block.0 * block.1 && of("active") == 1 {
            of("index").try_into().unwrap()
        } else {
            -1
        }
    });
    if row.text("kind") == "shared" {
        return profile(|| launch!(shared_access::<T><<<1, block>>>(elements, value)));
    }
    let (from, mut to) = (vec![value; 1 << 15], vec![value; 1 << 15]);
    profile(|| launch!(global_access::<T><<<1, block>>>(elements, &from, &mut to)))
}

fn whole_kernel(row: &Row) -> Profile {
    let n = 256;
    let (input, mut out) = (vec![1.0; n * n], vec![0.0; n * n]);
    let grid = (row.number("grid_x"), row.number("grid_y"));
    let block = (row.number("block_x"), row.number("block_y"));
    let addressing = match row.text("name") {
        "transpose_naive" => {
            return profile(|| launch!(transpose_naive<<<grid, block>>>(&input, &mut out, n)));
        }
        "transpose_tiled" => {
            return profile(
                || launch!(transpose_tiled::<32><<<grid, block>>>(&input, &mut out, n)),
            );
        }
        "transpose_padded" => {
            return profile(
                || launch!(transpose_tiled::<33><<<grid, block>>>(&input, &mut out, n)),
            );
        }
        "reduce_interleaved_divergent" => Addressing::Divergent,
        "reduce_interleaved_strided" => Addressing::Strided,
        "reduce_sequential" => Addressing::Sequential,
        other => panic!("no kernel is named {other}"),
    };
    profile(|| launch!(reduce<<<grid, block>>>(&input, &mut out, addressing)))
}

fn by_column(it: Counters) -> [(&'static str, u64); 10] {
    [
        ("global_load_requests", it.global_load_requests),
        ("global_load_sectors", it.global_load_sectors),
        ("global_store_requests", it.global_store_requests),
        ("global_store_sectors", it.global_store_sectors),
        ("shared_load_instructions", it.shared_load_requests),
        ("shared_load_wavefronts", it.shared_load_wavefronts),
        ("shared_load_bank_conflicts", it.shared_load_bank_conflicts),
        ("shared_store_instructions", it.shared_store_requests),
        ("shared_store_wavefronts", it.shared_store_wavefronts),
        (
            "shared_store_bank_conflicts",
            it.shared_store_bank_conflicts,
        ),
    ]
}

#[test]
fn every_counter_of_every_row_equals_nsight_computes() {
    let rows = rows(include_str!("../data/memory-counters.csv"));
    assert_eq!(rows.len(), 142);
    for row in &rows {
        let profile = match (row.text("kind"), row.number("element_bytes")) {
            ("kernel", _) => whole_kernel(row),
            (_, 1) => pattern(row, 0u8),
            (_, 2) => pattern(row, 0u16),
            (_, 4) => pattern(row, 0u32),
            (_, 8) => pattern(row, make_uint2(0, 0)),
            _ => pattern(row, make_uint4(0, 0, 0, 0)),
        };
        let totals = profile.totals();
        for (column, counted) in by_column(totals) {
            assert_eq!(counted, row.number(column) as u64, "{column} of {row:?}");
        }
        let conflicts =
            row.number("shared_load_bank_conflicts") + row.number("shared_store_bank_conflicts");
        assert_eq!(totals.bank_conflicts, conflicts as u64);
        assert!(profile.is_exact());
    }
}
