//! A device function as the lanes engine runs it.
//!
//! One without a barrier, a warp function or shared memory has a *gang form*, which runs inside its
//! caller's phase. Any other has a *block form*, with phases of its own. One that calls other
//! functions has both, since only their types say which it is.

use std::marker::PhantomData;

use fearless_simd::Simd;

use super::context::Context;
use super::eligibility::Needs;
use super::erased::Erased;
use super::gang::Gang;
use super::levels::{Level, Usual, Wide};
use super::masks::Masks;
use super::results::Rooms;
use super::slot::{Proof, Slot};
use super::store::Store;
use super::value::Lanes;

/// By position, the arguments that differ between threads.
pub(super) type Varying<'e> = &'e [Option<Erased<&'e ()>>];

/// What a device function gets from its caller, beside one thread's packed arguments.
pub struct Entry<'e> {
    /// The threads that call a block form.
    pub active: Masks<'e>,
    pub(super) varying: Varying<'e>,
    /// Where its values go, if the caller wants them.
    pub(super) results: Rooms<'e>,
    /// Where `self` goes back to, if it is a variable of the caller's.
    pub(super) receiver: Option<Erased<&'e mut ()>>,
    /// Which of the gangs in those calls a gang form.
    pub(super) gang: usize,
    /// Whether the idle lanes of `results` hold the values of earlier calls.
    pub(super) blends: bool,
}

impl Entry<'_> {
    /// The argument at this position in a gang form.
    #[inline(always)]
    pub fn argument<T, P: Proof<T>, const NEED: u8>(
        &self,
        slot: Slot<T, P, NEED>,
        position: usize,
        packed: T,
    ) -> Lanes<T, P> {
        match self.varying.get(position) {
            Some(Some(varying)) => varying.recover()[self.gang].copy(),
            _ => slot.splat(packed),
        }
    }

    /// The same in a block form.
    #[inline(always)]
    pub fn arguments<'b, S: Level, T, P: Proof<T>, const NEED: u8>(
        &self,
        context: Context<'b, S>,
        slot: Slot<T, P, NEED>,
        position: usize,
        packed: T,
    ) -> Store<'b, Lanes<T, P>> {
        let (mut store, same) = (context.store::<Lanes<T, P>>(), slot.splat(packed));
        match self.varying.get(position) {
            Some(Some(varying)) => copy(varying.recover(), store.all_mut()),
            _ => store.all_mut().fill_with(|| same.copy()),
        }
        store
    }

    /// Hands over one part of a gang form's result.
    #[inline(always)]
    pub fn give_back<S: Simd, T, P: Proof<T>>(
        &mut self,
        part: usize,
        gang: Gang<'_, S>,
        values: &Lanes<T, P>,
    ) {
        let room = self.results[part].take();
        self.fill(room, gang, values);
    }

    /// The same for its `&mut self`. A call by path is one lane's, and has only the `packed` reference.
    #[inline(always)]
    pub fn give_self_back<S: Simd, T, P: Proof<T>>(
        &mut self,
        gang: Gang<'_, S>,
        values: &Lanes<T, P>,
        packed: &mut T,
    ) {
        match self.receiver.take() {
            None => *packed = values.lane(gang.culprit().lane()),
            room => self.fill(room, gang, values),
        }
    }

    #[inline(always)]
    fn fill<S: Simd, T, P: Proof<T>>(
        &self,
        room: Option<Erased<&mut ()>>,
        gang: Gang<'_, S>,
        values: &Lanes<T, P>,
    ) {
        if let Some(room) = room {
            let room = &mut room.recover_mut::<T, P>()[self.gang];
            if self.blends {
                gang.assign(room, values);
            } else {
                room.replace(values);
            }
        }
    }

    /// Hands over one part of a block form's result.
    #[inline(always)]
    pub fn give_back_all<T, P: Proof<T>>(&mut self, part: usize, values: &[Lanes<T, P>]) {
        if let Some(room) = self.results[part].take() {
            copy(values, room.recover_mut());
        }
    }
}

