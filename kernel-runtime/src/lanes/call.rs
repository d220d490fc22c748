//! Calls, of which the macro can't say whether the callee is plain or a device function.
//!
//! The caller makes the call as written, for one thread. A plain function just returns, so it is
//! called for every thread. A device function only packs its arguments, and the pack then runs for
//! the whole gang or block, with the arguments that differ between threads laid over the packed ones.

use super::callee::{Entry, LanesBody, Varying};
use super::context::Context;
use super::gang::Gang;
use super::levels::Level;
use super::masks::Masks;
use super::places::for_lanes;
use super::results::{AllResults, Results};
use super::seats::Seat;
use crate::diagnostic::Spot;
use crate::engine::{CallSlot, Device, DeviceCall, PlainCall};

/// The kind of function that is called.
pub trait Callee {
    /// Whether one call serves more than one thread.
    const IS_DEVICE: bool;
    /// Whether it serves the block, and so must stand between phases.
    const MEETS: bool;
}

impl Callee for PlainCall {
    const IS_DEVICE: bool = false;
    const MEETS: bool = false;
}

impl<B: LanesBody> Callee for DeviceCall<B> {
    const IS_DEVICE: bool = true;
    const MEETS: bool = B::MEETS;
}

/// One call, on its way through the threads that make it.
pub struct Call<'c, S: Level, R> {
    /// The thread that makes it now. Within a phase the gang is number 0, as there is no other.
    pub seat: Seat,
    gang: Gang<'c, S>,
    active: Masks<'c>,
    varying: Varying<'c>,
    /// Where its values go, and where a method's receiver goes back to.
    results: R,
    by_lane: bool,
}

impl<'c, S: Level, R> Call<'c, S, R> {
    #[inline(always)]
    fn new(gang: Gang<'c, S>, varying: Varying<'c>, results: R) -> Self {
        Self {
            seat: Seat::default(),
            gang,
            active: Masks(&[]),
            varying,
            results,
            by_lane: false,
        }
    }

    #[inline(always)]
    fn make(&mut self, lane: usize, spot: &'static Spot, written: &mut impl FnMut(&mut Self)) {
        self.seat.lane = lane;
        let guard = self.gang.guard_lane(lane, spot);
        written(self);
        guard.pass(());
    }

    #[inline(always)]
    fn serve_gang<K: Callee>(&mut self, spot: &'static Spot, written: &mut impl FnMut(&mut Self)) {
        if K::IS_DEVICE {
            self.make(self.gang.culprit().lane(), spot, written);
        } else {
            for_lanes(
                self.gang.mask.bits,
                #[inline(always)]
                |lane| self.make(lane, spot, written),
            );
        }
    }
}

impl<S: Level, V, W> Call<'_, S, (V, W)> {
    /// Keeps the receiver as a plain method has left it. A device method hands it back by itself.
    #[inline(always)]
    pub fn hand_back<K: Callee, T>(&mut self, _: CallSlot<K>, receiver: T)
    where
        W: Results<T>,
    {
        if !K::IS_DEVICE {
            self.results.1.put(self.seat, receiver);
        }
    }
}

impl<'c, S: Level> Gang<'c, S> {
    /// A call within a phase, of a callee that doesn't meet.
    #[inline(always)]
    pub fn call<K: Callee, R>(
        &self,
        (_, spot): (CallSlot<K>, &'static Spot),
        varying: Varying<'c>,
        results: R,
        mut written: impl FnMut(&mut Call<'c, S, R>),
    ) {
        Call::new(*self, varying, results).serve_gang::<K>(spot, &mut written);
    }

    /// The same where each thread lends its own memory, so that even a device function is called
    /// for one thread at a time.
    #[inline(always)]
    pub fn call_by_lane<K: Callee, R>(
        &self,
        (_, spot): (CallSlot<K>, &'static Spot),
        _: Varying<'c>,
        results: R,
        mut written: impl FnMut(&mut Call<'c, S, R>),
    ) {
        let mut call = Call::new(*self, &[], results);
        if !K::IS_DEVICE {
            return call.serve_gang::<K>(spot, &mut written);
        }
        call.by_lane = true;
        for lane in self.lanes() {
            call.gang = self.alone(lane);
            call.make(lane, spot, &mut written);
        }
    }
}

impl<'c, S: Level> Context<'c, S> {
    /// A call between phases.
    #[inline(always)]
    pub fn call<K: Callee, R>(
        self,
        active: Masks<'c>,
        (_, spot): (CallSlot<K>, &'static Spot),
        varying: Varying<'c>,
        results: R,
        mut written: impl FnMut(&mut Call<'c, S, R>),
    ) {
        let mut call = Call::new(self.first_gang(), varying, results);
        call.active = active;
        for gang in self.gangs(active) {
            if !gang.is_idle() {
                (call.gang, call.seat.gang) = (gang, gang.number);
                call.serve_gang::<K>(spot, &mut written);
                if K::MEETS {
                    return;
                }
            }
        }
    }
}

impl PlainCall {
    /// The call's value, for its type.
    #[inline(always)]
    pub fn value<T>(self, result: T) -> T {
        result
    }

    /// The result as the tuple that a pattern takes it for.
    #[inline(always)]
    pub fn split<T, Parts>(self, result: T, pattern: impl FnOnce(T) -> Parts) -> Parts {
        pattern(result)
    }

    /// Keeps the thread's result.
    #[inline(always)]
    pub fn deliver<T, S: Level, V: Results<T>, W>(
        self,
        result: T,
        call: &mut Call<'_, S, (V, W)>,
        _: &'static Spot,
    ) {
        call.results.0.put(call.seat, result);
    }
}

impl<B: LanesBody> DeviceCall<B> {
    /// Runs the function for every thread that this call serves.
    #[inline(always)]
    pub fn deliver<S: Level, V: AllResults, W: AllResults>(
        self,
        packed: Device<B>,
        call: &mut Call<'_, S, (V, W)>,
        spot: &'static Spot,
    ) {
        let entry = Entry {
            active: call.active,
            varying: call.varying,
            results: call.results.0.rooms(),
            receiver: call.results.1.rooms()[0].take(),
            gang: call.seat.gang,
            blends: call.by_lane,
        };
        let trail = &call.gang.block.trail;
        let outer = trail.get();
        if B::MEETS {
            trail.set(outer.through(spot));
        }
        packed.into_body().run_on_lanes(call.gang, entry);
        if B::MEETS {
            trail.set(outer);
        }
    }
}
