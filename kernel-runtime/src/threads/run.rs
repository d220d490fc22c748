//! A worker's way through its blocks.

use std::cell::OnceCell;

use super::Cx;
use super::block::{Block, NOBODY};
use super::crowd::{Crowd, Waiter};
use super::futures::Body;
use super::scheduler::{Outcome, Scheduler};
use crate::diagnostic::Finding;
use crate::engine::journal::{Act, NOWHERE};
use crate::engine::observer::Event;
use crate::engine::shuffled::shuffle;
use crate::engine::{Arrival, Plan, Worker, run_workers, run_workers_with_state};

/// Runs a kernel that never suspends, one thread after another.
#[inline]
pub fn run_plain(plan: &Plan<'_>, body: impl Fn(Cx<'_>) + Sync) -> Result<(), Finding> {
    run_workers(plan, &|worker| {
        let block = Block::new(worker);
        let mut order: Vec<u32> = (0..block.threads.len() as u32).collect();
        while let Some(id) = worker.next_block() {
            block.start(id);
            if let Some(mut random) = block.random_state() {
                shuffle(&mut order, &mut random);
            }
            block.hosting(|| {
                for &thread in &order {
                    block.running.set(thread as usize);
                    body(Cx::new(&block));
                    block.note(Act::EndThread, &NOWHERE, thread as usize);
                }
            });
            block.running.set(NOBODY);
            block.end();
        }
    })
}

/// Runs a kernel whose threads may suspend.
#[inline]
pub fn run_suspending(plan: &Plan<'_>, body: impl AsyncFn(Cx<'_>) + Sync) -> Result<(), Finding> {
    run_body(plan, &body)
}

fn run_body(plan: &Plan<'_>, body: &dyn Body) -> Result<(), Finding> {
    let crowd = Crowd::default();
    run_workers_with_state(plan, body.future_bytes(), &|worker| {
        let blocks = Blocks::new(worker);
        let mut first = Scheduler::new(&blocks.block, body);
        if plan.may_wait || plan.cooperative {
            let free = vec![first];
            Juggler {
                worker,
                crowd: &crowd,
                body,
                last: &blocks,
                free,
                waiting: Vec::new(),
                changed: false,
            }
            .run();
            return;
        }
        while let Some(id) = worker.next_block() {
            first.start(id);
            while !matches!(first.run(), Outcome::Ended) {}
        }
    })
}

/// A list that grows while its blocks are borrowed.
struct Blocks<'a> {
    block: Block<'a>,
    next: OnceCell<Box<Self>>,
}

impl<'a> Blocks<'a> {
    fn new(worker: &'a Worker<'a>) -> Self {
        Self {
            block: Block::new(worker),
            next: OnceCell::new(),
        }
    }
}

impl Drop for Blocks<'_> {
    /// Without recursion, since a card holds thousands of blocks.
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut blocks) = next {
            next = blocks.next.take();
        }
    }
}

/// A block that has been set aside.
struct Waiting<'b> {
    scheduler: Scheduler<'b>,
    reason: Reason,
    /// The epoch in which it last ran.
    epoch: u64,
}

enum Reason {
    Polling { stuck: Option<Arrival> },
    GridSync { first: Arrival, opens_at: u64 },
}

/// Keeps as many blocks going on one worker as their waits need.
struct Juggler<'a, 'b> {
    worker: &'a Worker<'a>,
    crowd: &'b Crowd,
    body: &'b dyn Body,
    last: &'b Blocks<'a>,
    free: Vec<Scheduler<'b>>,
    waiting: Vec<Waiting<'b>>,
    /// Whether it has done anything since it last started an epoch.
    changed: bool,
}

impl<'b> Juggler<'_, 'b> {
    fn run(mut self) {
        self.crowd.join();
        let mut reported = None;
        loop {
            let epoch = self.crowd.epoch();
            for waiting in std::mem::take(&mut self.waiting) {
                self.resume(waiting, epoch);
            }
            // Doubling keeps the work linear when every block must be resident.
            let started = (0..self.waiting.len().max(1))
                .take_while(|_| self.start_block(epoch))
                .count();
            if started > 0 {
                continue;
            }
            if self.waiting.is_empty() {
                return self.crowd.leave();
            }
            self.worker.stop_if_failed();
            if let Some(waiter) = self.stuck() {
                if std::mem::take(&mut self.changed) {
                    self.crowd.start_epoch();
                } else if reported.replace(epoch) != Some(epoch) {
                    self.crowd.report_stuck(self.worker, epoch, waiter);
                }
            }
            // The block that these wait for may be on a worker that has no core.
            std::thread::yield_now();
        }
    }

    fn start_block(&mut self, epoch: u64) -> bool {
        if self.worker.unstarted_blocks() == 0
            || !self.crowd.take_place(self.worker.plan().resident_blocks)
        {
            return false;
        }
        let Some(id) = self.worker.next_block() else {
            self.crowd.give_place_back();
            return false;
        };
        let mut scheduler = self.free.pop().unwrap_or_else(|| {
            self.last = self
                .last
                .next
                .get_or_init(|| Box::new(Blocks::new(self.worker)));
            Scheduler::new(&self.last.block, self.body)
        });
        scheduler.start(id);
        self.changed = true;
        self.advance(scheduler, epoch);
        true
    }

    fn resume(&mut self, waiting: Waiting<'b>, epoch: u64) {
        let block = waiting.scheduler.block;
        match waiting.reason {
            Reason::GridSync { opens_at, .. } if !self.crowd.grid_sync_is_open(opens_at) => {
                return self.waiting.push(waiting);
            }
            Reason::GridSync { .. } => {
                self.changed = true;
                block.tell(move || Event::GridSyncOpened);
            }
            // Whatever was seen in an earlier epoch must be looked at again.
            Reason::Polling { .. } if waiting.epoch != epoch => block.note_change(),
            Reason::Polling { .. } => {}
        }
        self.advance(waiting.scheduler, epoch);
    }

    fn advance(&mut self, mut scheduler: Scheduler<'b>, epoch: u64) {
        let reason = match scheduler.run() {
            Outcome::Ended => {
                self.changed = true;
                self.crowd.give_place_back();
                return self.free.push(scheduler);
            }
            Outcome::AtGridSync(first) => {
                self.changed = true;
                Reason::GridSync {
                    first,
                    opens_at: self.crowd.reach_grid_sync(self.worker.plan().blocks()),
                }
            }
            Outcome::Polling { changed, stuck } => {
                self.changed |= changed;
                Reason::Polling { stuck }
            }
        };
        self.waiting.push(Waiting {
            scheduler,
            reason,
            epoch,
        });
    }

    /// A waiting thread, if none of this worker's blocks can go on by itself.
    fn stuck(&self) -> Option<Waiter> {
        self.waiting.iter().try_fold(None, |example, waiting| {
            let (arrival, at_grid_sync) = match waiting.reason {
                Reason::Polling { stuck } => (stuck?, false),
                Reason::GridSync { first, .. } => (first, true),
            };
            let thread = waiting.scheduler.block.resident.thread(arrival.thread);
            Some(Some(
                Waiter {
                    spot: arrival.spot,
                    thread,
                    at_grid_sync,
                }
                .or_more_telling(example),
            ))
        })?
    }
}
