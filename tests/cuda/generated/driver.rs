// The program that `mod.rs` builds, less its kernels and `KERNELS`.

#![allow(warnings, arithmetic_overflow)]

use kernel_runtime::prelude::*;
use kernel_runtime::{Engine, Error, Report};

type Launch = fn(&[u64], &mut [[u64; 8]]) -> Result<Report, Error>;

#[device]
fn next(state: &mut u64) -> u64 {
    *state = *state * 6_364_136_223_846_793_005 + 1;
    *state >> 20
}

fn results(gpu: &Gpu, launch: Launch) -> Result<(Engine, Vec<[u64; 8]>), Error> {
    let mixed = |i: u64| {
        if i % 4 == 0 {
            i / 4 - 8
        } else {
            i * 0x9e37_79b9_7f4a_7c15 >> (i % 7 * 8)
        }
    };
    let (input, mut out): (Vec<_>, _) = ((0..128).map(mixed).collect(), vec![[0; 8]; 128]);
    Ok((gpu.run(|| launch(&input, &mut out))?.engine(), out))
}

fn main() -> Result<(), Error> {
    let virtual_gpu = Gpu::new(Card::H100).checked(false).engine(Engine::Threads);
    let expected: Result<Vec<_>, _> = KERNELS
        .iter()
        .map(|&launch| results(&virtual_gpu, launch))
        .collect();
    let (expected, gpu) = (expected?, Gpu::cuda(0)?);
    let mut wrong = 0;
    for (seed, (&launch, (_, expected))) in KERNELS.iter().zip(expected).enumerate() {
        match results(&gpu, launch) {
            Ok((Engine::Cuda, found)) if found == expected => continue,
            Ok((_, found)) => println!(
                "k{seed}: {:x?}",
                found
                    .iter()
                    .zip(&expected)
                    .find(|(one, other)| one != other)
            ),
            Err(error) => println!("k{seed}: {error}"),
        }
        wrong += 1;
    }
    println!(
        "{} of {} kernels agree on the {}",
        KERNELS.len() - wrong,
        KERNELS.len(),
        gpu.card().name
    );
    std::process::exit((wrong > 0).into())
}
