//! `grid_sync()`: a kernel that calls it is a future for each block.
//!
//! A worker keeps every block that it starts, and runs each in turn from one `grid_sync()` to the
//! next. So it only ever waits for workers that are running, whatever the size of the pool.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{AcqRel, Acquire};
use std::task::{self, Poll, Waker};
use std::time::Duration;

use bumpalo::Bump;

use super::block::Block;
use super::context::Context;
use super::eligibility::Needs;
use super::levels::{Best, Level, Usual, Wide};
use super::masks::Masks;
use crate::diagnostic::{Finding, Spot};
use crate::engine::{Plan, Worker, raise, run_workers};

/// How often a worker yields to the others before it starts to sleep.
const EAGER_LOOKS: u32 = 1000;

type Running<'w> = Pin<Box<dyn Future<Output = ()> + 'w>>;

impl<S: Level> Context<'_, S> {
    /// `grid_sync()`, which is the block's barrier too.
    pub fn grid_sync(self, active: Masks<'_>, spot: &'static Spot) -> impl Future<Output = ()> {
        let (block, thread) = (self.block, self.leader(active).culprit().thread());
        block.resident.require_cooperative(spot, thread);
        block.barrier(active, spot);
        block.at_grid_sync.set(Some(block.arrival(spot, thread)));
        std::future::poll_fn(|_| match block.at_grid_sync.get() {
            Some(_) => Poll::Pending,
            None => Poll::Ready(()),
        })
    }
}

/// Runs a kernel that calls `grid_sync()`.
#[inline]
pub fn run_grid<N: Needs>(
    (plan, _): (&Plan<'_>, N),
    usual: impl AsyncFn(Context<'_, Usual>, ()) + Sync,
    wide: impl AsyncFn(Context<'_, Wide>, ()) + Sync,
) -> Result<(), Finding> {
    if !N::MET {
        return Ok(());
    }
    let (counts, best, usual, wide) = (Counts::default(), Best::for_launch(plan), &usual, &wide);
    run_workers(plan, &|worker| {
        counts.run(worker, &|block| {
            Box::pin(async move {
                let arena = Bump::new();
                match best {
                    Best::Usual(simd) => usual(Context::new(simd, &block, &arena), ()).await,
                    Best::Wide(simd) => wide(Context::new(simd, &block, &arena), ()).await,
                }
            })
        });
    })
}

/// Of blocks, since the launch began.
#[derive(Default)]
struct Counts {
    arrivals: AtomicU64,
    ends: AtomicU64,
}

impl Counts {
    fn run<'w>(&self, worker: &'w Worker<'w>, start: &dyn Fn(Rc<Block<'w>>) -> Running<'w>) {
        let mut waiting = Vec::new();
        while let Some(id) = worker.next_block() {
            let block = Rc::new(Block::new(worker));
            block.resident.id.set(id);
            let mut running = start(Rc::clone(&block));
            if self.waits_again(&mut running) {
                waiting.push((block, running));
            }
        }
        let mut arrivals = 0;
        while let Some((first, _)) = waiting.first() {
            arrivals += worker.plan().blocks();
            self.wait_for(arrivals, first);
            waiting.retain_mut(|(block, running)| {
                block.at_grid_sync.set(None);
                self.waits_again(running)
            });
        }
    }

    /// Runs a block to its next `grid_sync()` or its end, and counts it there.
    fn waits_again(&self, running: &mut Running<'_>) -> bool {
        let mut context = task::Context::from_waker(Waker::noop());
        let waits = running.as_mut().poll(&mut context).is_pending();
        if waits { &self.arrivals } else { &self.ends }.fetch_add(1, AcqRel);
        waits
    }

    fn wait_for(&self, wanted: u64, waiter: &Block<'_>) {
        let resident = &waiter.resident;
        for look in 0_u64.. {
            resident.worker.stop_if_failed();
            // In this order, a block that ended after the barrier opened is seen with its arrival.
            let (ends, arrivals) = (self.ends.load(Acquire), self.arrivals.load(Acquire));
            if arrivals >= wanted {
                return;
            }
            if arrivals + ends >= wanted
                && let Some(arrival) = waiter.at_grid_sync.get()
            {
                let thread = resident.thread(arrival.thread);
                raise(resident.plan.missed_grid_sync(ends, arrival.spot, thread));
            }
            if look < EAGER_LOOKS.into() {
                std::thread::yield_now();
            } else {
                std::thread::sleep(Duration::from_micros(50));
            }
        }
    }
}
