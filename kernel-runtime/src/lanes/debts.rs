//! Barriers and warp functions that some threads have missed.
//!
//! The engine runs one arm of a branch before the other, so a missing thread may only be on its way
//! to a `return`, which is allowed. The barrier opens, and the thread is put in debt: it is a fault
//! only if that thread ever comes to another meeting, or to the end of the kernel.

use std::cell::Cell;

use super::block::Block;
use super::masks::Masks;
use crate::diagnostic::Spot;
use crate::engine::warp::{BadMask, WARP, lanes};
use crate::engine::{Arrival, Divergence};

/// The first meeting that each thread has missed, by thread.
#[derive(Default)]
pub(super) struct Debts(Vec<Option<Debt>>);

#[derive(Clone, Copy)]
pub(super) struct Debt {
    /// A thread that was there.
    pub(super) missed: Arrival,
    /// The mask, if it was a warp function.
    pub(super) mask: Option<u32>,
}

/// How a thread came to the engine's notice again.
#[derive(Clone, Copy)]
pub(super) enum Meeting {
    Barrier,
    WarpFunction { mask: u32 },
}

impl Block<'_> {
    #[inline]
    pub(super) fn arrival(&self, spot: &'static Spot, thread: usize) -> Arrival {
        Arrival {
            spot,
            trail: self.trail.get(),
            thread,
        }
    }

    pub(super) fn threads_in<'m>(&'m self, masks: Masks<'m>) -> impl Iterator<Item = usize> {
        let gangs = self.rows.iter().zip(masks.each());
        gangs.flat_map(|(row, bits)| {
            lanes(bits.into()).map(move |lane| row.first_thread as usize + lane)
        })
    }

    /// `__syncthreads()` where no branch is open. The phases on either side are the barrier.
    #[inline(always)]
    pub fn barrier_for_all(&self, active: Masks<'_>, spot: &'static Spot) {
        if self.in_debt.get() {
            self.collect_at_barrier(active, spot);
        }
    }

    /// `__syncthreads()` anywhere.
    pub fn barrier(&self, active: Masks<'_>, spot: &'static Spot) {
        self.barrier_for_all(active, spot);
        if active != self.everyone() {
            self.lend_to_the_missing(active, spot);
        }
    }

    #[inline(never)]
    fn collect_at_barrier(&self, active: Masks<'_>, spot: &'static Spot) {
        self.threads_in(active)
            .for_each(|thread| self.collect(self.arrival(spot, thread), Meeting::Barrier));
    }

    #[inline(never)]
    fn lend_to_the_missing(&self, active: Masks<'_>, spot: &'static Spot) {
        let Some(present) = self.threads_in(active).next() else {
            return;
        };
        let gangs = self.everyone().each().zip(active.each());
        let missing: Vec<_> = gangs
            .map(|(all, active)| Cell::new(all & !active))
            .collect();
        self.lend(
            self.threads_in(Masks(&missing)),
            Debt {
                missed: self.arrival(spot, present),
                mask: None,
            },
        );
    }

    pub(super) fn lend(&self, threads: impl Iterator<Item = usize>, debt: Debt) {
        let debts = &mut self.debts.borrow_mut().0;
        debts.resize(self.resident.plan.block.volume(), None);
        self.in_debt.set(true);
        for thread in threads {
            // Missing a barrier is the graver debt, since even the kernel's end collects it.
            if debts[thread].is_none_or(|older| older.mask.is_some() && debt.mask.is_none()) {
                debts[thread] = Some(debt);
            }
        }
    }

    /// Faults if this thread is in debt.
    pub(super) fn collect(&self, here: Arrival, meeting: Meeting) {
        let debts = &self.debts.borrow().0;
        let Some(Debt { missed, mask }) = debts[here.thread] else {
            return;
        };
        let warp = here.thread / WARP * WARP;
        match (mask, meeting) {
            (None, Meeting::Barrier) => {
                // One barrier met twice was met on two turns of a loop.
                self.resident.diverged(
                    missed,
                    Divergence::Elsewhere(Arrival {
                        trail: here.trail.on_turn(1),
                        ..here
                    }),
                )
            }
            // On threads it would be running while the others wait.
            (None, Meeting::WarpFunction { .. }) => {}
            (Some(mask), _) => {
                let owes = |lane: &usize| debts.get(warp + lane).is_some_and(Option::is_some);
                let lanes = lanes(mask)
                    .filter(owes)
                    .fold(0, |set, lane| set | 1 << lane);
                let with_mask = match meeting {
                    Meeting::Barrier => None,
                    Meeting::WarpFunction { mask } => Some(mask),
                };
                if with_mask == Some(mask) && here.spot.name == missed.spot.name {
                    self.resident.met_across_calls(missed, here);
                }
                self.resident.invalid_mask(
                    missed,
                    mask,
                    BadMask::Absent {
                        lanes,
                        instead: Some(here),
                        with_mask,
                    },
                )
            }
        }
    }

    /// These threads are at the kernel's closing brace.
    #[inline(always)]
    pub fn finish(&self, active: Masks<'_>) {
        if self.in_debt.get() {
            self.collect_at_end(active);
        }
    }

    #[inline(never)]
    fn collect_at_end(&self, active: Masks<'_>) {
        for thread in self.threads_in(active) {
            if let Some(Debt { missed, mask: None }) = self.debts.borrow().0[thread] {
                self.resident
                    .diverged(missed, Divergence::Skipped { thread });
            }
        }
    }
}

impl crate::engine::Resident<'_> {
    #[cold]
    fn met_across_calls(&self, first: Arrival, second: Arrival) -> ! {
        use crate::diagnostic::{Finding, FindingKind};
        let (one, other) = (self.thread(first.thread), self.thread(second.thread));
        let message = format!(
            "lanes of one warp meet in different calls of `{}` in kernel `{}`",
            first.spot.name, self.plan.kernel
        );
        crate::engine::raise(Finding::new(FindingKind::InvalidMask, message)
            .at(&first.spot.location, Some(one), format!("{one} calls here, and names thread {}", other.thread))
            .also_at(&second.spot.location, Some(other), format!("{other} only calls later, here"))
            .note("hardware allows this from compute capability 7.0 on, but the lanes engine can't run it")
            .help("name only the lanes that make the same call, or launch with `Gpu::engine(Engine::Threads)`"))
    }
}
