//! What [`locks`](super::locks) remembers of a cell that has been reached under a lock.

use super::history::Conflict;
use super::order::{Accessor, Relation};
use super::record::{Record, Role};
use crate::diagnostic::FindingKind;

/// Bounds the work of an access to a cell that is reached under ever new pairs of locks.
const MOST_KEPT: usize = 16;

#[derive(Clone)]
pub(super) struct Guarded {
    /// The latest reads and writes, under each set of locks and under none, by two threads each.
    accesses: Vec<Kept>,
    /// Whether a holder has looked at it, so that a write can steer other holders.
    pub consulted: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub record: Record,
    pub held: Held,
}

/// The locks that a thread holds, by the numbers of their places.
#[derive(Clone, Copy, Default)]
pub(super) struct Held(pub [u64; Self::MOST]);

impl Held {
    pub const MOST: usize = 2;
    /// In a slot that holds no lock.
    pub const FREE: u64 = 0;

    pub fn any(self) -> bool {
        self.0 != [Self::FREE; Self::MOST]
    }

    pub fn slot_of(self, place: u64) -> Option<usize> {
        self.0.iter().position(|&it| it == place)
    }

    fn meets(self, other: Self) -> bool {
        (self.0.iter()).any(|it| *it != Self::FREE && other.0.contains(it))
    }
}

/// How the two accesses of a race stand to locks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Locking {
    EarlierOnly,
    LaterOnly,
    Different,
    /// Both are outside, and a lock taken between them ordered them by chance.
    Neither,
}

impl Guarded {
    /// A cell that has so far been reached only outside locks.
    pub fn after(records: &[Record]) -> Self {
        let outside = |&record| Kept {
            record,
            held: Held::default(),
        };
        Self {
            accesses: records.iter().map(outside).collect(),
            consulted: false,
        }
    }

    pub fn was_written_under_a_lock(&self, me: &Accessor<'_>) -> bool {
        (self.accesses.iter())
            .any(|it| it.held.any() && it.record.role.writes() && !me.is_settled(&it.record))
    }

    /// The gravest race with an access under the `held` locks, if they order nothing else.
    pub fn race(&self, me: &Accessor<'_>, held: Held, changed: bool) -> Option<Conflict> {
        let mine = me.record.role;
        let conflict = |other: &Kept| {
            let (with, theirs) = (other.record, other.record.role);
            let locking = match (other.held.any(), held.any()) {
                _ if held.meets(other.held) => return None,
                (true, true) => Locking::Different,
                (true, false) => Locking::EarlierOnly,
                (false, true) => Locking::LaterOnly,
                (false, false) => Locking::Neither,
            };
            let races = mine.usage().conflicts_with(theirs.usage())
                && !me.follows_by_meetings(&with)
                && match me.relation(&with) {
                    Relation::Ordered => true,
                    Relation::Unacquired => false,
                    // The cell's history finds it too, but can't say that a lock is the fix.
                    Relation::Unordered => locking != Locking::Neither && me.order.means.spin_wait,
                };
            races.then_some(Conflict {
                kind: match (mine, theirs) {
                    (Role::Write, Role::Write | Role::EarlierWrite) if !changed => {
                        FindingKind::SameValueRace
                    }
                    _ => FindingKind::DataRace,
                },
                with,
                locking: Some(locking),
            })
        };
        let conflicts = self.accesses.iter().filter_map(conflict);
        conflicts.min_by_key(|it| it.kind.is_warning())
    }

    /// Of its own class it keeps one other, from as far away as can be.
    pub fn keep(&mut self, new: Kept) {
        let class = |it: &Kept| (it.held.0, it.record.role.usage());
        let distance = |it: &Kept| {
            let (theirs, ours) = (it.record, new.record);
            (theirs.block != ours.block, theirs.thread != ours.thread)
        };
        let peers = self.accesses.iter().filter(|it| class(it) == class(&new));
        let other =
            (peers.copied().max_by_key(distance)).filter(|it| distance(it) > (false, false));
        self.accesses.retain(|it| class(it) != class(&new));
        self.accesses.extend(other.into_iter().chain([new]));
        self.accesses
            .drain(..self.accesses.len().saturating_sub(MOST_KEPT));
    }
}
