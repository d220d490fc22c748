//! The state of one resident block and its threads.

use std::cell::{Cell, OnceCell, RefCell};

use super::warp::Warps;
use crate::diagnostic::Spot;
use crate::engine::observer::{Event, Interests, Watcher};
use crate::engine::{Arrival, BlockId, Resident, Worker};

/// Why a thread last stopped. Only meaningful between rounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum State {
    /// It let the others run, and can go on whenever it is polled.
    Yielded,
    AtBarrier,
    InWarpFunction,
    Exited,
}

pub(super) struct Thread {
    pub(super) position: [u32; 3],
    pub(super) state: Cell<State>,
    pub(super) stuck: Cell<Option<Stuck>>,
    /// How much it has looked as if it is polling since it last yielded.
    pub(super) polling: Cell<u32>,
    /// The low bits of the address that it last polled.
    pub(super) last_polled: Cell<u32>,
}

/// A thread's word that it will stay in this loop for as long as memory stays as it is.
#[derive(Clone, Copy)]
pub(super) struct Stuck {
    pub(super) spot: &'static Spot,
    /// The block's `changes` when it said so.
    pub(super) changes: u64,
}

/// The barrier that threads are gathering at.
#[derive(Default)]
pub(super) struct Barrier {
    pub(super) first: Cell<Option<Arrival>>,
    pub(super) arrived: Cell<usize>,
    /// How many came with a true predicate.
    pub(super) ayes: Cell<usize>,
    pub(super) spans_grid: Cell<bool>,
    /// Of the barrier that opened last.
    pub(super) tally: Cell<Tally>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) ayes: usize,
    pub(super) noes: usize,
}

pub(super) struct Block<'a> {
    pub(super) resident: Resident<'a>,
    pub(super) threads: Box<[Thread]>,
    pub(super) barrier: Barrier,
    pub(super) warps: OnceCell<Warps>,
    pub(super) live: Cell<usize>,
    /// A thread that ran to the end of the kernel without a `return`.
    pub(super) finished: Cell<Option<usize>>,
    /// The threads in a warp function, and those that have yielded in this round.
    pub(super) in_warp_functions: Cell<usize>,
    pub(super) yielded: Cell<usize>,

    /// The thread being run, and its statement.
    pub(super) running: Cell<Option<usize>>,
    pub(super) statement: Cell<Option<&'static Spot>>,
    /// Loop turns, counted to look at the clock now and then.
    pub(super) turns: Cell<u32>,

    /// Whether writes take the slow path: for the watcher, or to count `changes`.
    pub(super) hooked: Cell<bool>,
    /// Grows whenever something happens that could end a spin.
    pub(super) changes: Cell<u64>,
    pub(super) watcher: Option<RefCell<Box<dyn Watcher>>>,
    /// None without a watcher.
    pub(super) interests: Interests,
}

impl<'a> Block<'a> {
    pub(super) fn new(worker: &'a Worker<'a>) -> Self {
        let shape = worker.plan().block;
        let mut next = BlockId::of(0, shape);
        let thread = |_| {
            let index = next.index;
            next = next.next(shape);
            let position = [index.x as u32, index.y as u32, index.z as u32];
            Thread {
                position,
                state: Cell::new(State::Yielded),
                stuck: Cell::new(None),
                polling: Cell::new(0),
                last_polled: Cell::new(0),
            }
        };
        let watcher = worker.plan().observer.map(|observer| observer.watcher());
        Self {
            resident: Resident::new(worker),
            threads: (0..shape.volume()).map(thread).collect(),
            barrier: Barrier::default(),
            warps: OnceCell::new(),
            live: Cell::new(0),
            finished: Cell::new(None),
            in_warp_functions: Cell::new(0),
            yielded: Cell::new(0),
            running: Cell::new(None),
            statement: Cell::new(None),
            turns: Cell::new(0),
            hooked: Cell::new(false),
            changes: Cell::new(0),
            interests: (watcher.as_ref()).map_or_else(Interests::default, |it| it.interests()),
            watcher: watcher.map(RefCell::new),
        }
    }

    pub(super) fn start(&self, id: BlockId) {
        self.resident.id.set(id);
        self.live.set(self.threads.len());
        self.finished.set(None);
        self.hooked.set(self.watcher.is_some());
        self.tell(|| Event::BlockStarted(id));
    }

    #[inline(always)]
    pub(super) fn tell(&self, event: impl FnOnce() -> Event) {
        if let Some(watcher) = &self.watcher {
            self.tell_watcher(watcher, event());
        }
    }

    /// Tells of one thread's way through the code, if the watcher cares.
    #[inline(always)]
    pub(super) fn tell_flow(&self, event: impl FnOnce() -> Event) {
        if self.interests.control_flow {
            self.tell(event);
        }
    }

    #[inline(never)]
    fn tell_watcher(&self, watcher: &RefCell<Box<dyn Watcher>>, event: Event) {
        watcher.borrow_mut().event(&self.resident, event);
    }

    #[inline]
    pub(super) fn note_change(&self) {
        self.changes.set(self.changes.get() + 1);
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        // A thread is still running only if it is unwinding.
        if let (Some(thread), Some(spot)) = (self.running.get(), self.statement.get()) {
            self.resident
                .worker
                .note_whereabouts(&spot.location, self.resident.thread(thread));
        }
    }
}
