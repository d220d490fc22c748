//! Races that a lock hides.
//!
//! A lock orders its holders as they happened to come, and so also orders what one did before
//! taking it, or does after giving it back. That order is real only if a thread can tell where it
//! came. While a block has learnt nothing from other threads, and the lock has always been given
//! back as it was found, the block might as well have come at any other time. Then an access that
//! only the lock orders is a race, unless both sides hold it. In any doubt the order counts as real.

use std::collections::btree_map::{BTreeMap, Entry};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rustc_hash::FxHashMap;

use super::chains::Place;
use super::guarded::{Guarded, Held, Kept};
use super::history::Conflict;
use super::inspector::Visit;
use super::order::Accessor;
use super::page::Signal;
use super::record::{Record, Role};
use crate::engine::observer::{AccessKind, Memory};

/// Bounds the memory of a launch. A lock that guards any further cell is taken to order for real.
const MOST_GUARDED_CELLS: usize = 4096;

/// A place that threads have done nothing to but take it in turn, and give it back.
#[derive(Clone, Copy)]
pub(super) struct Lock {
    free_value: u64,
    is_held: bool,
}

/// Places are given by their [`Place::number`].
#[derive(Clone, Copy, Default)]
struct Stance {
    held: Held,
    /// What each of those held before it was taken.
    free_values: [u64; Held::MOST],
    poll: Option<Poll>,
}

/// An atomic read, which tells the thread something unless it goes on to take that place.
#[derive(Clone, Copy)]
struct Poll {
    place: u64,
    /// Whether the place is a lock, or the thread has tried to take it.
    is_of_a_lock: bool,
}

/// One block's dealings with locks.
pub(super) struct Locks {
    /// By thread.
    stances: FxHashMap<usize, Stance>,
    /// A thread that has held its lock across a barrier, and so holds it for the whole block.
    deputy: Option<usize>,
    has_taken: bool,
    /// Whether anything that the block has read, or written, may depend on the order of threads.
    is_informed: bool,
    /// Of global memory, over the whole launch.
    guarded_cells: Arc<AtomicUsize>,
}

impl Locks {
    pub fn new(guarded_cells: Arc<AtomicUsize>) -> Self {
        Self {
            stances: FxHashMap::default(),
            deputy: None,
            has_taken: false,
            is_informed: false,
            guarded_cells,
        }
    }

    /// At the start of a block, and after a `grid_sync`, which settles all that came before.
    pub fn start_afresh(&mut self) {
        self.stances.clear();
        (self.deputy, self.has_taken, self.is_informed) = (None, false, false);
    }

    /// Whether [`Self::visit`] must see every access, and not only those to guarded cells.
    #[inline(always)]
    pub fn are_in_play(&self) -> bool {
        (self.has_taken && !self.is_informed) || !self.stances.is_empty()
    }

    pub fn open_barrier(&mut self) {
        let mut stances = self.stances.iter();
        match (stances.next(), stances.next()) {
            (None, _) => {}
            (Some((&thread, stance)), None) if stance.poll.is_none() => self.deputy = Some(thread),
            _ => {
                self.stances.clear();
                (self.deputy, self.is_informed) = (None, true);
            }
        }
    }

    /// These threads may pass on a lock, or what they have seen.
    pub fn sync_warp(&mut self, threads: Range<usize>) {
        if !self.stances.is_empty() {
            for thread in threads {
                if self.deputy != Some(thread) && self.stances.contains_key(&thread) {
                    self.inform(thread);
                }
            }
        }
    }

    /// If the thread holds a lock, giving it back now ends it as a [`Lock`].
    fn inform(&mut self, thread: usize) {
        self.stances.remove(&thread);
        self.deputy.take_if(|deputy| *deputy == thread);
        self.is_informed = true;
    }

