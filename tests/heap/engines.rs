//! The memory of unchecked launches.

use kernel_runtime::prelude::*;
use kernel_runtime::{Engine, Error, Report};

use crate::meter::peak_during;

/// The most bytes that an unchecked launch holds at once, on two workers.
fn peak_bytes(engine: Engine, launch: impl FnOnce() -> Result<Report, Error> + Send) -> usize {
    let gpu = Gpu::new(Card::H100).checked(false).engine(engine);
    let (report, peak) = peak_during(2, || gpu.run(launch));
    report.unwrap();
    println!("{peak} bytes");
    peak
}

fn run_five_billion_threads(engine: Engine) {
    #[kernel]
    fn sample(samples: &mut [usize]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        if i & 0xfff_ffff == 0xfff_ffff {
            samples[i >> 28] += i;
        }
    }
    let mut samples = [0; 19];
    let peak = peak_bytes(
        engine,
        || launch!(sample<<<5_000_000, 1024>>>(&mut samples)),
    );
    assert_eq!(samples, std::array::from_fn(|at| ((at + 1) << 28) - 1));
    assert!(peak < 1 << 20);
}

#[test]
fn five_billion_threads_have_the_right_indices_in_constant_memory() {
    run_five_billion_threads(Engine::Lanes);
}

#[test]
#[ignore = "takes half a minute of one core"]
fn five_billion_threads_run_on_the_threads_engine_too() {
    run_five_billion_threads(Engine::Threads);
}

#[test]
fn a_full_cooperative_grid_on_an_h100_takes_under_500_mb() {
    #[device]
    fn block_sum(mut value: usize) -> usize {
        #[shared]
        let mut warps: [usize; 8];
        for delta in [16, 8, 4, 2, 1] {
            value += __shfl_down_sync(FULL_MASK, value, delta);
        }
        if threadIdx.x.is_multiple_of(warpSize) {
            warps[threadIdx.x / warpSize] = value;
        }
        __syncthreads();
        warps.iter().sum()
    }
    #[kernel(cooperative)]
    fn agree(total: &mut usize, agreeing: &mut usize) {
        let (i, n) = (
            blockIdx.x * blockDim.x + threadIdx.x,
            gridDim.x * blockDim.x,
        );
        let sum = block_sum(i);
        if threadIdx.x == 0 {
            atomicAdd(total, sum);
        }
        grid_sync();
        atomicAdd(agreeing, usize::from(*total == n * (n - 1) / 2));
    }
    let mut agreeing = 0;
    let peak = peak_bytes(
        Engine::Threads,
        || launch!(agree<<<1056, 256>>>(&mut 0, &mut agreeing)),
    );
    assert_eq!(agreeing, 270_336);
    assert!(peak < 500_000_000);
}
