//! The profiler's memory grows neither with the grid nor with a loop. It has a process of its own,
//! since it counts every allocation.

use std::alloc::{GlobalAlloc, Layout, System};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use kernel_runtime::prelude::*;

static HELD: AtomicUsize = AtomicUsize::new(0);
static PEAK: AtomicUsize = AtomicUsize::new(0);

struct Counting;

// SAFETY: every call goes to `System` unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        PEAK.fetch_max(
            HELD.fetch_add(layout.size(), Relaxed) + layout.size(),
            Relaxed,
        );
        // SAFETY: the caller's duties are the same.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        HELD.fetch_sub(layout.size(), Relaxed);
        // SAFETY: the caller's duties are the same.
        unsafe { System.dealloc(pointer, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[kernel]
fn gather(turns: usize, data: &[u32], out: &mut u32) {
    let mut sum = 0;
    for turn in 0..turns {
        sum += data[(blockIdx.x + turn * turn + threadIdx.x * 7) % data.len()];
    }
    atomicAdd(out, sum);
}

fn peak(gpu: &Gpu, blocks: usize, block: usize, turns: usize) -> usize {
    let before = HELD.load(Relaxed);
    PEAK.store(before, Relaxed);
    let report = gpu
        .run(|| launch!(gather<<<blocks, block>>>(turns, &[0; 1000], &mut 0)))
        .unwrap();
    let requests = report.profile().unwrap().totals().global_load_requests;
    assert_eq!(requests, (blocks * block.div_ceil(32) * turns) as u64);
    PEAK.load(Relaxed) - before
}

#[test]
fn memory_is_bounded() {
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .unwrap();
    pool.install(|| {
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
    });
}
