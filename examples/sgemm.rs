//! `C = alpha A B + beta C`, tiled twice: a block keeps slices of `A` and `B` in shared memory,
//! and a thread keeps a patch of `C` in registers. Global memory moves as `float4`.

mod common;

use common::{Result, check_close, passed, product, random, size};
use kernel_runtime::prelude::*;

/// A block makes `BM` × `BN` elements of `C`, stepping along `k` by `BK`.
const BM: usize = 128;
const BN: usize = 128;
const BK: usize = 8;

/// A thread makes `TM` × `TN` of them.
const TM: usize = 8;
const TN: usize = 8;

const THREADS: usize = (BM / TM) * (BN / TN);

// Each thread loads exactly one `float4` of each slice.
const _: () = assert!(BM * BK == 4 * THREADS && BK * BN == 4 * THREADS);

/// `A` is m × `k` and `B` is `k` × `n`, row by row. The sizes are multiples of the block's tile.
#[kernel(block = THREADS)]
pub fn sgemm(n: usize, k: usize, alpha: f32, a: &[f32], b: &[f32], beta: f32, c: &mut [f32]) {
    // Transposed, so that a thread's column of `A` is contiguous.
    #[shared]
    let mut slice_a: [[f32; BM]; BK];
    #[shared]
    let mut slice_b: [[f32; BN]; BK];

    let (a4, b4, c4) = (a.cast::<float4>(), b.cast::<float4>(), c.cast::<float4>());
    let t = threadIdx.x;
    let (top, left) = (blockIdx.y * BM, blockIdx.x * BN);
    let (a_row, a_col) = (t / (BK / 4), t % (BK / 4) * 4);
    let (b_row, b_col) = (t / (BN / 4), t % (BN / 4) * 4);
    let (row, col) = (t / (BN / TN) * TM, t % (BN / TN) * TN);

    let mut patch = [[0.0; TN]; TM];
    let mut from_a = [0.0; TM];
    let mut from_b = [0.0; TN];
    for start in (0..k).step_by(BK) {
        let four = a4[((top + a_row) * k + start + a_col) / 4];
        slice_a[a_col][a_row] = four.x;
        slice_a[a_col + 1][a_row] = four.y;
        slice_a[a_col + 2][a_row] = four.z;
        slice_a[a_col + 3][a_row] = four.w;
        slice_b[b_row].cast::<float4>()[b_col / 4] = b4[((start + b_row) * n + left + b_col) / 4];
        __syncthreads();

        // An outer product: 16 loads feed 64 multiply-adds.
        for step in 0..BK {
            #[unroll]
            for i in 0..TM {
                from_a[i] = slice_a[step][row + i];
            }
            #[unroll]
            for j in 0..TN {
                from_b[j] = slice_b[step][col + j];
            }
            #[unroll]
            for i in 0..TM {
                #[unroll]
                for j in 0..TN {
                    patch[i][j] += from_a[i] * from_b[j];
                }
            }
        }
        __syncthreads();
    }

    #[unroll]
    for i in 0..TM {
        #[unroll]
        for j in (0..TN).step_by(4) {
            let at = ((top + row + i) * n + left + col + j) / 4;
            let old = c4[at];
            c4[at] = make_float4(
                alpha * patch[i][j] + beta * old.x,
                alpha * patch[i][j + 1] + beta * old.y,
                alpha * patch[i][j + 2] + beta * old.z,
                alpha * patch[i][j + 3] + beta * old.w,
            );
        }
    }
}

pub fn main() -> Result {
    let (m, n, k) = (size(256, 1024), size(256, 1536), size(24, 768));
    let (alpha, beta) = (1.5, -0.5);
    let matrix = |seed, len| random(seed, len, |rng| rng.f32() - 0.5);
    let (a, b, mut c) = (matrix(1, m * k), matrix(2, k * n), matrix(3, m * n));
    let sums = product(&a, &b, n, k).into_iter().zip(&c);
    let expected: Vec<f32> = sums.map(|(ab, c)| alpha * ab + beta * c).collect();

    let grid = (n / BN, m / BM);
    let report = launch!(sgemm<<<grid, THREADS>>>(n, k, alpha, &a, &b, beta, &mut c))?;

    check_close(&c, &expected, 1e-5)?;
    passed(&format!("SGEMM, {m} × {k} by {k} × {n}"), &[report])
}
