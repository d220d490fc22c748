//! What is known about a kernel before it runs, its device functions included.
//!
//! A macro sees one function and no types, so the facts travel in types: each function's
//! [`Summary`] is a type that rustc infers, and it names the summaries of the functions it calls.

use std::any::type_name;
use std::collections::BTreeSet;
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use super::stack::Locals;
use super::{Means, Receiving};
use crate::description::{Answer, CapturesOnlySlots, describe};
use crate::diagnostic::{Location, Spot};
use crate::memory::FieldSlot;

/// The answer to [`Request::Survey`](super::Request::Survey).
#[derive(Debug, Default)]
pub struct Survey {
    static_shared_bytes: usize,
    may_wait: bool,
    locals: Locals,
    pub(crate) means: Means,
    why_not_lanes: Option<WhyNot>,
    /// Some method takes `&mut self`, which lanes give back only to a variable.
    pub(crate) changes_a_receiver: bool,
    /// With both of these a loop may wait for another thread, which lanes can't do.
    pub(crate) hides_atomics: bool,
    pub(crate) loop_on_call: Option<&'static Spot>,
    lanes_withheld: bool,
    wide_vectors_withheld: bool,
    functions_seen: Vec<(&'static str, u64)>,
}

/// What keeps a kernel off the lanes engine.
#[derive(Clone, Copy, Debug)]
pub struct WhyNot {
    /// The construct, unless the whole kernel is meant.
    pub location: Option<&'static Location>,
    /// A phrase that says what is wrong with it.
    pub reason: &'static str,
}

impl Survey {
    /// Adds the facts of a function's summary.
    #[inline(always)]
    pub fn include<S: Summary>(&mut self, _summary: S) {
        S::add_to(self);
    }

    /// Says that the kernel has a loop in which a thread may yield.
    #[inline(always)]
    pub fn allow_waiting(&mut self) {
        self.may_wait = true;
    }

    /// Says that this build or this processor lacks a lanes form that the kernel could have.
    #[inline(always)]
    pub(crate) fn withhold_lanes(&mut self) {
        self.lanes_withheld = true;
    }

    /// Says that some function has no lanes form for the widest vectors.
    #[inline(always)]
    pub(crate) fn withhold_wide_vectors(&mut self) {
        self.wide_vectors_withheld = true;
    }

    pub(crate) fn has_wide_vectors(&self) -> bool {
        !self.wide_vectors_withheld
    }

    /// Rules the lanes engine out; the first reason given is kept.
    #[inline]
    pub fn refuse_lanes(&mut self, why: WhyNot) {
        self.why_not_lanes.get_or_insert(why);
    }

    pub(crate) fn allow_recursion(&mut self) {
        self.locals.recursive = true;
    }

    pub(crate) fn locals(&self) -> Locals {
        self.locals
    }

    pub(crate) fn static_shared_bytes(&self) -> usize {
        self.static_shared_bytes
    }

    /// Whether a thread may wait in a loop for another block.
    pub(crate) fn may_wait(&self) -> bool {
        self.may_wait
    }

    pub(crate) fn runs_on_lanes(&self) -> bool {
        !self.lanes_withheld && self.why_not_lanes.is_none()
    }

    /// The reason with its file and line. Each distinct text is kept for the life of the process.
    pub(crate) fn why_not_lanes(&self) -> Option<&'static str> {
        static TEXTS: Mutex<BTreeSet<&'static str>> = Mutex::new(BTreeSet::new());
        let WhyNot { location, reason } = self.why_not_lanes?;
        let Some(location) = location else {
            return Some(reason);
        };
        let text = format!("{}:{}: {reason}", location.source.file, location.line);
        let mut texts = TEXTS.lock().unwrap_or_else(PoisonError::into_inner);
        Some(texts.get(text.as_str()).copied().unwrap_or_else(|| {
            let kept = &*text.leak();
            texts.insert(kept);
            kept
        }))
    }
}

/// Facts about a function, held in a type.
pub trait Summary {
    /// How the function treats a `self` that is in global or shared memory.
    const RECEIVING: Receiving = Receiving::Copy;

    /// Adds them to a survey.
    fn add_to(survey: &mut Survey);

    /// How a caller exports the function, if this part of its summary says.
    fn description() -> Option<Answer> {
        None
    }
}

