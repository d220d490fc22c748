//! A thread's side of the barriers.

use std::pin::Pin;
use std::task::{Context, Poll};

use super::Cx;
use super::block::State;
use crate::diagnostic::Spot;
use crate::engine::observer::Event;
use crate::engine::{COUNTING_BARRIERS_SINCE, Divergence};

/// Hands control back to the scheduler, once. The thread's state says when it may go on.
#[derive(Debug)]
#[must_use]
pub struct Suspend {
    resumed: bool,
}

impl Future for Suspend {
    type Output = ();

    #[inline(always)]
    fn poll(mut self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<()> {
        if std::mem::replace(&mut self.resumed, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }
}

impl Cx<'_> {
    #[inline(always)]
    pub(super) fn suspend(self, state: State) -> Suspend {
        self.own().state.set(state);
        Suspend { resumed: false }
    }

    /// `__syncthreads()`.
    #[inline(always)]
    pub fn syncthreads(self, spot: &'static Spot) -> Suspend {
        let (barrier, arrival) = (&self.block.barrier, self.arrival(spot));
        match barrier.first.get() {
            None => barrier.first.set(Some(arrival)),
            Some(first) if first.meets(&arrival) => {}
            Some(first) => self
                .block
                .resident
                .diverged(first, Divergence::Elsewhere(arrival)),
        }
        barrier.arrived.set(barrier.arrived.get() + 1);
        self.block.tell_flow(|| Event::BarrierReached {
            thread: arrival.thread,
        });
        self.suspend(State::AtBarrier)
    }

    /// `__syncthreads_count(predicate)`.
    pub async fn syncthreads_count(self, predicate: bool, spot: &'static Spot) -> usize {
        self.tally(predicate, spot).await.ayes
    }

    /// `__syncthreads_and(predicate)`.
    pub async fn syncthreads_and(self, predicate: bool, spot: &'static Spot) -> bool {
        self.tally(predicate, spot).await.noes == 0
    }

    /// `__syncthreads_or(predicate)`.
    pub async fn syncthreads_or(self, predicate: bool, spot: &'static Spot) -> bool {
        self.tally(predicate, spot).await.ayes > 0
    }

    async fn tally(self, predicate: bool, spot: &'static Spot) -> super::block::Tally {
        let barrier = &self.block.barrier;
        self.block
            .resident
            .require(COUNTING_BARRIERS_SINCE, "", spot, self.thread as usize);
        barrier
            .ayes
            .set(barrier.ayes.get() + usize::from(predicate));
        self.syncthreads(spot).await;
        self.at(spot);
        barrier.tally.get()
    }

    /// `grid_sync()`.
    pub fn grid_sync(self, spot: &'static Spot) -> Suspend {
        self.block
            .resident
            .require_cooperative(spot, self.thread as usize);
        self.block.barrier.spans_grid.set(true);
        self.syncthreads(spot)
    }
}
