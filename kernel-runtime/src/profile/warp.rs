//! What one warp has done since its lanes were last together.

use std::rc::Rc;

use super::address::for_each_lane;
use super::regroup::{Party, Regrouper};
use super::step::{Room, Step};
use super::tally::Tallies;
use crate::card::WARP_SIZE;
use crate::engine::Resident;
use crate::engine::journal::{Convoy, HostAddresses, MOST_OPS, Op, Route, Stage};
use crate::engine::warp::lanes;

/// Stages that wait to be read take at most one part in this many of a block's room.
const SHARE_OF_ROOM: usize = 8;

/// A stage that is kept for its memory counts as this many steps.
const STEPS_OF_A_SPARE_STAGE: usize = 256;

/// What the warps of a block share.
#[derive(Default)]
pub(super) struct Ledger {
    pub(super) room: Room,
    pub(super) tallies: Tallies,
}

pub(super) struct WarpLog {
    /// Each lane's first route is in the first, and so on. Those past `used` are spare.
    stages: Vec<HeldStage>,
    used: usize,
    /// How many routes each lane has passed.
    passed: [usize; WARP_SIZE],
    regrouper: Regrouper,
    /// Where each lane is, once there has been no room to hold its routes back.
    strays: Option<[Party; WARP_SIZE]>,
    /// Kept for its memory.
    walkers: Vec<Walker>,
}

#[derive(Default)]
struct HeldStage {
    convoys: Vec<Convoy>,
    addresses: Vec<HostAddresses>,
    /// Of its longest route.
    steps: usize,
}

/// Lanes that have done the same so far, and how far they are.
#[derive(Clone, Copy)]
struct Walker {
    party: Party,
    stage: usize,
    ops: usize,
    accesses: usize,
}

/// Counts a stage whose lanes have all done the same, as is the rule.
pub(super) fn count_abreast(
    stage: Stage<'_>,
    warp: usize,
    block: &Resident<'_>,
    tallies: &mut Tallies,
) {
    let mut rows = stage.addresses.iter();
    for Convoy { lanes, route } in stage.convoys {
        for &op in &route.ops {
            let step = Step {
                op,
                lanes: *lanes,
                diverged: false,
                addresses: op.deed.is_access().then(|| rows.next()).flatten(),
            };
            tallies.count(&step, block, warp);
        }
    }
}

impl HeldStage {
    fn view(&self) -> Stage<'_> {
        Stage {
            convoys: &self.convoys,
            addresses: &self.addresses,
        }
    }
}

impl WarpLog {
    pub(super) fn new() -> Self {
        Self {
            stages: Vec::new(),
            used: 0,
            passed: [0; WARP_SIZE],
            regrouper: Regrouper::new(),
            strays: None,
            walkers: Vec::new(),
        }
    }

    /// Holds a lane's route until the others have gone theirs, if there is room.
    pub(super) fn pass(
        &mut self,
        lane: usize,
        route: &Rc<Route>,
        addresses: &[HostAddresses],
        block: &Resident<'_>,
        ledger: &mut Ledger,
    ) {
        let (number, room) = (self.passed[lane], &mut ledger.room);
        if self.strays.is_some() || (number == self.used && room.held >= room.limit / SHARE_OF_ROOM)
        {
            let (lanes, route) = (1 << lane, Rc::clone(route));
            let convoys = &[Convoy { lanes, route }];
            return self.regroup(Stage { convoys, addresses }, block, ledger);
        }
        if number == self.stages.len() {
            self.stages.push(HeldStage::default());
        }
        self.passed[lane] += 1;
        self.used = self.used.max(number + 1);
        let stage = &mut self.stages[number];
        match stage
            .convoys
            .iter_mut()
            .find(|it| Rc::ptr_eq(&it.route, route))
        {
            Some(convoy) => convoy.lanes |= 1 << lane,
            None => {
                let (lanes, route) = (1 << lane, Rc::clone(route));
                room.held += route.ops.len().saturating_sub(stage.steps);
                stage.steps = stage.steps.max(route.ops.len());
                if stage.addresses.len() < route.accesses {
                    stage.addresses.resize(route.accesses, [0; WARP_SIZE]);
                }
                stage.convoys.push(Convoy { lanes, route });
            }
        }
        for (ours, theirs) in stage.addresses.iter_mut().zip(&addresses[..route.accesses]) {
            ours[lane] = theirs[lane];
        }
    }

