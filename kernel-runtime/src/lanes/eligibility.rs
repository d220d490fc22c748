//! Whether a function can run on lanes, and if not, why.

use super::call::Callee;
use super::levels::lanes_available;
use super::slot::{Facts, Proof, Slot, need};
use crate::diagnostic::Spot;
use crate::engine::{CallSlot, Summary, Survey, WhyNot};

/// What the macro knows of a function's lanes form.
pub trait Notes {
    /// False if it was refused, or if the build is not optimized.
    const GENERATED: bool;
    /// False if it was generated without AVX-512.
    const EVERY_LEVEL: bool;
    /// Whether it is a method that takes `&mut self`.
    const CHANGES_SELF: bool;
    /// Whether it is a device function with an atomic.
    const HIDES_ATOMICS: bool;
    /// A loop that a call's result may end.
    const LOOP_ON_CALL: Option<&'static Spot>;
    /// The construct that lanes can't express, and what is wrong with it.
    const REFUSAL: Option<(&'static Spot, &'static str)>;
    /// The statement that each slot belongs to.
    const SLOTS: &'static [&'static Spot];
}

/// A function's notes and slots, as a part of its summary.
pub struct Eligibility<M, N>(pub M, pub N);

impl<M: Notes, N: Needs> Summary for Eligibility<M, N> {
    #[inline]
    fn add_to(survey: &mut Survey) {
        survey.changes_a_receiver |= M::CHANGES_SELF;
        if let Some((spot, reason)) = M::REFUSAL {
            survey.refuse_lanes(WhyNot {
                location: Some(&spot.location),
                reason,
            });
        } else if !N::MET {
            N::explain(survey, &mut M::SLOTS.iter().copied());
        } else if !M::GENERATED || !lanes_available() {
            survey.withhold_lanes();
        } else if !M::EVERY_LEVEL {
            survey.withhold_wide_vectors();
        }
        survey.hides_atomics |= M::HIDES_ATOMICS;
        survey.loop_on_call = survey.loop_on_call.or(M::LOOP_ON_CALL);
        if let Some(spot) = survey.loop_on_call.filter(|_| survey.hides_atomics) {
            survey.refuse_lanes(WhyNot {
                location: Some(&spot.location),
                reason: "an atomic in a device function may decide when a loop ends",
            });
        }
    }
}

/// A tree of slots, which all have to meet their needs.
pub trait Needs {
    /// Whether they do.
    const MET: bool;

    /// Tells the survey of the first that doesn't. `spots` yields the place of each in turn.
    fn explain(survey: &mut Survey, spots: &mut dyn Iterator<Item = &'static Spot>);
}

impl<T, P: Proof<T>, const NEED: u8> Needs for Slot<T, P, NEED> {
    const MET: bool = match NEED {
        need::COPY => Facts::<T, P>::COPIES,
        need::LANES => Facts::<T, P>::FITS,
        need::PRIMITIVE => Facts::<T, P>::PRIMITIVE,
        need::INTEGER => Facts::<T, P>::INTEGER,
        _ => Facts::<T, P>::LAYOUT.element.is_some(),
    };

    fn explain(survey: &mut Survey, spots: &mut dyn Iterator<Item = &'static Spot>) {
        let location = spots.next().map(|spot| &spot.location);
        let reason = match NEED {
            _ if Self::MET => return,
            _ if !Facts::<T, P>::COPIES => "a value here is not `DeviceCopy`",
            need::LANES if P::DEREFS => "a value here, or a part of it, implements `Deref`",
            need::LANES => {
                "a value here is empty, larger than 1 KiB, or has padding or a `bool` inside"
            }
            need::PRIMITIVE => "a method that numbers have is called here on another type",
            need::INTEGER => "a value here is not an integer of at most 64 bits",
            _ => "a local variable that is not an array is indexed here",
        };
        survey.refuse_lanes(WhyNot { location, reason });
    }
}

/// A call within a phase.
impl<K: Callee> Needs for CallSlot<K> {
    const MET: bool = !K::MEETS;

    fn explain(survey: &mut Survey, spots: &mut dyn Iterator<Item = &'static Spot>) {
        let location = spots.next().map(|spot| &spot.location);
        if !Self::MET {
            let reason = "a device function with a barrier, a warp function or shared memory is \
                          lent a variable, or memory that differs between threads";
            survey.refuse_lanes(WhyNot { location, reason });
        }
    }
}

/// The needs of two forms, of which one is enough. Only the second's slots have spots.
pub struct Either<A, B>(pub A, pub B);

impl<A: Needs, B: Needs> Needs for Either<A, B> {
    const MET: bool = A::MET || B::MET;

    fn explain(survey: &mut Survey, spots: &mut dyn Iterator<Item = &'static Spot>) {
        B::explain(survey, spots);
    }
}

/// The needs of a form that is used only if the first's are not met.
pub struct Unless<A, B>(pub A, pub B);

impl<A: Needs, B: Needs> Needs for Unless<A, B> {
    const MET: bool = !A::MET && B::MET;

    fn explain(_: &mut Survey, _: &mut dyn Iterator<Item = &'static Spot>) {}
}

impl Needs for () {
    const MET: bool = true;

    fn explain(_: &mut Survey, _: &mut dyn Iterator<Item = &'static Spot>) {}
}

impl<A: Needs, B: Needs> Needs for (A, B) {
    const MET: bool = A::MET && B::MET;

    fn explain(survey: &mut Survey, spots: &mut dyn Iterator<Item = &'static Spot>) {
        A::explain(survey, spots);
        B::explain(survey, spots);
    }
}
