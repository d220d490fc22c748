//! Warp functions and counting barriers, which stand between phases as a barrier does.

use super::block::{Block, rank};
use super::debts::{Debt, Meeting};
use super::masks::Masks;
use super::seats::{Seat, Warp};
use super::slot::{Proof, Proven};
use super::value::Lanes;
use crate::diagnostic::Spot;
use crate::engine::COUNTING_BARRIERS_SINCE;
use crate::engine::warp::{BadMask, Reducible, Vote, WARP, lanes};
use crate::memory::{Integer, Word};

/// A mask, a lane number or a width.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// The whole block's.
    Same(u32),
    /// Each thread's own.
    Each(&'a [Lanes<u32, Proven>]),
}

impl Operand<'_> {
    /// The whole block's lane number or width, of any integer type.
    #[inline(always)]
    pub fn number(number: impl Integer) -> Self {
        Self::Same(number.low_bits())
    }

    #[inline(always)]
    pub(super) fn of(self, seat: Seat) -> u32 {
        match self {
            Self::Same(value) => value,
            Self::Each(values) => seat.get(values),
        }
    }
}

impl Block<'_> {
    /// Checks the masks, and calls `complete` for each set of the warp's lanes that meet.
    pub(super) fn meet(
        &self,
        warp: &Warp,
        active: Masks<'_>,
        masks: Operand<'_>,
        since: (u32, u32),
        spot: &'static Spot,
        complete: &mut dyn FnMut(u32),
    ) {
        let all = warp.present(active);
        let mut unmatched = all;
        while let Some(leader) = lanes(unmatched).next() {
            let (mask, caller) = (
                masks.of(warp.seats[leader]),
                self.arrival(spot, warp.first_thread + leader),
            );
            let present = match masks {
                Operand::Same(_) => unmatched,
                Operand::Each(_) => lanes(unmatched)
                    .filter(|&lane| masks.of(warp.seats[lane]) == mask)
                    .fold(0, |set, lane| set | 1 << lane),
            };
            unmatched &= !present;
            self.resident.require(since, "", spot, caller.thread);
            if self.in_debt.get() {
                lanes(present).for_each(|lane| {
                    self.collect(
                        self.arrival(spot, warp.first_thread + lane),
                        Meeting::WarpFunction { mask },
                    )
                });
            }
            if let Some(outsider) = lanes(present & !mask).next() {
                self.resident.invalid_mask(
                    self.arrival(spot, warp.first_thread + outsider),
                    mask,
                    BadMask::Outsiders(present & !mask),
                );
            }
            let absent = mask & warp.existing & !present;
            if let Some(stray) = lanes(absent & all).next() {
                let (instead, with_mask) = (
                    Some(self.arrival(spot, warp.first_thread + stray)),
                    Some(masks.of(warp.seats[stray])),
                );
                self.resident.invalid_mask(
                    caller,
                    mask,
                    BadMask::Absent {
                        lanes: absent,
                        instead,
                        with_mask,
                    },
                );
            } else if absent != 0 {
                self.lend(
                    lanes(absent).map(|lane| warp.first_thread + lane),
                    Debt {
                        missed: caller,
                        mask: Some(mask),
                    },
                );
            }
            complete(present);
        }
    }

    /// Whether a warp whose lanes all make a call with these masks needs no more checks.
    #[inline(always)]
    pub(super) fn whole_warps_meet(&self, masks: Operand<'_>, since: (u32, u32)) -> bool {
        matches!(masks, Operand::Same(u32::MAX))
            && !self.in_debt.get()
            && self.capability >= rank(since)
    }

    /// `__syncwarp`.
    #[inline(never)]
    pub fn syncwarp(&self, active: Masks<'_>, masks: Operand<'_>, spot: &'static Spot) {
        for warp in self.warps() {
            self.meet(warp, active, masks, (1, 0), spot, &mut |_| {});
        }
    }

    /// `__activemask`.
    #[inline(never)]
    pub fn activemask(&self, active: Masks<'_>, results: &mut [Lanes<u32, Proven>]) {
        for warp in self.warps() {
            let present = warp.present(active);
            warp.visit(present, |_, seat| seat.set(results, present));
        }
    }

    #[inline(always)]
    fn count<R: Word>(
        &self,
        vote: Vote,
        active: Masks<'_>,
        masks: Operand<'_>,
        operand: impl Fn(Seat) -> u64,
        results: &mut [Lanes<R, impl Proof<R>>],
        spot: &'static Spot,
    ) {
        for warp in self.warps() {
            self.meet(warp, active, masks, vote.since(), spot, &mut |present| {
                let mut values = [0; WARP];
                warp.visit(present, |lane, seat| values[lane] = operand(seat));
                vote.count(present, &mut values);
                warp.visit(present, |lane, seat| {
                    seat.set(results, R::from_word(values[lane]))
                });
            });
        }
    }

    /// `__ballot_sync`, `__any_sync`, `__all_sync` and the `__match_*_sync` functions.
    #[inline(never)]
    pub fn vote<T: Word, R: Word>(
        &self,
        vote: Vote,
        active: Masks<'_>,
        masks: Operand<'_>,
        values: &[Lanes<T, impl Proof<T>>],
        results: &mut [Lanes<R, Proven>],
        spot: &'static Spot,
    ) {
        self.count(
            vote,
            active,
            masks,
            |seat| seat.get(values).to_word(),
            results,
            spot,
        );
    }

    /// The `__reduce_*_sync` functions.
    #[inline(never)]
    pub fn reduce<T: Reducible, P: Proof<T>>(
        &self,
        vote: Vote,
        active: Masks<'_>,
        masks: Operand<'_>,
        values: &[Lanes<T, P>],
        results: &mut [Lanes<T, P>],
        spot: &'static Spot,
    ) {
        self.count(
            vote,
            active,
            masks,
            |seat| seat.get(values).widen(),
            results,
            spot,
        );
    }

    /// A counting barrier; `ayes` are the active threads whose predicate holds.
    pub fn tally(&self, active: Masks<'_>, ayes: Masks<'_>, spot: &'static Spot) -> Tally {
        let thread = self.threads_in(active).next().unwrap_or(0);
        self.resident
            .require(COUNTING_BARRIERS_SINCE, "", spot, thread);
        self.barrier(active, spot);
        let count = |masks: Masks<'_>| masks.each().map(|bits| bits.count_ones() as usize).sum();
        Tally {
            ayes: count(ayes),
            all: count(active),
        }
    }
}

/// The votes at a counting barrier.
#[derive(Clone, Copy, Debug)]
pub struct Tally {
    ayes: usize,
    all: usize,
}

#[allow(
    missing_docs,
    reason = "each is the result of the built-in of that name"
)]
impl Tally {
    pub fn syncthreads_count(self) -> usize {
        self.ayes
    }

    pub fn syncthreads_and(self) -> bool {
        self.ayes == self.all
    }

    pub fn syncthreads_or(self) -> bool {
        self.ayes > 0
    }
}
