//! Every logical thread runs once, at its own position, on any number of physical ones.

use kernel_runtime::prelude::*;
use rayon::prelude::*;

use crate::engines::{on_both, threads};
use crate::on_pool;

#[kernel]
fn record(out: &mut [[usize; 13]]) {
    let block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    let thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    let row = &mut out[block * blockDim.x * blockDim.y * blockDim.z + thread];
    let mut at = 0;
    for Dim3 { x, y, z } in [threadIdx, blockIdx, blockDim, gridDim] {
        (row[at], row[at + 1], row[at + 2]) = (x, y, z);
        at += 3;
    }
    row[12] += 1;
}

fn points(shape: Dim3) -> impl Iterator<Item = Dim3> {
    let rows = (0..shape.z).flat_map(move |z| (0..shape.y).map(move |y| (y, z)));
    rows.flat_map(move |(y, z)| (0..shape.x).map(move |x| Dim3::new(x, y, z)))
}

#[test]
fn positions_are_right_in_one_to_three_dimensions() {
    let shapes = [(1, 1, 1), (33, 1, 1), (4, 9, 1), (1, 1, 6), (5, 7, 3)];
    let shapes = shapes.map(|(x, y, z)| Dim3::new(x, y, z));
    for (grid, block) in shapes.iter().flat_map(|&g| shapes.map(|b| (g, b))) {
        let expected: Vec<_> = points(grid)
            .flat_map(|b| points(block).map(move |t| [t, b, block, grid]))
            .map(|all| all.map(|it| [it.x, it.y, it.z]).concat())
            .collect();
        let found = on_both(
            vec![[0; 13]; expected.len()],
            |out| launch!(record<<<grid, block>>>(out)),
        );
        for (found, expected) in found.iter().zip(&expected) {
            assert_eq!((&found[..12], found[12]), (&expected[..], 1));
        }
    }
}

#[kernel]
fn total(input: &[u32], sum: &mut u64) {
    #[shared]
    let mut part: u32;
    if threadIdx.x == 0 {
        part = 0;
    }
    __syncthreads();
    atomicAdd(&mut part, input[threadIdx.x]);
    __syncthreads();
    if threadIdx.x == 0 {
        atomicAdd(sum, u64::from(part) * blockIdx.x as u64);
    }
}

fn check_total(blocks: u64, value: u32) {
    let sum = on_both(0, |sum| launch!(total<<<blocks, 64>>>(&[value; 64], sum)));
    assert_eq!(sum, 64 * u64::from(value) * blocks * (blocks - 1) / 2);
}

#[test]
fn a_grid_far_larger_than_a_tegra_k1_holds_just_runs() {
    Gpu::new(Card::TEGRA_K1).run(|| check_total(100_000, 3));
}

#[test]
fn pools_of_any_size_give_one_answer() {
    for size in [1, 2, 64] {
        for blocks in [1, 3, 1000] {
            on_pool(size, || check_total(blocks, 7));
        }
    }
}

#[test]
fn host_threads_launch_at_once() {
    std::thread::scope(|scope| {
        for value in 0..8 {
            scope.spawn(move || (1..40).for_each(|blocks| check_total(blocks, value)));
        }
    });
}

#[test]
fn rayon_tasks_launch_and_keep_their_own_card() {
    for size in [1, 4] {
        on_pool(size, || {
            (0..64).into_par_iter().for_each(|task| {
                check_total(20, task);
                let small = task % 2 == 0;
                let card = if small { Card::GTX_280 } else { Card::H100 };
                let launched = Gpu::new(card)
                    .run(|| threads().run(|| launch!(total<<<9, 1024>>>(&[0; 1024], &mut 0))));
                assert_eq!(launched.is_err(), small);
            });
        });
    }
}
