//! How the profiler follows the threads engine, at far less cost than a
//! [`Watcher`](super::observer::Watcher)'s.
//!
//! Threads mostly do what others have done before them. So a thread only moves along a tree of the
//! [`routes`] seen so far, and leaves its addresses. The reader is called when a warp's lanes are
//! together again, or a thread's route has grown long.

mod deed;
mod routes;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use deed::{Act, Deed, NOWHERE, Op};
use routes::{MOST_ACCESSES, NodeId, Routes, START};
pub(crate) use routes::{MOST_OPS, Route};

use super::Resident;
use super::warp::WARP;
use crate::diagnostic::Spot;

/// An address on the host for each lane. That of a lane which takes no part means nothing.
pub(crate) type HostAddresses = [usize; WARP];

/// Lanes of a warp that have gone one route.
#[derive(Clone)]
pub(crate) struct Convoy {
    pub(crate) lanes: u32,
    pub(crate) route: Rc<Route>,
}

/// What lanes of a warp have done since they were last read.
#[derive(Clone, Copy)]
pub(crate) struct Stage<'a> {
    pub(crate) convoys: &'a [Convoy],
    /// Of each lane's first access, its second, and so on. They may be in local memory.
    pub(crate) addresses: &'a [HostAddresses],
}

/// Reads the journals of one launch.
pub(crate) trait Auditor: Sync {
    /// A reader for one block at a time. It stays on one worker, and is reused when its block ends.
    fn reader(&self) -> Box<dyn Reader>;
}

