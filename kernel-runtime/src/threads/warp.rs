//! Warp functions: each lane leaves its call, and the scheduler completes those whose lanes are all in.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell, RefMut};

use super::Cx;
use super::block::{Block, State};
use super::sync::Suspend;
use crate::diagnostic::Spot;
use crate::engine::Arrival;
use crate::engine::observer::Event;
use crate::engine::warp::{BadMask, Reducible, Shuffle, Vote, WARP, lanes, poison};
use crate::memory::{DeviceCopy, Integer, Word};

/// From this capability on, lanes in different arms of a branch can meet in one warp function.
const INDEPENDENT_LANES_SINCE: (u32, u32) = (7, 0);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Function {
    Sync,
    ActiveMask,
    Vote(Vote),
    Shuffle(Shuffle, TypeId),
}

#[derive(Clone, Copy)]
struct Call {
    by: Arrival,
    function: Function,
    mask: u32,
    /// Moves a shuffle's values, whose type only the caller knew.
    exchange: Option<fn(&Block<'_>, Warp, u32)>,
}

/// The calls in flight in one block, by thread.
pub(super) struct Warps {
    calls: Box<[Cell<Option<Call>>]>,
    /// A vote's operand and then its result, or the lane that a shuffle reads.
    words: Box<[Cell<u64>]>,
    /// A `Vec<T>` for each type that has been shuffled.
    values: RefCell<Vec<Box<dyn Any>>>,
}

impl Warps {
    fn values<T: DeviceCopy>(&self) -> RefMut<'_, Vec<T>> {
        RefMut::map(self.values.borrow_mut(), |all| {
            let found = all
                .iter()
                .position(|values| values.is::<Vec<T>>())
                .unwrap_or_else(|| {
                    all.push(Box::new(vec![poison::<T>(); self.calls.len()]));
                    all.len() - 1
                });
            all[found].downcast_mut().expect("it was found by its type")
        })
    }
}

/// A warp, by the number of its first thread.
#[derive(Clone, Copy)]
struct Warp(usize);

fn exchange<T: DeviceCopy>(block: &Block<'_>, Warp(first): Warp, present: u32) {
    let warps = block.warps();
    let mut values = warps.values::<T>();
    let mut given = [poison::<T>(); WARP];
    lanes(present).for_each(|lane| given[lane] = values[first + lane]);
    for thread in lanes(present).map(|lane| first + lane) {
        let lane = warps.words[thread].get() as u32;
        values[thread] = given[lane as usize];
        if present >> lane & 1 == 0 {
            block.tell(|| Event::ReadAbsentLane {
                by: block.call_of(thread).by,
                lane,
            });
        }
    }
}

impl Cx<'_> {
    fn enter(self, call: Call, word: u64) -> Suspend {
        let (block, warps) = (self.block, self.block.warps());
        warps.calls[self.thread as usize].set(Some(call));
        warps.words[self.thread as usize].set(word);
        block
            .in_warp_functions
            .set(block.in_warp_functions.get() + 1);
        self.suspend(State::InWarpFunction)
    }

    async fn compute(
        self,
        function: Function,
        mask: u32,
        operand: u64,
        spot: &'static Spot,
    ) -> u64 {
        if let Function::Vote(vote) = function {
            self.block
                .resident
                .require(vote.since(), "", spot, self.thread as usize);
        }
        self.enter(
            Call {
                by: self.arrival(spot),
                function,
                mask,
                exchange: None,
            },
            operand,
        )
        .await;
        self.at(spot);
        self.block.warps().words[self.thread as usize].get()
    }

    /// `__syncwarp(mask)`.
    pub fn syncwarp(self, mask: u32, spot: &'static Spot) -> Suspend {
        self.enter(
            Call {
                by: self.arrival(spot),
                function: Function::Sync,
                mask,
                exchange: None,
            },
            0,
        )
    }

    /// `__activemask()`.
    pub async fn activemask(self, spot: &'static Spot) -> u32 {
        self.compute(Function::ActiveMask, u32::MAX, 0, spot).await as u32
    }

    /// `__ballot_sync(mask, predicate)`.
    pub async fn ballot(self, mask: u32, predicate: bool, spot: &'static Spot) -> u32 {
        self.compute(Function::Vote(Vote::Ballot), mask, predicate.into(), spot)
            .await as u32
    }

    /// `__any_sync` and `__all_sync`.
    pub async fn vote(self, vote: Vote, mask: u32, predicate: bool, spot: &'static Spot) -> bool {
        self.compute(Function::Vote(vote), mask, predicate.into(), spot)
            .await
            != 0
    }

    /// `__match_any_sync` and `__match_all_sync`.
    pub async fn matching(
        self,
        vote: Vote,
        mask: u32,
        value: impl Word,
        spot: &'static Spot,
    ) -> u32 {
        self.compute(Function::Vote(vote), mask, value.to_word(), spot)
            .await as u32
    }

    /// The `__reduce_*_sync` functions.
    pub async fn reduce<T: Reducible>(
        self,
        vote: Vote,
        mask: u32,
        value: T,
        spot: &'static Spot,
    ) -> T {
        T::from_word(
            self.compute(Function::Vote(vote), mask, value.widen(), spot)
                .await,
        )
    }

    /// The `__shfl_*_sync` functions.
    pub async fn shuffle<T: DeviceCopy>(
        self,
        shuffle: Shuffle,
        mask: u32,
        value: T,
        argument: impl Integer,
        width: impl Integer,
        spot: &'static Spot,
    ) -> T {
        let (block, by, width) = (self.block, self.arrival(spot), width.low_bits());
        block.resident.require(Shuffle::SINCE, "", spot, by.thread);
        if !Shuffle::is_width(width) {
            block.resident.invalid_mask(by, mask, BadMask::Width(width));
        }
        block.warps().values::<T>()[by.thread] = value;
        let source = shuffle.source(self.thread % WARP as u32, argument.low_bits(), width);
        let function = Function::Shuffle(shuffle, TypeId::of::<T>());
        self.enter(
            Call {
                by,
                function,
                mask,
                exchange: Some(exchange::<T>),
            },
            source.into(),
        )
        .await;
        self.at(spot);
        self.block.warps().values::<T>()[self.thread as usize]
    }
}