    /// An atomic, before it has added to the `signal` at its place.
    pub fn atomic(&mut self, visit: Visit<'_>, place: Place, signal: &mut Signal) {
        let (by, effect, place) = (&visit.access.by, visit.effect, place.number());
        if let Some(deputy) = self.deputy.filter(|&deputy| deputy != by.thread) {
            self.inform(deputy);
        }
        let mut stance = self.stances.remove(&by.thread).unwrap_or_default();
        if stance.poll.take().is_some_and(|poll| poll.place != place) {
            self.inform(by.thread);
            stance = Stance::default();
        }
        let kind = visit.access.kind;
        let reads = matches!(kind, AccessKind::AtomicLoad | AccessKind::AtomicUpdate);
        let swaps = reads && matches!(by.spot.name, "atomicCAS" | "atomicExch");
        let was_free = match signal.lock {
            Some(lock) => !lock.is_held && lock.free_value == effect.found,
            None => signal.is_blank(),
        };
        if let Some(slot) = stance.held.slot_of(place) {
            if effect.changed {
                stance.held.0[slot] = Held::FREE;
                let is_intact = signal.lock.is_some() || signal.published.is_empty();
                signal.lock = is_intact.then_some(Lock {
                    free_value: stance.free_values[slot],
                    is_held: false,
                });
            }
        } else if reads && !effect.changed {
            let is_of_a_lock = swaps || signal.lock.is_some();
            stance.poll = Some(Poll {
                place,
                is_of_a_lock,
            });
        } else if swaps
            && was_free
            && let Some(slot) = stance.held.slot_of(Held::FREE)
        {
            (stance.held.0[slot], stance.free_values[slot]) = (place, effect.found);
            signal.lock = Some(Lock {
                free_value: effect.found,
                is_held: true,
            });
            self.has_taken = true;
        } else {
            signal.lock.take_if(|_| effect.changed);
            if reads || stance.held.any() {
                return self.inform(by.thread);
            }
        }
        if stance.held.any() || (stance.poll.is_some() && !self.is_informed) {
            self.stances.insert(by.thread, stance);
        } else {
            self.deputy = None;
        }
    }

    /// An access to a cell that has these `latest` records. Returns a race that a lock may hide.
    pub fn visit(
        &mut self,
        me: &Accessor<'_>,
        visit: Visit<'_>,
        latest: &[Record],
        cells: &mut BTreeMap<usize, Guarded>,
    ) -> Option<Conflict> {
        let (record, offset, kind) = (me.record, me.cell.offset, visit.access.kind);
        let thread = usize::from(record.thread);
        let is_about_a_lock = || self.stances.contains_key(&thread) || self.deputy.is_some();
        if record.role.is_atomic() && is_about_a_lock() {
            return None;
        }
        let is_new = matches!(me.cell.memory, Memory::Global(_)) && !cells.contains_key(&offset);
        let held = self.locks_around(thread, is_new);
        let mut unkept = None;
        let cell = match cells.entry(offset) {
            Entry::Vacant(_) if !held.any() => unkept.insert(Guarded::after(latest)),
            entry => entry.or_insert_with(|| Guarded::after(latest)),
        };
        // The write of a `+=` stands for its read, which tells the thread nothing.
        if kind == AccessKind::LoadToUpdate {
            return None;
        }
        let race = (!self.is_informed)
            .then(|| cell.race(me, held, visit.effect.changed))
            .flatten()
            // A shuffle could have passed on what another thread has seen.
            .filter(|_| {
                self.stances
                    .values()
                    .all(|it| it.poll.is_none_or(|poll| poll.is_of_a_lock))
            });
        if kind == AccessKind::Load {
            self.is_informed |= cell.was_written_under_a_lock(me)
                || (latest.iter()).any(|it| it.role.writes() && !me.follows_by_meetings(it));
            cell.consulted |= held.any();
        }
        self.is_informed |=
            cell.consulted && matches!(record.role, Role::Write | Role::AtomicWrite);
        cell.keep(Kept { record, held });
        race
    }

    /// The locks under which the thread makes an access.
    fn locks_around(&mut self, thread: usize, at_new_cell: bool) -> Held {
        let holder = self.deputy.unwrap_or(thread);
        let has_room =
            || !at_new_cell || self.guarded_cells.fetch_add(1, Relaxed) < MOST_GUARDED_CELLS;
        match self.stances.get(&holder) {
            Some(stance) if stance.poll.is_none() && has_room() => return stance.held,
            Some(_) => self.inform(holder),
            None => {}
        }
        Held::default()
    }
}
