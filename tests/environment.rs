//! The `KERNEL_*` variables. They are read once, so each case runs in a process of its own.

use std::process::Command;

use kernel_runtime::prelude::*;
use kernel_runtime::{Engine, Error, FindingKind};

#[kernel]
fn fill(out: &mut [usize]) {
    out[threadIdx.x] = threadIdx.x;
}

#[kernel]
fn take_turns(next: &mut usize, order: &mut [usize]) {
    order[atomicAdd(next, 1)] = blockIdx.x * blockDim.x + threadIdx.x;
}

#[kernel]
fn count_for_ever(count: &mut u64) {
    loop {
        atomicAdd(count, 1);
    }
}

fn engine() -> Result<Engine, Error> {
    Ok(launch!(fill<<<1, 32>>>(&mut [0; 32]))?.engine())
}

fn order() -> Result<Vec<usize>, Error> {
    let mut order = vec![0; 64];
    launch!(take_turns<<<8, 8>>>(&mut 0, &mut order))?;
    Ok(order)
}

/// The engine of an unchecked launch: unoptimized builds have no lanes.
fn fast_engine() -> Engine {
    fill.why_not_lanes()
        .map_or(Engine::Lanes, |_| Engine::Threads)
}

/// Runs the calling test again in a child process for each case, with just that case's variables.
/// In the child, it calls `check` with the case's expectation.
fn in_children<T>(cases: &[(&[(&str, &str)], T)], check: impl Fn(&T)) {
    const CASE: &str = "ENVIRONMENT_TEST_CASE";
    if let Ok(case) = std::env::var(CASE) {
        return check(&cases[case.parse::<usize>().unwrap()].1);
    }
    let thread = std::thread::current();
    for (case, (variables, _)) in cases.iter().enumerate() {
        let mut child = Command::new(std::env::current_exe().unwrap());
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("KERNEL_") {
                child.env_remove(name);
            }
        }
        child.args(["--exact", thread.name().unwrap()]);
        child
            .env(CASE, case.to_string())
            .envs(variables.iter().copied());
        let output = child.output().unwrap();
        let text = String::from_utf8_lossy(&output.stdout);
        assert!(text.contains("ok. 1 passed"), "with {variables:?}:\n{text}");
        assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    }
}

#[test]
fn kernel_gpu_names_the_default_card() {
    in_children(
        &[
            (&[], Card::H100),
            (&[("KERNEL_GPU", " ")], Card::H100),
            (&[("KERNEL_GPU", "gtx-460")], Card::GTX_460),
            (
                &[("KERNEL_GPU", "  GeForce 8600 GT ")],
                Card::GEFORCE_8600_GT,
            ),
        ],
        |card| {
            assert_eq!(Gpu::current().card(), *card);
            assert_eq!(Gpu::new(Card::T4).run(Gpu::current).card(), Card::T4);
            let result = launch!(fill<<<1, 513>>>(&mut [0; 513]));
            assert_eq!(result.is_ok(), card.max_threads_per_block > 512);
        },
    );
}

#[test]
fn switches_choose_the_engine() {
    let (threads, fast) = (Engine::Threads, fast_engine());
    in_children(
        &[
            (&[("KERNEL_CHECK", "0")], fast),
            (
                &[
                    ("KERNEL_CHECK", " OFF "),
                    ("KERNEL_ENGINE", "Auto"),
                    ("KERNEL_PROGRESS", "1"),
                ],
                fast,
            ),
            (&[("KERNEL_CHECK", "True")], threads),
            (&[("KERNEL_CHECK", "0"), ("KERNEL_PROFILE", "1")], threads),
            (&[("KERNEL_CHECK", "0"), ("KERNEL_SEED", "0")], threads),
            (
                &[("KERNEL_CHECK", "0"), ("KERNEL_ENGINE", "THREADS")],
                threads,
            ),
            (&[("KERNEL_CHECK", "1"), ("KERNEL_ENGINE", " lanes")], fast),
        ],
        |expected| {
            assert_eq!(engine().unwrap(), *expected);
            assert_eq!(Gpu::new(Card::T4).run(engine).unwrap(), *expected);
            assert_eq!(Gpu::default().checked(true).run(engine).unwrap(), threads);
        },
    );
}

