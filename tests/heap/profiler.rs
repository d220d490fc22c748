//! The profiler's memory grows neither with the grid nor with a loop.

use kernel_runtime::prelude::*;

use crate::meter::peak_during;

#[kernel]
fn gather(turns: usize, data: &[u32], out: &mut u32) {
    let mut sum = 0;
    for turn in 0..turns {
        sum += data[(blockIdx.x + turn * turn + threadIdx.x * 7) % data.len()];
    }
    atomicAdd(out, sum);
}

fn peak(gpu: &Gpu, blocks: usize, block: usize, turns: usize) -> usize {
    let launch = || launch!(gather<<<blocks, block>>>(turns, &[0; 1000], &mut 0));
    let (report, peak) = peak_during(1, || gpu.run(launch));
    let requests = report
        .unwrap()
        .profile()
        .unwrap()
        .totals()
        .global_load_requests;
    assert_eq!(requests, (blocks * block.div_ceil(32) * turns) as u64);
    peak
}

#[test]
fn memory_is_bounded() {
    let gpu = Gpu::new(Card::H100).checked(false).profiled(true);
    let (small, large) = (peak(&gpu, 200, 64, 3), peak(&gpu, 20_000, 64, 3));
    assert!(
        large < small + 4096 && large < 100_000,
        "{small} bytes, then {large}"
    );

    let (long, longer) = (peak(&gpu, 1, 2, 200_000), peak(&gpu, 1, 2, 2_000_000));
    assert!(
        longer < long + 4096 && longer < 80 << 20,
        "{long} bytes, then {longer}"
    );

    // Shuffled threads keep all the warps of a block open at once.
    let shuffled = peak(&gpu.seed(1), 1, 256, 40_000);
    assert!(shuffled < 80 << 20, "{shuffled} bytes");
}
