//! Regroups what a warp's lanes do one after another into the steps that they would take together.
//!
//! Two lanes share a step if they run the same instruction, through the same calls, on the same
//! turn of every loop around it, and have run it equally often in that turn. Loops and their turns
//! are steps too, so a turn's number is all that a step needs to know of its surroundings.
//!
//! The first lane to take a step creates it. Each step remembers which came after it, so the other
//! lanes mostly follow that link and look nothing up.

use rustc_hash::FxHashMap;

use super::instruction::{Instruction, Operation};
use super::request::Addresses;
use crate::card::WARP_SIZE;
use crate::diagnostic::{Location, Source, Spot};
use crate::engine::Arrival;

type StepId = u32;

/// The step that every lane has taken and that holds all the others. As a link it means none.
const ROOT: StepId = 0;

static NOWHERE: Spot = Spot {
    location: Location {
        source: &Source {
            file: "",
            function: "",
            first_line: 0,
            text: "",
        },
        line: 0,
        column: 0,
        width: 0,
    },
    name: "",
};

/// What the lanes of a step have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    instruction: Instruction,
    calls: u32,
    /// The innermost turn, or the loop itself before its first turn. For a turn, its loop.
    within: StepId,
}

struct Step {
    key: Key,
    lanes: u32,
    /// Where the last lane went from here.
    next: StepId,
    /// The steps of one key form a chain.
    earlier: StepId,
    later: StepId,
    /// In the first of a chain, where the last search of it ended.
    bookmark: StepId,
    /// The row of a transfer's addresses, or the way that a branch's first lane went.
    detail: u32,
    diverged: bool,
}

/// A step that no more lanes will join.
pub(super) struct Finished<'a> {
    pub(super) instruction: Instruction,
    pub(super) lanes: u32,
    pub(super) diverged: bool,
    pub(super) addresses: Option<&'a Addresses>,
}

#[derive(Clone, Copy, Default)]
struct Lane {
    last: StepId,
    within: StepId,
    /// How many of the loops that it is in there was no room for.
    unrecorded_loops: u32,
}

/// How many steps the warps of one block hold, and may hold.
#[derive(Default)]
pub(super) struct Room {
    pub(super) held: usize,
    /// Past this no chain grows. As much again is left for first steps, so that what comes after
    /// a long loop is still seen.
    pub(super) limit: usize,
}

/// One warp's steps since its lanes were last together. Each method that records something returns
/// false if there was no room for it.
pub(super) struct Regrouper {
    steps: Vec<Step>,
    addresses: Vec<Addresses>,
    chains: FxHashMap<Key, StepId>,
    lanes: [Lane; WARP_SIZE],
    /// Room that another warp frees is not taken up, or steps would lack the lanes turned away.
    most_held: usize,
}

impl Regrouper {
    pub(super) fn new() -> Self {
        let instruction = Instruction {
            spot: &NOWHERE,
            operation: Operation::Barrier,
        };
        let key = Key {
            instruction,
            calls: 0,
            within: ROOT,
        };
        Self {
            steps: vec![Step {
                lanes: u32::MAX,
                ..Step::new(key, ROOT)
            }],
            addresses: Vec::new(),
            chains: FxHashMap::default(),
            lanes: [Lane::default(); WARP_SIZE],
            most_held: 0,
        }
    }

    #[inline(always)]
    pub(super) fn transfer(
        &mut self,
        by: &Arrival,
        operation: Operation,
        address: u64,
        room: &mut Room,
    ) -> bool {
        let lane = by.thread % WARP_SIZE;
        let Some(id) = self.step_of(by, operation, room) else {
            return false;
        };
        let step = &mut self.steps[id as usize];
        step.lanes |= 1 << lane;
        self.addresses[step.detail as usize][lane] = address;
        true
    }

    #[inline(always)]
    pub(super) fn branch(&mut self, by: &Arrival, way: u32, room: &mut Room) -> bool {
        let Some(id) = self.step_of(by, Operation::Branch, room) else {
            return false;
        };
        let step = &mut self.steps[id as usize];
        if step.lanes == 0 {
            step.detail = way;
        }
        step.diverged |= step.detail != way;
        step.lanes |= 1 << (by.thread % WARP_SIZE);
        true
    }

    #[inline]
    pub(super) fn enter_loop(&mut self, by: &Arrival, room: &mut Room) {
        let lane = by.thread % WARP_SIZE;
        match self.step_of(by, Operation::EnterLoop, room) {
            Some(id) => self.go_into(id, lane),
            None => self.lanes[lane].unrecorded_loops += 1,
        }
    }

    #[inline(always)]
    pub(super) fn turn(&mut self, by: &Arrival, room: &mut Room) -> bool {
        let lane = by.thread % WARP_SIZE;
        let Lane {
            within,
            unrecorded_loops: 0,
            ..
        } = self.lanes[lane]
        else {
            return false;
        };
        let current = &self.steps[within as usize];
        let id = match (current.key.instruction.operation, current.later) {
            (Operation::Turn, ROOT) => self.create(current.key, within, room),
            (Operation::Turn, later) => Some(later),
            _ => self.step_of(by, Operation::Turn, room),
        };
        match id {
            Some(id) => self.go_into(id, lane),
            None => {
                self.leave_loop(by.thread);
                self.lanes[lane].unrecorded_loops = 1;
            }
        }
        id.is_some()
    }