impl Block<'_> {
    #[inline]
    fn warps(&self) -> &Warps {
        self.warps.get_or_init(|| Warps {
            calls: self.threads.iter().map(|_| Cell::new(None)).collect(),
            words: self.threads.iter().map(|_| Cell::new(0)).collect(),
            values: RefCell::default(),
        })
    }

    fn call_of(&self, thread: usize) -> Call {
        self.warps().calls[thread]
            .get()
            .expect("the thread is in a warp function")
    }

    fn lanes_where(&self, Warp(first): Warp, test: impl Fn(State) -> bool) -> u32 {
        let threads = self.threads[first..].iter().take(WARP);
        threads.enumerate().fold(0, |set, (lane, thread)| {
            set | u32::from(test(thread.state.get())) << lane
        })
    }

    /// Completes every call whose lanes have all come, and adds those threads to `released`.
    pub(super) fn complete_warp_functions(&self, released: &mut Vec<u32>) {
        for warp in (0..self.threads.len()).step_by(WARP).map(Warp) {
            let waiting = self.lanes_where(warp, |state| state == State::InWarpFunction);
            if waiting != 0 {
                let done = self.complete_in(warp, waiting);
                self.in_warp_functions
                    .set(self.in_warp_functions.get() - done.count_ones() as usize);
                released.extend(lanes(done).map(|lane| (warp.0 + lane) as u32));
            }
        }
    }

    fn complete_in(&self, warp: Warp, waiting: u32) -> u32 {
        let live = self.lanes_where(warp, |state| state != State::Exited);
        let (mut done, mut unmatched, mut snapshot, mut incomplete) = (0, waiting, None, None);
        while let Some(lane) = lanes(unmatched).next() {
            let call = self.call_of(warp.0 + lane);
            let present = lanes(unmatched)
                .filter(|lane| self.same_call(&call, &self.call_of(warp.0 + lane)))
                .fold(0, |set, lane| set | 1 << lane);
            unmatched &= !present;
            if let Some(outsider) = lanes(present & !call.mask).next() {
                self.resident.invalid_mask(
                    self.call_of(warp.0 + outsider).by,
                    call.mask,
                    BadMask::Outsiders(present & !call.mask),
                );
            } else if call.function == Function::ActiveMask {
                snapshot.get_or_insert((call, present));
            } else if call.mask & live == present {
                self.complete(call, warp, present);
                done |= present;
                if present == live {
                    self.tell_flow(|| Event::WarpConverged { thread: warp.0 });
                }
            } else {
                incomplete.get_or_insert((call, call.mask & live & !present));
            }
        }
        match (done, snapshot, incomplete) {
            // Taken last, so that lanes held up in a branch have the chance to join it.
            (0, Some((call, present)), _) => {
                self.complete(call, warp, present);
                present
            }
            (0, None, Some((call, absent)))
                if self.lanes_where(warp, |state| state == State::Yielded) == 0 =>
            {
                self.never_came(call, warp, absent)
            }
            _ => done,
        }
    }

    fn same_call(&self, one: &Call, other: &Call) -> bool {
        let anywhere = one.function != Function::ActiveMask
            && self.resident.plan.card.compute_capability >= INDEPENDENT_LANES_SINCE;
        (one.function, one.mask) == (other.function, other.mask)
            && (anywhere || one.by.meets(&other.by))
    }

    fn complete(&self, call: Call, warp: Warp, present: u32) {
        // A lane from another loop may be counting the tries of those that spin.
        if self.hooked.get()
            && lanes(present).any(|lane| !self.call_of(warp.0 + lane).by.meets(&call.by))
        {
            self.note_change();
        }
        let words = &self.warps().words[warp.0..];
        match (call.function, call.exchange) {
            (_, Some(exchange)) => exchange(self, warp, present),
            (Function::Vote(vote), _) => {
                let mut values = [0; WARP];
                lanes(present).for_each(|lane| values[lane] = words[lane].get());
                vote.count(present, &mut values);
                lanes(present).for_each(|lane| words[lane].set(values[lane]));
            }
            (Function::ActiveMask, _) => {
                lanes(present).for_each(|lane| words[lane].set(present.into()))
            }
            _ => self.tell(|| Event::WarpSynced {
                by: call.by,
                lanes: call.mask,
            }),
        }
    }

    #[cold]
    fn never_came(&self, call: Call, warp: Warp, absent: u32) -> ! {
        let stray = warp.0 + absent.trailing_zeros() as usize;
        let (instead, with_mask) = if self.threads[stray].state.get() == State::AtBarrier {
            (
                self.barrier.first.get().map(|first| Arrival {
                    thread: stray,
                    ..first
                }),
                None,
            )
        } else {
            let other = self.call_of(stray);
            (Some(other.by), Some(other.mask))
        };
        self.resident.invalid_mask(
            call.by,
            call.mask,
            BadMask::Absent {
                lanes: absent,
                instead,
                with_mask,
            },
        )
    }
}
