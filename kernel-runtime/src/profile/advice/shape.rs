//! Advice about a launch's grid and block.

use super::{Advice, AdviceKind};
use crate::card::WARP_SIZE;
use crate::profile::measured::Measured;
use crate::schedule::Workload;
use crate::wording::{counted, grouped, percent};

/// Below this occupancy, more warps usually still hide more latency.
const ENOUGH_WARPS: f64 = 0.5;

pub(super) fn advise(measured: &Measured) -> impl Iterator<Item = Advice> {
    let filling = too_few_blocks(measured).or_else(|| too_few_warps(measured));
    [partial_warp(measured), filling, idle_tail(measured)]
        .into_iter()
        .flatten()
}

fn partial_warp(measured: &Measured) -> Option<Advice> {
    let threads = measured.block.volume();
    let (above, below) = (
        threads.next_multiple_of(WARP_SIZE),
        threads / WARP_SIZE * WARP_SIZE,
    );
    (above != threads).then(|| {
        let message = format!(
            "a block of {} is no multiple of {WARP_SIZE}, so its last warp leaves {} idle",
            counted(threads, "thread"),
            counted(above - threads, "lane"),
        );
        let sizes = if below == 0 {
            above.to_string()
        } else {
            format!("{below} or {above}")
        };
        let help = format!("use a block of {sizes} threads, and guard the index");
        Advice::new(AdviceKind::PartialWarp, measured.launch, message, help)
    })
}

fn too_few_blocks(measured: &Measured) -> Option<Advice> {
    let (schedule, card) = (&measured.schedule, measured.card());
    let blocks = schedule.workload().blocks;
    (blocks < card.multiprocessors as u64).then(|| {
        let message = format!(
            "with {}, {} of the {} multiprocessors of the {card} get nothing to do",
            counted(blocks, "block"),
            grouped(schedule.idle_multiprocessors()),
            grouped(card.multiprocessors),
        );
        let help = format!(
            "split the work into at least {} blocks; {} of this size fill the card",
            grouped(card.multiprocessors),
            grouped(schedule.blocks_per_wave()),
        );
        Advice::new(AdviceKind::TooFewBlocks, measured.launch, message, help)
    })
}

fn too_few_warps(measured: &Measured) -> Option<Advice> {
    let (schedule, card) = (&measured.schedule, measured.card());
    let (workload, occupancy) = (schedule.workload(), schedule.occupancy());
    let blocks = schedule.blocks_on(0, 0).count();
    let (warps, most) = (
        blocks * workload.block_threads.div_ceil(WARP_SIZE),
        card.max_threads_per_multiprocessor / WARP_SIZE,
    );
    if warps as f64 >= most as f64 * ENOUGH_WARPS {
        return None;
    }
    let is_enough = |workload: Workload| workload.occupancy(card).fraction >= ENOUGH_WARPS;
    let (cause, help) = if is_enough(workload) {
        let fill = grouped(schedule.blocks_per_wave());
        (
            "the grid is small".to_owned(),
            format!(
                "launch more threads, with less work each; {fill} blocks of this size fill the card"
            ),
        )
    } else {
        let block_threads = card.suggested_block(workload.registers, workload.shared_bytes, None);
        let sizes = (WARP_SIZE..=block_threads).step_by(WARP_SIZE);
        let nearest = sizes
            .filter(|&block_threads| {
                is_enough(Workload {
                    block_threads,
                    ..workload
                })
            })
            .min_by_key(|threads| threads.abs_diff(workload.block_threads));
        let registers = (1..workload.registers)
            .rev()
            .find(|&registers| is_enough(workload.registers(registers)));
        let needed_blocks = most
            .div_ceil(2)
            .div_ceil(workload.block_threads.div_ceil(WARP_SIZE));
        let shared_bytes = (card.shared_bytes_per_multiprocessor / needed_blocks)
            .saturating_sub(card.reserved_shared_bytes_per_block);
        let shared_bytes = shared_bytes - shared_bytes % card.shared_allocation_unit.max(1);
        let fixes = [
            nearest.map(|threads| format!("blocks of {threads} threads")),
            registers.map(|registers| format!("at most {registers} registers a thread")),
            is_enough(workload.shared_bytes(shared_bytes)).then(|| {
                format!(
                    "at most {} of shared memory a block",
                    counted(shared_bytes, "byte")
                )
            }),
        ];
        let fixes: Vec<_> = fixes.into_iter().flatten().collect();
        let help = if fixes.is_empty() {
            "use fewer registers and less shared memory".to_owned()
        } else {
            format!("to reach half, use {}", fixes.join(", or "))
        };
        (format!("it is limited by {}", occupancy.limited_by), help)
    };
    let message = format!(
        "too few warps to hide latency: a multiprocessor gets {warps} of the {most} it could hold, since {cause}"
    );
    Some(Advice::new(
        AdviceKind::TooFewWarps,
        measured.launch,
        message,
        help,
    ))
}

fn idle_tail(measured: &Measured) -> Option<Advice> {
    let schedule = &measured.schedule;
    let (waves, idle) = (schedule.waves(), schedule.idle_tail());
    (waves > 1 && idle > 0.5 && idle / waves as f64 >= 0.2).then(|| {
        let message = format!(
            "the last of {waves} waves has only {}, and leaves {} of the card idle",
            counted(schedule.tail_blocks(), "block"),
            percent(idle),
        );
        let help = format!(
            "launch {} blocks that each loop over the work, or many more and smaller ones",
            grouped(schedule.blocks_per_wave())
        );
        Advice::new(AdviceKind::IdleTail, measured.launch, message, help)
    })
}
