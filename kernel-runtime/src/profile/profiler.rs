//! Watches a launch, and counts each warp's steps as soon as its lanes are together again.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Profile;
use super::both::Both;
use super::instruction::{Instruction, Operation, Transfer};
use super::measured::Measured;
use super::regroup::{Regrouper, Room};
use super::request::address;
use super::tally::Tallies;
use crate::card::WARP_SIZE;
use crate::diagnostic::Finding;
use crate::engine::observer::{Access, Event, Memory, Observer, Watcher};
use crate::engine::{Arrival, Plan, Resident};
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
    watchers: AtomicUsize,
    tallies: Mutex<Tallies>,
}

impl Collected {
    fn tallies(&self) -> MutexGuard<'_, Tallies> {
        self.tallies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Runs a launch in sight of the profiler, beside any observer that it has.
pub(crate) fn run_profiled(
    plan: &Plan<'_>,
    workload: Workload,
    run: &dyn Fn(&Plan<'_>) -> Result<(), Finding>,
) -> Result<Profile, Finding> {
    let profiler = Profiler::default();
    let both = plan.observer.map(|other| Both(other, &profiler));
    let observer: &dyn Observer = both.as_ref().map_or(&profiler, |both| both);
    run(&Plan {
        observer: Some(observer),
        ..*plan
    })?;
    let tallies = std::mem::take(&mut *profiler.0.tallies());
    Ok(Profile::new(Measured::new(plan, workload, tallies)))
}

impl Observer for Profiler {
    fn watcher(&self) -> Box<dyn Watcher> {
        self.0.watchers.fetch_add(1, Relaxed);
        Box::new(BlockProfiler {
            collected: Arc::clone(&self.0),
            tallies: Tallies::default(),
            warps: Vec::new(),
            spare: Vec::new(),
            regroupers: 0,
            room: Room::default(),
        })
    }
}

struct BlockProfiler {
    collected: Arc<Collected>,
    tallies: Tallies,
    warps: Vec<Warp>,
    /// Warps mostly run one after another, and then all use the same one.
    #[allow(clippy::vec_box, reason = "they move to and from `warps`")]
    spare: Vec<Box<Regrouper>>,
    regroupers: usize,
    room: Room,
}

#[derive(Default)]
struct Warp {
    steps: Option<Box<Regrouper>>,
    /// The lanes that have not ended, and those of them that are not at a barrier.
    live: usize,
    running: usize,
}

impl BlockProfiler {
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
            .watchers
            .load(Relaxed)
            .div_ceil(rayon::current_num_threads());
        self.room.limit =
            (STEPS_OF_A_WORKER / blocks_of_a_worker).clamp(FEWEST_STEPS, STEPS_OF_A_BLOCK);
    }

    #[inline(always)]
    fn steps_of(&mut self, thread: usize) -> (&mut Regrouper, &mut Room) {
        let steps = self.warps[thread / WARP_SIZE].steps.get_or_insert_with(|| {
            self.spare.pop().unwrap_or_else(|| {
                self.regroupers += 1;
                Box::new(Regrouper::new())
            })
        });
        (steps, &mut self.room)
    }

    #[inline(never)]
    fn count_ungrouped(&mut self, by: &Arrival, operation: Operation, steps: u32) {
        self.tallies
            .of(Instruction {
                spot: by.spot,
                operation,
            })
            .ungrouped += u64::from(steps);
    }

    #[inline(always)]
    fn stop(&mut self, block: &Resident<'_>, thread: usize) {
        let warp = thread / WARP_SIZE;
        self.warps[warp].running -= 1;
        if self.warps[warp].running == 0 {
            self.count_steps(block, warp);
        }
    }

    #[inline(never)]
    fn count_steps(&mut self, block: &Resident<'_>, warp: usize) {
        let Some(mut steps) = self.warps[warp].steps.take() else {
            return;
        };
        for step in steps.finished() {
            self.tallies.count(&step, block, warp);
        }
        let keep = 2 * self.room.limit / self.regroupers;
        steps.clear(&mut self.room, keep);
        self.spare.push(steps);
    }

    fn open_barrier(&mut self, first: &Arrival) {
        let barrier = Instruction {
            spot: first.spot,
            operation: Operation::Barrier,
        };
        self.tallies.of(barrier).warp_steps += 1;
        self.warps
            .iter_mut()
            .for_each(|warp| warp.running = warp.live);
    }
}

impl Watcher for BlockProfiler {
    fn access(&mut self, block: &Resident<'_>, access: &Access, perform: &mut dyn FnMut() -> bool) {
        perform();
        let address = match access.memory {
            Memory::Global(number) => address(
                number,
                block.plan.buffers[number].region.buffer_offset + access.offset,
            ),
            Memory::Shared(number) => address(number, access.offset),
        };
        let (by, transfer) = (&access.by, Transfer::of(access));
        let (steps, room) = self.steps_of(by.thread);
        if transfer.pieces > 0 && !steps.transfer(by, Operation::Transfer(transfer), address, room)
        {
            self.count_ungrouped(by, Operation::Transfer(transfer), transfer.pieces);
        }
    }

    fn event(&mut self, block: &Resident<'_>, event: Event) {
        match &event {
            Event::Branch { by, way } => {
                let (steps, room) = self.steps_of(by.thread);
                if !steps.branch(by, *way, room) {
                    self.count_ungrouped(by, Operation::Branch, 1);
                }
            }
            Event::Turn(by) => {
                let (steps, room) = self.steps_of(by.thread);
                if !steps.turn(by, room) {
                    self.count_ungrouped(by, Operation::Turn, 1);
                }
            }
            Event::LoopEntered(by) => {
                let (steps, room) = self.steps_of(by.thread);
                steps.enter_loop(by, room);
            }
            &Event::LoopLeft { thread } => self.steps_of(thread).0.leave_loop(thread),
            &Event::BarrierReached { thread } => self.stop(block, thread),
            &Event::ThreadEnded { thread } => {
                self.warps[thread / WARP_SIZE].live -= 1;
                self.stop(block, thread);
            }
            Event::WarpConverged { thread } => self.count_steps(block, thread / WARP_SIZE),
            Event::BarrierOpened(first) => self.open_barrier(first),
            Event::BlockStarted(_) => self.start(block),
            _ => {}
        }
    }
}

impl Drop for BlockProfiler {
    fn drop(&mut self) {
        self.collected
            .tallies()
            .absorb(std::mem::take(&mut self.tallies));
    }
}