pub(crate) trait Reader {
    fn start(&mut self, block: &Resident<'_>);

    /// A thread has gone this `route`, with these addresses in its lane, and goes on.
    fn pass(
        &mut self,
        block: &Resident<'_>,
        thread: usize,
        route: &Rc<Route>,
        addresses: &[HostAddresses],
    );

    /// The lanes of a warp are together again, after this `last` stage.
    fn settle(&mut self, block: &Resident<'_>, warp: usize, last: Stage<'_>);

    fn open_barrier(&mut self, spot: &'static Spot);
}

/// What one block has done that has not been read yet.
pub(crate) struct Journal(RefCell<Pages>);

struct Pages {
    routes: Routes,
    warps: Box<[Warp]>,
    /// Kept for its memory.
    convoys: Vec<Convoy>,
    reader: Box<dyn Reader>,
}

#[derive(Clone)]
struct Warp {
    places: [NodeId; WARP],
    /// The lanes that have not ended, and those of them that are not at a barrier.
    live: usize,
    running: usize,
    addresses: [HostAddresses; MOST_ACCESSES],
}

impl Journal {
    pub(crate) fn new(auditor: &dyn Auditor, threads: usize) -> Box<Self> {
        let warp = Warp {
            places: [START; WARP],
            live: 0,
            running: 0,
            addresses: [[0; WARP]; MOST_ACCESSES],
        };
        Box::new(Self(RefCell::new(Pages {
            routes: Routes::new(),
            warps: vec![warp; threads.div_ceil(WARP)].into(),
            convoys: Vec::new(),
            reader: auditor.reader(),
        })))
    }

    /// Something that a thread does on its way. `address` is 0 unless it is an access.
    #[inline(always)]
    pub(crate) fn step(&self, block: &Resident<'_>, thread: usize, op: Op, address: usize) {
        if !self.0.borrow_mut().step_as_before(thread, op, address) {
            self.step_otherwise(block, thread, op, address);
        }
    }

    #[inline(never)]
    fn step_otherwise(&self, block: &Resident<'_>, thread: usize, op: Op, address: usize) {
        let pages = &mut *self.0.borrow_mut();
        if pages.routes.are_too_many() {
            (0..pages.warps.len() * WARP).for_each(|thread| pages.pass(block, thread));
            pages.routes = Routes::new();
        } else if pages.routes.is_full(pages.place(thread)) {
            pages.pass(block, thread);
        }
        pages.routes.expect(pages.place(thread), op);
        pages.step_as_before(thread, op, address);
    }

    /// Anything that has no details.
    #[inline(always)]
    pub(crate) fn note(&self, block: &Resident<'_>, act: Act, spot: &'static Spot, thread: usize) {
        match act {
            Act::StartBlock => self.start(block),
            Act::ReachBarrier => self.stop(block, thread, false),
            Act::EndThread => self.stop(block, thread, true),
            Act::ConvergeWarp => self.settle(block, thread / WARP),
            Act::OpenBarrier => self.open_barrier(spot),
            _ => self.step_plainly(
                block,
                thread,
                Op {
                    spot,
                    deed: Deed::new(act),
                },
            ),
        }
    }

    #[inline(never)]
    fn step_plainly(&self, block: &Resident<'_>, thread: usize, op: Op) {
        self.step(block, thread, op, 0);
    }

    fn start(&self, block: &Resident<'_>) {
        let (pages, threads) = (&mut *self.0.borrow_mut(), block.plan.block.volume());
        for (warp, first) in pages.warps.iter_mut().zip((0..).step_by(WARP)) {
            warp.live = WARP.min(threads - first);
            warp.running = warp.live;
        }
        pages.reader.start(block);
    }

    #[inline(never)]
    fn stop(&self, block: &Resident<'_>, thread: usize, for_good: bool) {
        let mut pages = self.0.borrow_mut();
        let warp = &mut pages.warps[thread / WARP];
        warp.live -= usize::from(for_good);
        warp.running -= 1;
        if warp.running == 0 {
            drop(pages);
            self.settle(block, thread / WARP);
        }
    }

    #[inline(never)]
    fn settle(&self, block: &Resident<'_>, number: usize) {
        let Pages {
            routes,
            warps,
            convoys,
            reader,
        } = &mut *self.0.borrow_mut();
        let Warp {
            places, addresses, ..
        } = &mut warps[number];
        let mut left = !lanes_at(places, START);
        while left != 0 {
            let place = places[left.trailing_zeros() as usize];
            let (lanes, route) = (lanes_at(places, place), routes.to(place).clone());
            convoys.push(Convoy { lanes, route });
            left &= !lanes;
        }
        reader.settle(block, number, Stage { convoys, addresses });
        convoys.clear();
        *places = [START; WARP];
    }

    fn open_barrier(&self, spot: &'static Spot) {
        let pages = &mut *self.0.borrow_mut();
        pages.reader.open_barrier(spot);
        for warp in &mut pages.warps {
            warp.running = warp.live;
        }
    }
}

impl Pages {
    fn place(&self, thread: usize) -> NodeId {
        self.warps[thread / WARP].places[thread % WARP]
    }

    /// Takes the step if it is the one that was last taken from the thread's place.
    #[inline(always)]
    fn step_as_before(&mut self, thread: usize, op: Op, address: usize) -> bool {
        let (warp, lane) = (&mut self.warps[thread / WARP], thread % WARP);
        let sign = self.routes.sign_at(warp.places[lane]);
        if sign.op != op {
            return false;
        }
        warp.places[lane] = sign.to;
        if address != 0 {
            warp.addresses[sign.accesses as usize % MOST_ACCESSES][lane] = address;
        }
        true
    }

    fn pass(&mut self, block: &Resident<'_>, thread: usize) {
        let warp = &mut self.warps[thread / WARP];
        let place = std::mem::replace(&mut warp.places[thread % WARP], START);
        if place != START {
            (self.reader).pass(block, thread, self.routes.to(place), &warp.addresses);
        }
    }
}

fn lanes_at(places: &[NodeId; WARP], place: NodeId) -> u32 {
    let mut lanes = 0;
    for (lane, &theirs) in places.iter().enumerate() {
        lanes |= u32::from(theirs == place) << lane;
    }
    lanes
}
