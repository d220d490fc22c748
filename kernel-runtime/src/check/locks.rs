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
use super::guarded::{Guarded, Kept};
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

#[derive(Clone, Copy)]
struct Stance {
    /// A [`Place::number`].
    place: u64,
    posture: Posture,
}

#[derive(Clone, Copy, PartialEq)]
enum Posture {
    /// It has read the place, which tells it something unless it goes on to take it.
    Looking,
    /// The same, where the place is a lock or the thread has tried to take it.
    Queueing,
    Holding {
        free_value: u64,
    },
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
            (Some((&thread, stance)), None) if stance.lock().is_some() => {
                self.deputy = Some(thread)
            }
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
        match self.stances.get(&by.thread).copied() {
            Some(stance) if stance.place != place => self.inform(by.thread),
            Some(Stance {
                posture: Posture::Holding { free_value },
                ..
            }) => {
                if effect.changed {
                    self.stances.remove(&by.thread);
                    self.deputy = None;
                    let is_intact = signal.lock.is_some() || signal.published.is_empty();
                    signal.lock = is_intact.then_some(Lock {
                        free_value,
                        is_held: false,
                    });
                }
                return;
            }
            _ => {}
        }
        let kind = visit.access.kind;
        let swaps =
            kind == AccessKind::AtomicUpdate && matches!(by.spot.name, "atomicCAS" | "atomicExch");
        let was_free = match signal.lock {
            Some(lock) => !lock.is_held && lock.free_value == effect.found,
            None => signal.is_blank(),
        };
        let posture = if !effect.changed {
            match kind {
                AccessKind::AtomicStore | AccessKind::AtomicReduce => return,
                _ if self.is_informed => return,
                _ if swaps || signal.lock.is_some() => Posture::Queueing,
                _ => Posture::Looking,
            }
        } else if swaps && was_free {
            let free_value = effect.found;
            signal.lock = Some(Lock {
                free_value,
                is_held: true,
            });
            self.has_taken = true;
            Posture::Holding { free_value }
        } else {
            signal.lock = None;
            if kind == AccessKind::AtomicUpdate {
                self.inform(by.thread);
            }
            return;
        };
        self.stances.insert(by.thread, Stance { place, posture });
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
        let lock = self.lock_around(thread, is_new);
        let mut unkept = None;
        let cell = match cells.entry(offset) {
            Entry::Vacant(_) if lock.is_none() => unkept.insert(Guarded::after(latest)),
            entry => entry.or_insert_with(|| Guarded::after(latest)),
        };
        // The write of a `+=` stands for its read, which tells the thread nothing.
        if kind == AccessKind::LoadToUpdate {
            return None;
        }
        let race = (!self.is_informed)
            .then(|| cell.race(me, lock, visit.effect.changed))
            .flatten()
            // A shuffle could have passed on what another thread has seen.
            .filter(|_| {
                self.stances
                    .values()
                    .all(|it| it.posture != Posture::Looking)
            });
        if kind == AccessKind::Load {
            self.is_informed |= cell.was_written_under_a_lock(me)
                || (latest.iter()).any(|it| it.role.writes() && !me.follows_by_meetings(it));
            cell.consulted |= lock.is_some();
        }
        self.is_informed |=
            cell.consulted && matches!(record.role, Role::Write | Role::AtomicWrite);
        cell.keep(Kept { record, lock });
        race
    }

    /// The lock under which the thread makes an access.
    fn lock_around(&mut self, thread: usize, at_new_cell: bool) -> Option<u64> {
        let holder = self.deputy.unwrap_or(thread);
        let has_room =
            || !at_new_cell || self.guarded_cells.fetch_add(1, Relaxed) < MOST_GUARDED_CELLS;
        let lock = self.stances.get(&holder)?.lock().filter(|_| has_room());
        if lock.is_none() {
            self.inform(holder);
        }
        lock
    }
}

impl Stance {
    fn lock(&self) -> Option<u64> {
        matches!(self.posture, Posture::Holding { .. }).then_some(self.place)
    }
}
