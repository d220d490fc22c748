//! What one warp has done since its lanes were last together.

use std::cell::Cell;

use super::convoy::Convoy;
use super::regroup::{Party, Regrouper};
use super::step::{Op, Room, Step};
use super::tally::Tallies;
use crate::card::WARP_SIZE;
use crate::engine::Resident;
use crate::engine::journal::{Act, Entry};
use crate::engine::warp::lanes;

/// What the warps of a block share.
#[derive(Default)]
pub(super) struct Ledger {
    pub(super) room: Room,
    pub(super) tallies: Tallies,
}

pub(super) struct WarpLog {
    convoy: Convoy,
    regrouper: Regrouper,
    /// Where each lane that has left the convoy is.
    strays: [Party; WARP_SIZE],
}

/// Whether it is something that one lane does on its way, and no meeting or end.
#[inline(always)]
pub(super) fn is_step(act: Act) -> bool {
    matches!(
        act,
        Act::Load
            | Act::Store
            | Act::Update
            | Act::Branch
            | Act::EnterLoop
            | Act::Turn
            | Act::LeaveLoop
            | Act::LendSlice
    )
}

impl WarpLog {
    pub(super) fn new() -> Self {
        Self {
            convoy: Convoy::new(),
            regrouper: Regrouper::new(),
            strays: [Party::of(0); WARP_SIZE],
        }
    }

    /// Takes the first entry, which is a step of `thread`, and maybe more. Returns how many.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        thread: usize,
        entries: &[Cell<Entry>],
        block: &Resident<'_>,
        ledger: &mut Ledger,
    ) -> usize {
        if !self.convoy.has_strayed(thread % WARP_SIZE) {
            let taken = self.convoy.follow(thread, entries);
            if taken > 0 {
                return taken;
            }
        }
        self.take_off_route(thread, entries, block, ledger)
    }

    #[inline(never)]
    fn take_off_route(
        &mut self,
        thread: usize,
        entries: &[Cell<Entry>],
        block: &Resident<'_>,
        ledger: &mut Ledger,
    ) -> usize {
        let lane = thread % WARP_SIZE;
        if !self.convoy.has_strayed(lane) {
            let Entry {
                spot,
                deed,
                address,
                ..
            } = entries[0].get();
            if self
                .convoy
                .extend(lane, Op { spot, deed }, address, &mut ledger.room)
            {
                return 1;
            }
            self.strays[lane] = self.regroup(1 << lane, block, ledger);
        }
        let (mut party, mut taken) = (self.strays[lane], 0);
        while taken < entries.len() {
            let Entry {
                spot,
                deed,
                address,
                thread: by,
            } = entries[taken].get();
            if by != thread || !is_step(deed.act()) {
                break;
            }
            let op = Op { spot, deed };
            if !self
                .regrouper
                .record(&mut party, op, &mut ledger.room, |addresses| {
                    addresses[lane] = address
                })
            {
                ledger.tallies.count_ungrouped(op, address, block);
            }
            taken += 1;
        }
        self.strays[lane] = party;
        taken
    }

    /// Moves lanes that are abreast from the convoy to the regrouper.
    fn regroup(&mut self, abreast: u32, block: &Resident<'_>, ledger: &mut Ledger) -> Party {
        let mut party = Party::of(abreast);
        for Step { op, addresses, .. } in self.convoy.release(abreast) {
            let address = |lane: usize| addresses.map_or(0, |addresses| addresses[lane]);
            let copy = |into: &mut [usize; WARP_SIZE]| {
                lanes(abreast).for_each(|lane| into[lane] = address(lane))
            };
            if !self
                .regrouper
                .record(&mut party, op, &mut ledger.room, copy)
            {
                lanes(abreast)
                    .for_each(|lane| ledger.tallies.count_ungrouped(op, address(lane), block));
            }
        }
        party
    }

    /// Counts everything, and starts afresh with memory for at most `keep` steps.
    pub(super) fn settle(
        &mut self,
        warp: usize,
        block: &Resident<'_>,
        ledger: &mut Ledger,
        keep: usize,
    ) {
        if self.convoy.is_intact() {
            for step in self.convoy.release(self.convoy.followers()) {
                ledger.tallies.count(&step, block, warp);
            }
        } else {
            while let Some(lane) = lanes(self.convoy.followers()).next() {
                self.regroup(self.convoy.abreast_of(lane), block, ledger);
            }
            for step in self.regrouper.steps() {
                ledger.tallies.count(&step, block, warp);
            }
            self.regrouper.clear(&mut ledger.room, keep);
        }
        self.convoy.clear(&mut ledger.room, keep);
    }
}
