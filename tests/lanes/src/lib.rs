//! What runs on the lanes engine, that it agrees with the threads engine, and what falls back.

#![cfg(test)]
#![forbid(unsafe_code)]

#[path = "../../common/engines.rs"]
mod engines;

mod calls;
mod constructs;
mod fallback;
mod faults;
mod grid;
mod memory;
mod numbers;

use engines::Bits;
use kernel_runtime::{Engine, Error, Gpu, Report};

type Shape = (usize, usize, usize);

/// Only the rows of 64 run with AVX-512, where the processor has it.
const SHAPES: [Shape; 4] = [(1, 1, 1), (33, 1, 1), (64, 1, 1), (5, 7, 3)];

/// [`engines::on_both`], for a kernel that must really run on lanes.
#[track_caller]
fn on_lanes<M: Bits + Clone>(memory: M, launch: impl Fn(&mut M) -> Result<Report, Error>) -> M {
    let used = std::cell::RefCell::new(Vec::new());
    let result = Gpu::default().run(|| {
        engines::on_both(memory, |memory| {
            launch(memory).inspect(|report| used.borrow_mut().push(report.engine()))
        })
    });
    assert_eq!(used.into_inner(), [Engine::Threads, Engine::Lanes]);
    result
}

/// The comment at the end of a line of this source.
fn mark(source: &str, line: u32) -> &str {
    let text = source.lines().nth(line as usize - 1).unwrap();
    text.rsplit("// ").next().unwrap()
}
