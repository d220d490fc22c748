//! How a million threads fit on a card: occupancy by size of block, waves, and streams that overlap.
//!
//! `KERNEL_GPU=gtx-280 cargo run --example occupancy` chooses the card.

mod common;

use common::{Result, check_equal, passed};
use kernel_runtime::Workload;
use kernel_runtime::prelude::*;

const THREADS: usize = 1_000_000;
const REGISTERS: usize = 20;

/// Squares each element.
#[kernel(registers = REGISTERS)]
pub fn square(data: &mut [u64]) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    if i < data.len() {
        data[i] *= data[i];
    }
}

fn workload(block: usize) -> Workload {
    Workload::new(THREADS.div_ceil(block) as u64, block).registers(REGISTERS)
}

pub fn main() -> Result {
    let card = Gpu::current().card();
    println!("{THREADS} threads of {REGISTERS} registers on the {card}\n");
    println!("block  blocks a multiprocessor  occupancy  waves  limited by");
    for block in [32, 64, 96, 128, 256, 384, 512, 768, 1024] {
        let Ok(schedule) = card.schedule(workload(block)) else {
            println!("{block:>5}  doesn't fit");
            continue;
        };
        let occupancy = schedule.occupancy();
        println!(
            "{block:>5} {:>24} {:>9.0}% {:>6}  {}",
            occupancy.blocks_per_multiprocessor,
            occupancy.fraction * 100.0,
            schedule.waves(),
            occupancy.limited_by,
        );
    }

    let block = square.suggested_block(&card);
    let schedule = card.schedule(workload(block))?;
    println!("\nThe suggested block has {block} threads: {schedule}.");
    let first: Vec<_> = schedule.blocks_on(0, 0).collect();
    println!("Multiprocessor 0 starts with blocks {first:?}.");

    // Each fills less than half of the card, so two can overlap if the card allows it.
    let small = Workload::new(card.multiprocessors as u64, 64);
    let timeline = card.timeline(&[small.stream(1), small.stream(2), small.stream(1)])?;
    println!("\nThree small launches on two streams take {timeline}\n");

    let mut data: Vec<u64> = (0..THREADS as u64).collect();
    let expected: Vec<u64> = data.iter().map(|x| x * x).collect();
    let report = launch!(square<<<THREADS.div_ceil(block), block>>>(&mut data))?;
    check_equal(&data, &expected)?;
    passed("a million squares", &[report])
}