    /// Counts everything, and starts afresh with memory for at most `keep` steps.
    pub(super) fn settle(
        &mut self,
        warp: usize,
        last: Stage<'_>,
        block: &Resident<'_>,
        ledger: &mut Ledger,
        keep: usize,
    ) {
        let stages = || (self.stages[..self.used].iter().map(HeldStage::view)).chain([last]);
        let convoys = || stages().flat_map(|stage| stage.convoys);
        let first = convoys().next().map(|it| it.lanes);
        if self.strays.is_none() && convoys().all(|it| Some(it.lanes) == first) {
            stages().for_each(|stage| count_abreast(stage, warp, block, &mut ledger.tallies));
            self.release_stages(&mut ledger.room);
        } else {
            self.regroup(last, block, ledger);
            for step in self.regrouper.steps() {
                ledger.tallies.count(&step, block, warp);
            }
            self.regrouper.clear(&mut ledger.room, keep);
            self.strays = None;
        }
        self.stages.truncate(keep / STEPS_OF_A_SPARE_STAGE);
    }

    fn release_stages(&mut self, room: &mut Room) {
        for stage in &mut self.stages[..self.used] {
            room.held -= std::mem::take(&mut stage.steps);
            stage.convoys.clear();
        }
        (self.used, self.passed) = (0, [0; WARP_SIZE]);
    }

    /// Takes the held stages and a `last` one through the regrouper. Lanes go together as far as
    /// their routes agree.
    fn regroup(&mut self, last: Stage<'_>, block: &Resident<'_>, ledger: &mut Ledger) {
        let start = |party| Walker {
            party,
            stage: 0,
            ops: 0,
            accesses: 0,
        };
        let mut walkers = std::mem::take(&mut self.walkers);
        match &self.strays {
            None => walkers.push(start(Party::of(u32::MAX))),
            Some(strays) => {
                let moving = last.convoys.iter().flat_map(|it| lanes(it.lanes));
                walkers.extend(moving.map(|lane| start(strays[lane])));
            }
        }
        let strays = self.strays.get_or_insert([Party::of(0); WARP_SIZE]);
        while let Some(mut walker) = walkers.pop() {
            let held = self.stages[..self.used].get(walker.stage);
            let stage = held.map_or(last, HeldStage::view);
            let goes_on = |it: &&Convoy| {
                it.lanes & walker.party.lanes != 0 && it.route.ops.len() > walker.ops
            };
            let Some(lead) = stage
                .convoys
                .iter()
                .filter(goes_on)
                .max_by_key(|it| it.route.ops.len())
            else {
                match held {
                    Some(_) => walkers.push(Walker {
                        stage: walker.stage + 1,
                        ..start(walker.party)
                    }),
                    None => lanes(walker.party.lanes)
                        .for_each(|lane| strays[lane] = walker.party.only(1 << lane)),
                }
                continue;
            };
            let (ahead, leaving) = (&lead.route.ops[walker.ops..], walker.forks(stage, lead));
            for (&op, leaving) in ahead.iter().zip(leaving) {
                if leaving != 0 {
                    walkers.push(Walker {
                        party: walker.party.only(leaving),
                        ..walker
                    });
                    walker.party.lanes &= !leaving;
                }
                walker.take(op, stage, &mut self.regrouper, block, ledger);
            }
            walkers.push(walker);
        }
        self.walkers = walkers;
        self.release_stages(&mut ledger.room);
    }
}

impl Walker {
    /// For each op that `lead` has ahead, the walker's lanes that part from it there.
    fn forks(&self, stage: Stage<'_>, lead: &Convoy) -> [u32; MOST_OPS] {
        let (mut forks, ahead) = ([0; MOST_OPS], &lead.route.ops[self.ops..]);
        let mut others = self.party.lanes & !lead.lanes;
        for convoy in stage.convoys {
            let lanes = convoy.lanes & others;
            if lanes != 0 {
                let pairs = ahead.iter().zip(&convoy.route.ops[self.ops..]);
                let common = pairs.take_while(|(one, other)| one == other).count();
                // One route may have been made twice, if the tree was begun anew in between.
                if common < ahead.len() {
                    forks[common] |= lanes;
                }
                others &= !lanes;
            }
        }
        forks[0] |= others;
        forks
    }

    #[inline(always)]
    fn take(
        &mut self,
        op: Op,
        stage: Stage<'_>,
        regrouper: &mut Regrouper,
        block: &Resident<'_>,
        ledger: &mut Ledger,
    ) {
        let (ours, row) = (self.party.lanes, self.accesses);
        let address = |lane: usize| stage.addresses.get(row).map_or(0, |row| row[lane]);
        let copy = |into: &mut HostAddresses| {
            let from = &stage.addresses[row];
            for_each_lane(ours, |lane| into[lane] = from[lane]);
        };
        if !regrouper.record(&mut self.party, op, &mut ledger.room, copy) {
            lanes(ours).for_each(|lane| ledger.tallies.count_ungrouped(op, address(lane), block));
        }
        self.ops += 1;
        self.accesses += usize::from(op.deed.is_access());
    }
}