impl Summary for () {
    #[inline(always)]
    fn add_to(_: &mut Survey) {}
}

impl<const DEREFS: bool> Summary for FieldSlot<DEREFS> {
    #[inline(always)]
    fn add_to(survey: &mut Survey) {
        if DEREFS {
            survey.refuse_lanes(WhyNot {
                location: None,
                reason: "it uses a field of an element whose type implements `Deref`",
            });
        }
    }
}

impl<A: Summary, B: Summary> Summary for (A, B) {
    const RECEIVING: Receiving = match A::RECEIVING {
        Receiving::Copy => B::RECEIVING,
        other => other,
    };

    #[inline(always)]
    fn add_to(survey: &mut Survey) {
        A::add_to(survey);
        B::add_to(survey);
    }

    fn description() -> Option<Answer> {
        A::description().or_else(B::description)
    }
}

/// The part of a device function's summary that holds its description.
#[derive(Debug)]
pub struct Described<D>(pub D);

impl<D: CapturesOnlySlots> Summary for Described<D> {
    #[inline(always)]
    fn add_to(_: &mut Survey) {}

    fn description() -> Option<Answer> {
        Some(Answer::DeviceFunction(describe::<D>))
    }
}

/// A construct that only the threads form has. `#[kernel]` implements this for a type of its own.
pub trait Construct {
    /// Where it stands, and what it is.
    const WHY_NOT_LANES: WhyNot;
}

/// The part of a summary that holds a [`Construct`].
#[derive(Debug)]
pub struct OnlyOnThreads<C>(pub C);

impl<C: Construct> Summary for OnlyOnThreads<C> {
    fn add_to(survey: &mut Survey) {
        survey.refuse_lanes(C::WHY_NOT_LANES);
    }
}

/// Carries the type of a static `#[shared]` declaration out of the body, where it may be local.
#[derive(Clone, Copy, Debug)]
pub struct SharedSlot<T>(PhantomData<T>);

impl<T> SharedSlot<T> {
    /// A slot whose type is yet to be inferred.
    pub const OPEN: Self = Self(PhantomData);
}

impl<T> Summary for SharedSlot<T> {
    #[inline(always)]
    fn add_to(survey: &mut Survey) {
        let start = survey.static_shared_bytes.next_multiple_of(align_of::<T>());
        survey.static_shared_bytes = start.saturating_add(size_of::<T>());
    }
}

/// The same for a local array.
#[derive(Debug)]
pub struct LocalSlot<T>(PhantomData<fn() -> T>);

impl<T> Clone for LocalSlot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for LocalSlot<T> {}

impl<T> LocalSlot<T> {
    /// A slot whose type is yet to be inferred.
    pub const OPEN: Self = Self(PhantomData);

    /// Fixes the type. Generated code calls this after [`never()`](super::never).
    pub fn is(self, _array: &T) {}

    /// The same for a temporary, which passes through.
    #[inline(always)]
    pub fn see(self, array: T) -> T {
        array
    }
}

impl<T> Summary for LocalSlot<T> {
    #[inline(always)]
    fn add_to(survey: &mut Survey) {
        survey.locals.add::<T>();
    }
}

/// A whole function, which counts once however often it is called. `Instance` is a closure inside
/// it, so its name tells instantiations apart, and `ID` tells apart functions of one name.
#[derive(Debug)]
pub struct Called<Instance, S, const ID: u64, const POLLS: bool>(PhantomData<(Instance, S)>);

impl<Instance, S, const ID: u64, const POLLS: bool> Called<Instance, S, ID, POLLS> {
    /// Names the types.
    #[inline(always)]
    pub fn new(_instance: &Instance, _parts: S) -> Self {
        Self(PhantomData)
    }
}

impl<Instance, S: Summary, const ID: u64, const POLLS: bool> Summary
    for Called<Instance, S, ID, POLLS>
{
    const RECEIVING: Receiving = S::RECEIVING;

    fn add_to(survey: &mut Survey) {
        let function = (type_name::<Instance>(), ID);
        if !survey.functions_seen.contains(&function) {
            survey.functions_seen.push(function);
            survey.may_wait |= POLLS;
            S::add_to(survey);
        }
    }
}