#[inline(always)]
fn copy<T, P: Proof<T>>(source: &[Lanes<T, P>], target: &mut [Lanes<T, P>]) {
    for (source, target) in source.iter().zip(target) {
        target.replace(source);
    }
}

/// A device function's body, with its arguments.
pub trait LanesBody {
    /// Whether it runs in its block form.
    const MEETS: bool;

    /// Runs it for the gang, or if it `MEETS`, for the threads of `entry`.
    fn run_on_lanes<S: Level>(self, gang: Gang<'_, S>, entry: Entry<'_>);
}

/// The same without its arguments.
pub trait LanesForm<Args> {
    /// Whether the types suit this form.
    const USABLE: bool;
    /// See [`LanesBody`].
    const MEETS: bool;

    /// See [`LanesBody`].
    fn run<S: Level>(&self, gang: Gang<'_, S>, entry: Entry<'_>, args: Args);
}

/// Stands for the form of a function that has none, and says so in the survey.
#[derive(Debug)]
pub struct NoLanes;

impl<Args> LanesForm<Args> for NoLanes {
    const USABLE: bool = false;
    const MEETS: bool = false;

    fn run<S: Level>(&self, _: Gang<'_, S>, _: Entry<'_>, _: Args) {
        unreachable!("the survey keeps a kernel that calls this function on threads");
    }
}

/// The first form if it is usable, and otherwise the second.
impl<Args, A: LanesForm<Args>, B: LanesForm<Args>> LanesForm<Args> for (A, B) {
    const USABLE: bool = A::USABLE || B::USABLE;
    const MEETS: bool = if A::USABLE { A::MEETS } else { B::MEETS };

    #[inline(always)]
    fn run<S: Level>(&self, gang: Gang<'_, S>, entry: Entry<'_>, args: Args) {
        if A::USABLE {
            self.0.run(gang, entry, args);
        } else {
            self.1.run(gang, entry, args);
        }
    }
}

/// A form's closure for each level.
pub struct Levels<N, U, W, const MEETS: bool> {
    needs: PhantomData<N>,
    usual: U,
    wide: W,
}

/// Gives the closures of a gang form their signatures.
#[inline(always)]
pub fn gang_form<Args, N, U, W>(
    _: (PhantomData<Args>, N),
    usual: U,
    wide: W,
) -> Levels<N, U, W, false>
where
    U: Fn(Gang<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Gang<'_, Wide>, (Entry<'_>, Args)),
{
    let needs = PhantomData;
    Levels { needs, usual, wide }
}

/// The same for a block form.
#[inline(always)]
pub fn block_form<Args, N, U, W>(
    _: (PhantomData<Args>, N),
    usual: U,
    wide: W,
) -> Levels<N, U, W, true>
where
    U: Fn(Context<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Context<'_, Wide>, (Entry<'_>, Args)),
{
    let needs = PhantomData;
    Levels { needs, usual, wide }
}

impl<Args, N: Needs, U, W> LanesForm<Args> for Levels<N, U, W, false>
where
    U: Fn(Gang<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Gang<'_, Wide>, (Entry<'_>, Args)),
{
    const USABLE: bool = N::MET;
    const MEETS: bool = false;

    #[inline(always)]
    fn run<S: Level>(&self, gang: Gang<'_, S>, entry: Entry<'_>, args: Args) {
        // A body whose needs aren't met is never offered, so it isn't compiled either.
        if N::MET {
            S::run_gang(gang, (entry, args), &self.usual, &self.wide);
        }
    }
}

impl<Args, N: Needs, U, W> LanesForm<Args> for Levels<N, U, W, true>
where
    U: Fn(Context<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Context<'_, Wide>, (Entry<'_>, Args)),
{
    const USABLE: bool = N::MET;
    const MEETS: bool = N::MET;

    #[inline(never)]
    fn run<S: Level>(&self, gang: Gang<'_, S>, entry: Entry<'_>, args: Args) {
        if N::MET {
            let arena = gang.block.borrow_arena();
            let context = Context::new(gang.simd, gang.block, &arena);
            S::run_block(context, (entry, args), &self.usual, &self.wide);
            gang.block.return_arena(arena);
        }
    }
}