    #[inline]
    pub(super) fn leave_loop(&mut self, thread: usize) {
        let lane = &mut self.lanes[thread % WARP_SIZE];
        if lane.unrecorded_loops > 0 {
            lane.unrecorded_loops -= 1;
            return;
        }
        let mut key = &self.steps[lane.within as usize].key;
        if key.instruction.operation == Operation::Turn {
            key = &self.steps[key.within as usize].key;
        }
        lane.within = key.within;
    }

    #[inline(always)]
    fn go_into(&mut self, id: StepId, lane: usize) {
        self.steps[id as usize].lanes |= 1 << lane;
        (self.lanes[lane].within, self.lanes[lane].last) = (id, id);
    }

    /// The step that the lane is to join.
    #[inline(always)]
    fn step_of(&mut self, by: &Arrival, operation: Operation, room: &mut Room) -> Option<StepId> {
        let (lane, bit) = (by.thread % WARP_SIZE, 1 << (by.thread % WARP_SIZE));
        let Lane {
            last,
            within,
            unrecorded_loops: 0,
        } = self.lanes[lane]
        else {
            return None;
        };
        let instruction = Instruction {
            spot: by.spot,
            operation,
        };
        let key = Key {
            instruction,
            calls: by.trail.calls(),
            within,
        };

        let steps = self.steps.as_slice();
        let mut id = steps[last as usize].next;
        let guess = &steps[id as usize];
        if guess.key != key
            || guess.lanes & bit != 0
            || steps[guess.earlier as usize].lanes & bit == 0
        {
            id = self.search(key, bit, room)?;
            self.steps[last as usize].next = id;
        }
        self.lanes[lane].last = id;
        Some(id)
    }

    /// The first step of this key that the lane has not taken.
    #[inline(never)]
    fn search(&mut self, key: Key, lane_bit: u32, room: &mut Room) -> Option<StepId> {
        let Some(&first) = self.chains.get(&key) else {
            let first = self.create(key, ROOT, room)?;
            self.steps[first as usize].bookmark = first;
            self.chains.insert(key, first);
            return Some(first);
        };
        let is_taken = |id: StepId| id != ROOT && self.steps[id as usize].lanes & lane_bit != 0;
        if !is_taken(first) {
            return Some(first);
        }
        let bookmark = self.steps[first as usize].bookmark;
        let mut taken = if is_taken(bookmark) { bookmark } else { first };
        while is_taken(self.steps[taken as usize].later) {
            taken = self.steps[taken as usize].later;
        }
        self.steps[first as usize].bookmark = taken;
        match self.steps[taken as usize].later {
            ROOT => self.create(key, taken, room),
            later => Some(later),
        }
    }

    #[inline(never)]
    fn create(&mut self, key: Key, earlier: StepId, room: &mut Room) -> Option<StepId> {
        self.most_held = self.most_held.max(room.held);
        if self.most_held >= room.limit * if earlier == ROOT { 2 } else { 1 } {
            return None;
        }
        room.held += 1;
        let (id, mut step) = (self.steps.len() as StepId, Step::new(key, earlier));
        if let Operation::Transfer(_) = key.instruction.operation {
            step.detail = self.addresses.len() as u32;
            self.addresses.push([0; WARP_SIZE]);
        }
        if earlier != ROOT {
            self.steps[earlier as usize].later = id;
        }
        self.steps.push(step);
        Some(id)
    }

    /// The steps so far, once the lanes are together again.
    pub(super) fn finished(&self) -> impl Iterator<Item = Finished<'_>> {
        self.steps[1..].iter().map(|step| {
            let instruction = step.key.instruction;
            let before = if step.earlier == ROOT {
                step.key.within
            } else {
                step.earlier
            };
            let lanes_dropped_out =
                || before != ROOT && self.steps[before as usize].lanes != step.lanes;
            Finished {
                instruction,
                lanes: step.lanes,
                diverged: step.diverged || instruction.hides_a_branch() && lanes_dropped_out(),
                addresses: matches!(instruction.operation, Operation::Transfer(_))
                    .then(|| &self.addresses[step.detail as usize]),
            }
        })
    }

    /// Starts afresh, with memory for at most `keep` steps. Loops that the lanes are still in are
    /// forgotten, which does no harm, since all are on the same turn.
    pub(super) fn clear(&mut self, room: &mut Room, keep: usize) {
        room.held -= self.steps.len() - 1;
        self.steps.truncate(1);
        self.steps[ROOT as usize].next = ROOT;
        self.steps.shrink_to(keep);
        self.addresses.clear();
        self.addresses.shrink_to(keep);
        // Emptying a map takes as long as it is large.
        let chains = self.chains.len();
        self.chains.clear();
        self.chains.shrink_to(keep.min(chains.max(64) * 4));
        self.lanes = [Lane::default(); WARP_SIZE];
        self.most_held = 0;
    }
}

impl Step {
    fn new(key: Key, earlier: StepId) -> Self {
        Self {
            key,
            lanes: 0,
            next: ROOT,
            earlier,
            later: ROOT,
            bookmark: ROOT,
            detail: 0,
            diverged: false,
        }
    }
}
