//! Warp functions and counting barriers, which stand between phases as a barrier does.

use fearless_simd::Simd;

use super::WIDTH;
use super::block::Block;
use super::debts::{Debt, Meeting};
use super::slot::{Proof, Proven};
use super::store::{Masks, Store};
use super::value::Lanes;
use crate::diagnostic::Spot;
use crate::engine::COUNTING_BARRIERS_SINCE;
use crate::engine::warp::{BadMask, Reducible, Shuffle, Vote, WARP, lanes, poison};
use crate::memory::{DeviceCopy, Integer, Word};

/// A mask, a lane number or a width.
#[derive(Clone, Copy)]
pub enum Operand<'a> {
    /// The whole block's.
    Same(u32),
    /// Each thread's own.
    Each(&'a Store<Lanes<u32, Proven>>),
}

impl Operand<'_> {
    /// The whole block's lane number or width, of any integer type.
    #[inline(always)]
    pub fn number(number: impl Integer) -> Self {
        Self::Same(number.low_bits())
    }

    #[inline(always)]
    fn of(self, seat: Seat) -> u32 {
        match self {
            Self::Same(value) => value,
            Self::Each(values) => values.at(seat),
        }
    }
}

/// A thread's gang and its lane there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seat {
    pub(super) gang: u32,
    pub(super) lane: u32,
}

impl<T, P: Proof<T>> Store<Lanes<T, P>> {
    /// One thread's value.
    #[inline(always)]
    pub fn at(&self, seat: Seat) -> T {
        self.0[seat.gang as usize].lane(seat.lane as usize)
    }

    #[inline(always)]
    pub(super) fn set_at(&mut self, seat: Seat, value: T) {
        self.0[seat.gang as usize].set_lane(seat.lane as usize, value);
    }

    /// Makes room for the results of a block's gangs.
    #[inline(always)]
    pub(super) fn make_room(&mut self, gangs: usize) {
        if self.0.len() != gangs {
            self.fill(gangs, Lanes::zeroed());
        }
    }
}

/// The seats of each warp of the block.
pub(super) struct Seats(Vec<Warp>);

struct Warp {
    first_thread: usize,
    seats: [Seat; WARP],
    /// The last warp may be partial.
    existing: u32,
}

impl Warp {
    #[inline(always)]
    fn present(&self, active: &Masks) -> u32 {
        let (mut present, mut lane) = (0u64, 0);
        // One step for each gang that the warp overlaps. A gang's bits end where its row does.
        while lane < self.existing.count_ones() as usize {
            let seat = self.seats[lane];
            present |= u64::from(active.of(seat.gang as usize) >> seat.lane) << lane;
            let half = lane + WIDTH - 1;
            lane = if self
                .seats
                .get(half)
                .is_some_and(|last| last.gang == seat.gang && last.lane > seat.lane)
            {
                half + 1
            } else {
                (lane + 1..WARP)
                    .find(|&next| self.seats[next].gang != seat.gang)
                    .unwrap_or(WARP)
            };
        }
        present as u32 & self.existing
    }
}

