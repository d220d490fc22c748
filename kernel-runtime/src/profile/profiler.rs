//! Reads a launch's journals, and counts each warp's steps as soon as its lanes are together again.

use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Profile;
use super::instruction::{Instruction, Operation};
use super::measured::Measured;
use super::tally::Tallies;
use super::warp::{Ledger, WarpLog, is_step};
use crate::card::WARP_SIZE;
use crate::diagnostic::{Finding, Spot};
use crate::engine::journal::{Act, Auditor, Entry, Reader};
use crate::engine::{Plan, Resident};
use crate::schedule::Workload;

/// The steps that a block holds before it estimates the rest. One takes at most 330 bytes.
const STEPS_OF_A_BLOCK: usize = 1 << 17;
/// Blocks that wait for each other share this many for each worker, down to a least for each.
const STEPS_OF_A_WORKER: usize = 1 << 20;
const FEWEST_STEPS: usize = 1 << 9;

/// Profiles one launch.
#[derive(Default)]
struct Profiler(Arc<Collected>);

#[derive(Default)]
struct Collected {
    readers: AtomicUsize,
    tallies: Mutex<Tallies>,
}

impl Collected {
    fn tallies(&self) -> MutexGuard<'_, Tallies> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs a launch in sight of the profiler.
pub(crate) fn run_profiled(
    plan: &Plan<'_>,
    workload: Workload,
    run: &dyn Fn(&Plan<'_>) -> Result<(), Finding>,
) -> Result<Profile, Finding> {
    let profiler = Profiler::default();
    run(&Plan {
        auditor: Some(&profiler),
        ..*plan
    })?;
    let tallies = std::mem::take(&mut *profiler.0.tallies());
    Ok(Profile::new(Measured::new(plan, workload, tallies)))
}

impl Auditor for Profiler {
    fn reader(&self) -> Box<dyn Reader> {
        self.0.readers.fetch_add(1, Relaxed);
        Box::new(BlockProfiler {
            collected: Arc::clone(&self.0),
            ledger: Ledger::default(),
            warps: Vec::new(),
            spare: Vec::new(),
            logs: 0,
        })
    }
}

struct BlockProfiler {
    collected: Arc<Collected>,
    ledger: Ledger,
    warps: Vec<Warp>,
    /// Warps mostly run one after another, and then all use the same one.
    #[allow(clippy::vec_box, reason = "they move to and from `warps`")]
    spare: Vec<Box<WarpLog>>,
    logs: usize,
}

#[derive(Default)]
struct Warp {
    log: Option<Box<WarpLog>>,
    /// The lanes that have not ended, and those of them that are not at a barrier.
    live: usize,
    running: usize,
}

impl Reader for BlockProfiler {
    fn read(&mut self, block: &Resident<'_>, entries: &[Cell<Entry>]) {
        let mut at = 0;
        while at < entries.len() {
            let Entry {
                spot, deed, thread, ..
            } = entries[at].get();
            let (act, number) = (deed.act(), thread / WARP_SIZE);
            if is_step(act) {
                let log = self.warps[number].log.get_or_insert_with(|| {
                    self.spare.pop().unwrap_or_else(|| {
                        self.logs += 1;
                        Box::new(WarpLog::new())
                    })
                });
                at += log.take(thread, &entries[at..], block, &mut self.ledger);
                continue;
            }
            match act {
                Act::StartBlock => self.start(block),
                Act::OpenBarrier => self.open_barrier(spot),
                Act::ConvergeWarp => self.settle(number, block),
                _ => {
                    let warp = &mut self.warps[number];
                    warp.live -= usize::from(act == Act::EndThread);
                    warp.running -= 1;
                    if warp.running == 0 {
                        self.settle(number, block);
                    }
                }
            }
            at += 1;
        }
    }
}

impl BlockProfiler {
    #[inline(never)]
    fn start(&mut self, block: &Resident<'_>) {
        let threads = block.plan.block.volume();
        self.warps
            .resize_with(threads.div_ceil(WARP_SIZE), Warp::default);
        for (warp, first) in self.warps.iter_mut().zip((0..).step_by(WARP_SIZE)) {
            warp.live = WARP_SIZE.min(threads - first);
            warp.running = warp.live;
        }
        let blocks_of_a_worker = self
            .collected
            .readers
            .load(Relaxed)
            .div_ceil(rayon::current_num_threads());
        self.ledger.room.limit =
            (STEPS_OF_A_WORKER / blocks_of_a_worker).clamp(FEWEST_STEPS, STEPS_OF_A_BLOCK);
    }

    #[inline(never)]
    fn settle(&mut self, warp: usize, block: &Resident<'_>) {
        if let Some(mut log) = self.warps[warp].log.take() {
            let keep = 2 * self.ledger.room.limit / self.logs;
            log.settle(warp, block, &mut self.ledger, keep);
            self.spare.push(log);
        }
    }

    #[inline(never)]
    fn open_barrier(&mut self, spot: &'static Spot) {
        let operation = Operation::Barrier;
        self.ledger
            .tallies
            .of(Instruction { spot, operation })
            .warp_steps += 1;
        self.warps
            .iter_mut()
            .for_each(|warp| warp.running = warp.live);
    }
}

impl Drop for BlockProfiler {
    fn drop(&mut self) {
        self.collected
            .tallies()
            .absorb(std::mem::take(&mut self.ledger.tallies));
    }
}
