//! How kernels run: positions, barriers, warps, atomics, faults and forward progress.

#![forbid(unsafe_code)]

#[path = "../common/engines.rs"]
mod engines;

mod positions;

/// Runs `work` on a rayon pool of its own, with the current `Gpu`.
fn on_pool<R: Send>(threads: usize, work: impl FnOnce() -> R + Send) -> R {
    let gpu = kernel_runtime::Gpu::current();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
    pool.unwrap().install(|| gpu.run(work))
}
