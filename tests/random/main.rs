//! Random valid kernels give the same results on both engines.
//!
//! The build script, in `generator/`, writes them. For another or a larger batch:
//!
//! ```text
//! RANDOM_SEED=1000 RANDOM_KERNELS=200 RANDOM_STATEMENTS=8 cargo test --test random -- --nocapture
//! ```

#![forbid(unsafe_code)]

use kernel_runtime::prelude::*;
use kernel_runtime::{Engine, Error, Report};

const BLOCKS: usize = 3;
const SHAPES: [(usize, usize, usize); 6] = [
    (1, 1, 1),
    (33, 1, 1),
    (64, 1, 1),
    (5, 7, 3),
    (20, 3, 2),
    (16, 4, 1),
];

#[derive(Clone, PartialEq)]
struct Memory {
    input: Vec<u32>,
    log: Vec<u32>,
    sums: [u32; 4],
}

struct Case {
    name: &'static str,
    why_not_lanes: fn() -> Option<String>,
    launch: fn(Dim3, &mut Memory, u32) -> Result<Report, Error>,
}

macro_rules! case {
    ($kernel:ident) => {
        Case {
            name: stringify!($kernel),
            why_not_lanes: || $kernel.why_not_lanes().map(str::to_owned),
            launch: |block, memory, n| launch!($kernel<<<BLOCKS, block>>>(&memory.input, &mut memory.log, &mut memory.sums, n)),
        }
    };
}

#[allow(
    warnings,
    unconditional_panic,
    clippy::all,
    reason = "the code is random"
)]
mod kernels {
    use super::*;

    fn mix(a: u32, b: u32) -> u32 {
        a.wrapping_mul(5) ^ b
    }

    fn stir(a: &mut u32, b: u32) {
        *a = mix(*a, b);
    }

    include!(concat!(env!("OUT_DIR"), "/random_kernels.rs"));
}

/// Runs the kernel on both engines, for each shape and several inputs.
fn compare(case: &Case, expected_engine: Engine) -> Result<(), String> {
    let mut rng = fastrand::Rng::with_seed(1);
    for (shape, n) in SHAPES
        .into_iter()
        .flat_map(|shape| (0..4).map(move |n| (shape, n)))
    {
        let start = Memory {
            input: (0..256).map(|_| rng.u32(..)).collect(),
            log: vec![1; BLOCKS * 128],
            sums: [0; 4],
        };
        let run = |engine| {
            let (mut memory, gpu) = (
                start.clone(),
                Gpu::new(Card::H100).checked(false).engine(engine),
            );
            match gpu.run(|| (case.launch)(shape.into(), &mut memory, n)) {
                Ok(report) => Ok((memory, report.engine())),
                Err(error) => Err(format!(
                    "fails on {engine}, in blocks of {shape:?} with n = {n}:\n{error}"
                )),
            }
        };
        let ((expected, _), (found, engine)) = (run(Engine::Threads)?, run(Engine::Lanes)?);
        if engine != expected_engine {
            return Err(format!("ran on {engine}"));
        }
        if expected != found {
            return Err(format!("differs in blocks of {shape:?} with n = {n}"));
        }
    }
    Ok(())
}

#[test]
fn the_engines_agree() {
    let (mut failures, mut on_lanes) = (Vec::new(), 0);
    for case in kernels::CASES {
        let engine = match (case.why_not_lanes)() {
            Some(reason) => {
                println!("{} falls back: {reason}", case.name);
                Engine::Threads
            }
            None => Engine::Lanes,
        };
        on_lanes += usize::from(engine == Engine::Lanes);
        failures.extend(
            compare(case, engine)
                .err()
                .map(|failure| format!("{} {failure}", case.name)),
        );
    }
    let count = kernels::CASES.len();
    println!("{count} kernels, of which {on_lanes} ran on lanes");
    assert!(
        failures.is_empty(),
        "in {}/random_kernels.rs:\n{}",
        env!("OUT_DIR"),
        failures.join("\n")
    );
    assert!(2 * on_lanes > count, "most kernels must run on lanes");
}
