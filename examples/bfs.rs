//! Breadth-first search in one cooperative launch. The whole grid expands a frontier, meets at
//! `grid_sync()`, and goes on to the next, with no return to the host between levels.

mod common;

use std::collections::VecDeque;

use common::{Result, check_equal, passed, random, size};
use kernel_runtime::prelude::*;

const BLOCK: usize = 128;
const UNSEEN: u32 = u32::MAX;

/// The edges from vertex `v` lead to `targets[starts[v]..starts[v + 1]]`. `queues` has room for
/// every vertex twice, and `sizes` gets the number of vertices at each distance.
#[kernel(block = BLOCK, cooperative)]
pub fn bfs(
    starts: &[u32],
    targets: &[u32],
    source: u32,
    distances: &mut [u32],
    queues: &mut [u32],
    sizes: &mut [u32],
) {
    let thread = blockIdx.x * blockDim.x + threadIdx.x;
    let threads = gridDim.x * blockDim.x;
    let (mut frontier, mut next) = queues.split_at_mut(distances.len());
    if thread == 0 {
        distances[source] = 0;
        frontier[0] = source;
        sizes[0] = 1;
    }
    grid_sync();

    // Each level has a counter of its own: resetting a shared one would take a second barrier.
    let mut level: u32 = 0;
    while sizes[level] > 0 {
        for i in (thread..sizes[level] as usize).step_by(threads) {
            let vertex = frontier[i];
            for edge in starts[vertex]..starts[vertex + 1] {
                // Of all the threads that reach a vertex, one wins it and queues it.
                let target = targets[edge];
                if atomicCAS(&mut distances[target], UNSEEN, level + 1) == UNSEEN {
                    let slot = atomicAdd(&mut sizes[level + 1], 1);
                    next[slot] = target;
                }
            }
        }
        grid_sync();
        std::mem::swap(&mut frontier, &mut next);
        level += 1;
    }
}

pub fn main() -> Result {
    let n = size(5_000, 2_000_000);
    let mut starts = vec![0];
    for (vertex, degree) in random(1, n, |rng| rng.u32(1..8)).iter().enumerate() {
        starts.push(starts[vertex] + degree);
    }
    let targets = random(2, starts[n] as usize, |rng| rng.u32(..n as u32));
    let source = 0;
    let mut distances = vec![UNSEEN; n];
    let mut queues = DeviceBuffer::<u32>::uninit(2 * n)?;
    let mut sizes = DeviceBuffer::<u32>::zeroed(n + 1)?;

    // All blocks must be resident together, which one for each multiprocessor always is.
    let blocks = Gpu::current()
        .card()
        .multiprocessors
        .min(n.div_ceil(4 * BLOCK));
    let report = launch!(bfs<<<blocks, BLOCK>>>(
        &starts, &targets, source, &mut distances, &mut queues, &mut sizes
    ))?;

    check_equal(&distances, &plain_bfs(&starts, &targets, source as usize))?;
    let levels = sizes.to_vec()?.iter().take_while(|&&size| size > 0).count();
    passed(
        &format!("search of {n} vertices, {levels} levels"),
        &[report],
    )
}

fn plain_bfs(starts: &[u32], targets: &[u32], source: usize) -> Vec<u32> {
    let mut distances = vec![UNSEEN; starts.len() - 1];
    distances[source] = 0;
    let mut queue = VecDeque::from([source]);
    while let Some(vertex) = queue.pop_front() {
        for edge in starts[vertex]..starts[vertex + 1] {
            let target = targets[edge as usize] as usize;
            if distances[target] == UNSEEN {
                distances[target] = distances[vertex] + 1;
                queue.push_back(target);
            }
        }
    }
    distances
}
