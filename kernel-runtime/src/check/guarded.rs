//! What [`locks`](super::locks) remembers of a cell that has been reached under a lock.

use super::history::Conflict;
use super::order::{Accessor, Relation};
use super::record::{Record, Role};
use crate::diagnostic::FindingKind;

#[derive(Clone)]
pub(super) struct Guarded {
    /// The latest reads and writes, under a lock and not, by two threads each.
    accesses: Vec<Kept>,
    /// Whether a holder has looked at it, so that a write can steer other holders.
    pub consulted: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Kept {
    pub record: Record,
    /// The number of the place of the lock that it was made under.
    pub lock: Option<u64>,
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
        let outside = |&record| Kept { record, lock: None };
        Self {
            accesses: records.iter().map(outside).collect(),
            consulted: false,
        }
    }

    pub fn was_written_under_a_lock(&self, me: &Accessor<'_>) -> bool {
        (self.accesses.iter())
            .any(|it| it.lock.is_some() && it.record.role.writes() && !me.is_settled(&it.record))
    }

    /// The gravest race with an access under `lock`, if locks order nothing else.
    pub fn race(&self, me: &Accessor<'_>, lock: Option<u64>, changed: bool) -> Option<Conflict> {
        let mine = me.record.role;
        let conflict = |other: &Kept| {
            let (with, theirs) = (other.record, other.record.role);
            let locking = match (other.lock, lock) {
                (Some(one), Some(other)) if one == other => return None,
                (Some(_), Some(_)) => Locking::Different,
                (Some(_), None) => Locking::EarlierOnly,
                (None, Some(_)) => Locking::LaterOnly,
                (None, None) => Locking::Neither,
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
        let class = |it: &Kept| (it.lock.is_some(), it.record.role.usage());
        let distance = |it: &Kept| {
            let (theirs, ours) = (it.record, new.record);
            (theirs.block != ours.block, theirs.thread != ours.thread)
        };
        let peers = self.accesses.iter().filter(|it| class(it) == class(&new));
        let other =
            (peers.copied().max_by_key(distance)).filter(|it| distance(it) > (false, false));
        self.accesses.retain(|it| class(it) != class(&new));
        self.accesses.extend(other.into_iter().chain([new]));
    }
}