#[test]
fn kernel_seed_is_the_default_seed() {
    in_children(
        &[
            (&[("KERNEL_SEED", " 7")], 7),
            (&[("KERNEL_SEED", "0XFF")], 255),
            (&[("KERNEL_SEED", "1_000")], 1000),
        ],
        |&seed| {
            let seeded = |seed| Gpu::default().seed(seed).run(order).unwrap();
            assert_eq!(order().unwrap(), seeded(seed));
            assert_ne!(order().unwrap(), seeded(seed + 1));
        },
    );
}

#[test]
fn kernel_timeout_ends_an_endless_kernel() {
    in_children(
        &[
            (&[("KERNEL_TIMEOUT", "0.02")], "20ms"),
            (&[("KERNEL_TIMEOUT", " 0.01 S ")], "10ms"),
        ],
        |limit| {
            let error = launch!(count_for_ever<<<1, 1>>>(&mut 0)).unwrap_err();
            assert_eq!(error.kind(), FindingKind::Timeout);
            assert!(error.to_string().contains(limit), "{error}");
        },
    );
}

#[test]
fn a_value_that_cant_be_used_fails_every_launch() {
    in_children(
        &[
            (
                &[("KERNEL_GPU", "gtx 9000")],
                ["`KERNEL_GPU` can't be \"gtx 9000\"", "GeForce GTX 460"],
            ),
            (&[("KERNEL_GPU", "cuda:x")], ["`KERNEL_GPU`", "`cuda:N`"]),
            (&[("KERNEL_CHECK", "2")], ["`KERNEL_CHECK`", "1 or 0"]),
            (
                &[("KERNEL_PROFILE", "table")],
                ["`KERNEL_PROFILE`", "1 or 0"],
            ),
            (&[("KERNEL_PROGRESS", "-")], ["`KERNEL_PROGRESS`", "1 or 0"]),
            (&[("KERNEL_SEED", "-1")], ["`KERNEL_SEED`", "whole number"]),
            (&[("KERNEL_TIMEOUT", "0")], ["`KERNEL_TIMEOUT`", "seconds"]),
            (
                &[("KERNEL_TIMEOUT", "NaN")],
                ["`KERNEL_TIMEOUT`", "seconds"],
            ),
            (
                &[("KERNEL_TIMEOUT", "5ms")],
                ["`KERNEL_TIMEOUT`", "seconds"],
            ),
            (
                &[("KERNEL_ENGINE", "simd")],
                ["`KERNEL_ENGINE`", "`threads`, `lanes` or `auto`"],
            ),
            (
                &[("KERNEL_CHECK", "?"), ("KERNEL_SEED", "?")],
                ["`KERNEL_CHECK`", "`KERNEL_SEED`"],
            ),
        ],
        |words| {
            for gpu in [Gpu::default(), Gpu::new(Card::T4)] {
                let error = gpu.run(engine).unwrap_err();
                assert_eq!(error.kind(), FindingKind::InvalidConfiguration);
                assert!(
                    words.iter().all(|word| error.to_string().contains(word)),
                    "{error}"
                );
            }
        },
    );
}

#[test]
fn asking_for_real_hardware_never_falls_back_to_the_virtual_gpu() {
    in_children(
        &[
            (&[("KERNEL_GPU", "cuda")], "device 0"),
            (&[("KERNEL_GPU", " CUDA : 1")], "device 1"),
        ],
        |device| {
            let errors = [
                engine().err(),
                DeviceBuffer::<u8>::zeroed(1).err(),
                Stream::new().err(),
            ];
            for error in errors.map(Option::unwrap) {
                assert_eq!(error.kind(), FindingKind::Cuda);
                assert!(error.to_string().contains(device), "{error}");
            }
            Gpu::new(Card::T4).run(engine).unwrap();
        },
    );
}
