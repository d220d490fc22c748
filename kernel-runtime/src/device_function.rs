//! A call of a `#[device]` function, in the form that every engine can run.

use std::marker::PhantomData;

use crate::description::Answer;
use crate::engine::means::UsesAnything;
use crate::engine::{Device, DeviceCall, Receiving, Summary, Survey, WhyNot};
use crate::lanes::{Entry, Gang, LanesBody, LanesForm, Level, NoLanes};
use crate::threads::{Cx, Recursive, ThreadsBody};

/// What is inside the `Device` that a device function returns.
pub trait DeviceBody: ThreadsBody + LanesBody + Summary {}

impl<B: ThreadsBody + LanesBody + Summary> DeviceBody for B {}

/// The arguments, the body for each engine, and the function's summary.
pub struct Forms<Args, Threads, S, Lanes = NoLanes> {
    args: Args,
    threads: Threads,
    lanes: Lanes,
    summary: PhantomData<S>,
}

impl<Args, Threads, S> Forms<Args, Threads, S> {
    /// Packs a call.
    #[inline(always)]
    pub fn new<R>(args: Args, threads: Threads, _summary: S) -> Self
    where
        Threads: AsyncFnOnce(Cx<'_>, Args) -> R,
    {
        Self {
            args,
            threads,
            lanes: NoLanes,
            summary: PhantomData,
        }
    }

    /// The type of the arguments, for the lanes form's signature.
    #[inline(always)]
    pub fn arguments(&self) -> PhantomData<Args> {
        PhantomData
    }

    /// Adds the body for the lanes engine.
    #[inline(always)]
    pub fn with_lanes<Lanes>(self, lanes: Lanes) -> Forms<Args, Threads, S, Lanes> {
        Forms {
            args: self.args,
            threads: self.threads,
            lanes,
            summary: PhantomData,
        }
    }
}

impl<Args, Threads: AsyncFnOnce(Cx<'_>, Args) -> R, S, Lanes, R> ThreadsBody
    for Forms<Args, Threads, S, Lanes>
{
    type Output = R;

    #[inline(always)]
    fn run(self, cx: Cx<'_>) -> impl Future<Output = R> {
        (self.threads)(cx, self.args)
    }
}

impl<Args, Threads, S, Lanes: LanesForm<Args>> LanesBody for Forms<Args, Threads, S, Lanes> {
    const MEETS: bool = Lanes::MEETS;

    #[inline(always)]
    fn run_on_lanes<L: Level>(self, gang: Gang<'_, L>, entry: Entry<'_>) {
        self.lanes.run(gang, entry, self.args);
    }
}

impl<R, S> LanesBody for Recursive<'_, R, S> {
    const MEETS: bool = false;

    fn run_on_lanes<L: Level>(self, gang: Gang<'_, L>, entry: Entry<'_>) {
        NoLanes.run(gang, entry, ());
    }
}

impl<B: ThreadsBody> DeviceCall<B> {
    /// Passes the call on: the function hands over the parts of a tuple by itself.
    #[inline(always)]
    pub fn split<Parts>(self, packed: Device<B>, _: impl FnOnce(B::Output) -> Parts) -> Device<B> {
        packed
    }

    /// The call's value, where the lanes form wants only its type.
    pub fn value(self, _: Device<B>) -> B::Output {
        unreachable!("the survey keeps a kernel that would get here on threads")
    }
}

impl<Args, Threads, S: Summary, Lanes> Summary for Forms<Args, Threads, S, Lanes> {
    const RECEIVING: Receiving = S::RECEIVING;

    #[inline(always)]
    fn add_to(survey: &mut Survey) {
        S::add_to(survey);
    }

    fn description() -> Option<Answer> {
        S::description()
    }
}

impl<R, S: Summary> Summary for Recursive<'_, R, S> {
    fn description() -> Option<Answer> {
        S::description()
    }

    fn add_to(survey: &mut Survey) {
        survey.allow_waiting();
        survey.allow_recursion();
        survey.include(UsesAnything);
        survey.refuse_lanes(WhyNot {
            location: None,
            reason: "it calls a recursive device function",
        });
    }
}