impl<S: Simd> Block<'_, S> {
    fn warps(&self) -> &[Warp] {
        let seat_everyone = || {
            let gangs = self.everyone.0.iter().zip(0..);
            let seats: Vec<_> = gangs
                .flat_map(|(&bits, gang)| {
                    (0..bits.count_ones()).map(move |lane| Seat { gang, lane })
                })
                .collect();
            let warp = |(number, seats): (usize, &[Seat])| Warp {
                first_thread: number * WARP,
                seats: std::array::from_fn(|lane| seats.get(lane).copied().unwrap_or_default()),
                existing: u32::MAX >> (WARP - seats.len()),
            };
            Seats(seats.chunks(WARP).enumerate().map(warp).collect())
        };
        &self.seats.get_or_init(seat_everyone).0
    }

    /// Checks the masks, and calls `complete` for each set of lanes that meet.
    #[inline(always)]
    fn meet(
        &self,
        active: &Masks,
        masks: Operand<'_>,
        since: (u32, u32),
        spot: &'static Spot,
        mut complete: impl FnMut(&Warp, u32),
    ) {
        for warp in self.warps() {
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
                complete(warp, present);
            }
        }
    }

    /// `__syncwarp`.
    #[inline(never)]
    pub fn syncwarp(&self, active: &Masks, masks: Operand<'_>, spot: &'static Spot) {
        self.meet(active, masks, (1, 0), spot, |_, _| {});
    }

    /// `__activemask`.
    #[inline(never)]
    pub fn activemask(&self, active: &Masks, results: &mut Store<Lanes<u32, Proven>>) {
        results.make_room(self.rows.len());
        for warp in self.warps() {
            let present = warp.present(active);
            lanes(present).for_each(|lane| results.set_at(warp.seats[lane], present));
        }
    }

    /// The `__shfl_*_sync` functions. `operands` are the mask, the lane or distance, and the width.
    #[inline(never)]
    pub fn shuffle<T: DeviceCopy, P: Proof<T>>(
        &self,
        shuffle: Shuffle,
        active: &Masks,
        [masks, argument, width]: [Operand<'_>; 3],
        values: &Store<Lanes<T, P>>,
        results: &mut Store<Lanes<T, P>>,
        spot: &'static Spot,
    ) {
        results.make_room(self.rows.len());
        let sources = match (argument, width) {
            (Operand::Same(argument), Operand::Same(width)) if Shuffle::is_width(width) => {
                Some(std::array::from_fn::<_, WARP, _>(|lane| {
                    shuffle.source(lane as u32, argument, width)
                }))
            }
            _ => None,
        };
        self.meet(active, masks, Shuffle::SINCE, spot, |warp, present| {
            for lane in lanes(present) {
                let seat = warp.seats[lane];
                let source = sources.map_or_else(
                    || {
                        let width = width.of(seat);
                        if !Shuffle::is_width(width) {
                            self.resident.invalid_mask(
                                self.arrival(spot, warp.first_thread + lane),
                                masks.of(seat),
                                BadMask::Width(width),
                            );
                        }
                        shuffle.source(lane as u32, argument.of(seat), width)
                    },
                    |sources| sources[lane],
                ) as usize
                    % WARP;
                results.set_at(
                    seat,
                    if present >> source & 1 != 0 {
                        values.at(warp.seats[source])
                    } else {
                        poison()
                    },
                );
            }
        });
    }

    #[inline(always)]
    fn count<R: Word>(
        &self,
        vote: Vote,
        active: &Masks,
        masks: Operand<'_>,
        operand: impl Fn(Seat) -> u64,
        results: &mut Store<Lanes<R, impl Proof<R>>>,
        spot: &'static Spot,
    ) {
        results.make_room(self.rows.len());
        self.meet(active, masks, vote.since(), spot, |warp, present| {
            let mut values = [0; WARP];
            lanes(present).for_each(|lane| values[lane] = operand(warp.seats[lane]));
            vote.count(present, &mut values);
            lanes(present)
                .for_each(|lane| results.set_at(warp.seats[lane], R::from_word(values[lane])));
        });
    }

    /// `__ballot_sync`, `__any_sync`, `__all_sync` and the `__match_*_sync` functions.
    #[inline(never)]
    pub fn vote<T: Word, R: Word>(
        &self,
        vote: Vote,
        active: &Masks,
        masks: Operand<'_>,
        values: &Store<Lanes<T, impl Proof<T>>>,
        results: &mut Store<Lanes<R, Proven>>,
        spot: &'static Spot,
    ) {
        self.count(
            vote,
            active,
            masks,
            |seat| values.at(seat).to_word(),
            results,
            spot,
        );
    }

    /// The `__reduce_*_sync` functions.
    #[inline(never)]
    pub fn reduce<T: Reducible, P: Proof<T>>(
        &self,
        vote: Vote,
        active: &Masks,
        masks: Operand<'_>,
        values: &Store<Lanes<T, P>>,
        results: &mut Store<Lanes<T, P>>,
        spot: &'static Spot,
    ) {
        self.count(
            vote,
            active,
            masks,
            |seat| values.at(seat).widen(),
            results,
            spot,
        );
    }

    /// A counting barrier; `ayes` are the active threads whose predicate holds.
    pub fn tally(&self, active: &Masks, ayes: &Masks, spot: &'static Spot) -> Tally {
        self.resident.require(
            COUNTING_BARRIERS_SINCE,
            "",
            spot,
            self.leader(active).first_thread(),
        );
        self.barrier(active, spot);
        let count = |masks: &Masks| masks.0.iter().map(|bits| bits.count_ones() as usize).sum();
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
