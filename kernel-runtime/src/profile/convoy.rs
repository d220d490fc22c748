//! The common case: lanes that do exactly what the first one did.
//!
//! The first lane lays down a route, and the others only compare and leave their addresses. A lane
//! that does anything else *strays*, and is for the [`Regrouper`](super::regroup::Regrouper).

use std::cell::Cell;

use super::address::HostAddresses;
use super::step::{Op, Room, Step};
use crate::card::WARP_SIZE;
use crate::engine::journal::Entry;

/// Routes take at most one part in this many of a block's room.
const SHARE_OF_ROOM: usize = 8;

/// The row that takes the addresses of what is no access, which spares a test.
const SPARE_ROW: usize = 0;

pub(super) struct Convoy {
    route: Vec<Leg>,
    addresses: Vec<HostAddresses>,
    /// How many legs each lane has gone.
    progress: [u32; WARP_SIZE],
    strays: u32,
}

struct Leg {
    op: Op,
    row: usize,
}

impl Convoy {
    pub(super) fn new() -> Self {
        Self {
            route: Vec::new(),
            addresses: vec![[0; WARP_SIZE]],
            progress: [0; WARP_SIZE],
            strays: 0,
        }
    }

    #[inline(always)]
    pub(super) fn has_strayed(&self, lane: usize) -> bool {
        self.strays >> lane & 1 == 1
    }

    /// Takes as many of a thread's entries as are on the route, and says how many.
    #[inline(always)]
    pub(super) fn follow(&mut self, thread: usize, entries: &[Cell<Entry>]) -> usize {
        let lane = thread % WARP_SIZE;
        let (ahead, addresses) = (
            &self.route[self.progress[lane] as usize..],
            self.addresses.as_mut_slice(),
        );
        let (mut taken, most) = (0, ahead.len().min(entries.len()));
        while taken < most {
            let (
                Entry {
                    spot,
                    deed,
                    address,
                    thread: by,
                },
                leg,
            ) = (entries[taken].get(), &ahead[taken]);
            if by != thread || leg.op != (Op { spot, deed }) {
                break;
            }
            addresses[leg.row][lane] = address;
            taken += 1;
        }
        self.progress[lane] += taken as u32;
        taken
    }

    /// Makes the route longer, if the lane is at its end and there is room.
    #[inline]
    pub(super) fn extend(&mut self, lane: usize, op: Op, address: usize, room: &mut Room) -> bool {
        if (self.progress[lane] as usize) < self.route.len()
            || room.held >= room.limit / SHARE_OF_ROOM
        {
            return false;
        }
        let mut row = SPARE_ROW;
        if op.deed.is_access() {
            row = self.addresses.len();
            self.addresses.push([address; WARP_SIZE]);
        }
        self.route.push(Leg { op, row });
        self.progress[lane] += 1;
        room.held += 1;
        true
    }

    /// The lanes that have started and not strayed.
    pub(super) fn followers(&self) -> u32 {
        !self.gone(0) & !self.strays
    }

    /// Whether every lane that did anything went the whole way.
    pub(super) fn is_intact(&self) -> bool {
        self.strays == 0 && self.gone(0) | self.gone(self.route.len() as u32) == u32::MAX
    }

    /// The followers that are as far along as this one.
    pub(super) fn abreast_of(&self, lane: usize) -> u32 {
        self.gone(self.progress[lane]) & !self.strays
    }

    fn gone(&self, legs: u32) -> u32 {
        let mut lanes = 0;
        for lane in 0..WARP_SIZE {
            lanes |= u32::from(self.progress[lane] == legs) << lane;
        }
        lanes
    }

    /// Gives up lanes that are abreast, with the steps that they have taken.
    pub(super) fn release(&mut self, lanes: u32) -> impl Iterator<Item = Step<'_>> {
        self.strays |= lanes;
        let (legs, addresses) = (
            self.progress[lanes.trailing_zeros() as usize],
            &self.addresses,
        );
        self.route[..legs as usize]
            .iter()
            .map(move |&Leg { op, row }| Step {
                op,
                lanes,
                diverged: false,
                addresses: (row != SPARE_ROW).then(|| &addresses[row]),
            })
    }

    /// Starts afresh, with memory for at most `keep` steps.
    pub(super) fn clear(&mut self, room: &mut Room, keep: usize) {
        room.held -= self.route.len();
        self.route.clear();
        self.route.shrink_to(keep);
        self.addresses.truncate(SPARE_ROW + 1);
        self.addresses.shrink_to(keep);
        (self.progress, self.strays) = ([0; WARP_SIZE], 0);
    }
}
