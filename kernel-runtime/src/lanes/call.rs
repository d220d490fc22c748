//! Calls that stand between phases, because the callee may be a device function with barriers.
//!
//! The caller makes the call as written, thread by thread. A plain function just returns. A device
//! function only packs its arguments, and the first such pack runs its lanes form for the whole
//! block, with the arguments that differ between threads laid over the packed ones.

use std::any::Any;
use std::marker::PhantomData;

use fearless_simd::Simd;

use super::eligibility::Needs;
use super::gang::Guard;
use super::levels::{AnyBlock, Context, Usual, Wide, dispatch};
use super::slot::{Facts, Proof, Slot};
use super::store::{Duplicate, Masks, Store};
use super::value::Lanes;
use super::warp::Seat;
use crate::diagnostic::Spot;
use crate::engine::{Device, DeviceCall, PlainCall};

/// What a device function's lanes form gets from its caller.
pub struct Entry<'e> {
    /// The threads that make the call.
    pub active: &'e Masks,
    /// By position, the arguments that differ between threads.
    varying: &'e [Option<&'e dyn Any>],
    /// Takes the values that the function returns, if the caller wants them.
    give_back: &'e mut dyn FnMut(&dyn Any),
}

impl Entry<'_> {
    /// The argument at this position in each gang. `packed` is one thread's.
    #[inline(always)]
    pub fn argument<T, P: Proof<T>, const NEED: u8>(
        &self,
        slot: Slot<T, P, NEED>,
        position: usize,
        packed: T,
    ) -> Store<Lanes<T, P>> {
        let mut store = Store::EMPTY;
        match self.varying.get(position) {
            Some(&Some(varying)) => store.0.extend(
                recovered::<T, P>(varying)
                    .0
                    .iter()
                    .map(Duplicate::duplicate),
            ),
            _ => store.fill(self.active.0.len(), slot.splat(packed)),
        }
        store
    }

    /// Hands over the function's values.
    #[inline(always)]
    pub fn give_back<T, P: Proof<T>>(&mut self, values: &Store<Lanes<T, P>>) {
        (self.give_back)(P::erase(values));
    }
}

fn recovered<T, P: Proof<T>>(erased: &dyn Any) -> &Store<Lanes<T, P>> {
    P::recover(erased)
        .expect("a value must reach a device function, and come back, without a coercion")
}

impl<T, P: Proof<T>> Store<Lanes<T, P>> {
    /// The values as an argument that differs between threads.
    #[inline(always)]
    pub fn varying(&self) -> Option<&dyn Any> {
        Some(P::erase(self))
    }
}

/// A device function's body, with its arguments, as the lanes engine runs it.
pub trait LanesBody {
    /// Runs it for the threads of `entry`.
    fn run_on_lanes(self, block: AnyBlock<'_>, entry: Entry<'_>);
}

/// The lanes form of a device function with these arguments.
pub trait LanesForm<Args> {
    /// See [`LanesBody`].
    fn run(&self, block: AnyBlock<'_>, entry: Entry<'_>, args: Args);
}

/// Stands for the form of a function that has none, and says so in the survey.
#[derive(Debug)]
pub struct NoLanes;

impl<Args> LanesForm<Args> for NoLanes {
    fn run(&self, _: AnyBlock<'_>, _: Entry<'_>, _: Args) {
        unreachable!("the survey keeps a kernel that calls this function on threads");
    }
}

/// A device function's closure for each level.
pub struct Levels<N, U, W> {
    needs: PhantomData<N>,
    usual: U,
    wide: W,
}

/// Gives the closures their signatures.
#[inline(always)]
pub fn device_levels<Args, N, U, W>(_: (PhantomData<Args>, N), usual: U, wide: W) -> Levels<N, U, W>
where
    U: Fn(Context<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Context<'_, Wide>, (Entry<'_>, Args)),
{
    Levels {
        needs: PhantomData,
        usual,
        wide,
    }
}

impl<Args, N: Needs, U, W> LanesForm<Args> for Levels<N, U, W>
where
    U: Fn(Context<'_, Usual>, (Entry<'_>, Args)),
    W: Fn(Context<'_, Wide>, (Entry<'_>, Args)),
{
    #[inline]
    fn run(&self, block: AnyBlock<'_>, entry: Entry<'_>, args: Args) {
        dispatch::<N, _>(block, (entry, args), &self.usual, &self.wide);
    }
}

/// Where a call's values go.
pub trait Results<A> {
    /// Takes one thread's.
    fn put(&mut self, seat: Seat, value: A);
}

/// The same for a whole block's.
pub trait BlockResults {
    /// Gets ready for this many gangs.
    fn prepare(&mut self, gangs: usize);
    /// Takes every thread's.
    fn put_all(&mut self, values: &dyn Any);
}

/// Drops them.
impl<A> Results<A> for () {
    #[inline(always)]
    fn put(&mut self, _: Seat, _: A) {}
}

impl BlockResults for () {
    fn prepare(&mut self, _: usize) {}
    fn put_all(&mut self, _: &dyn Any) {}
}

impl<A, T, P: Proof<T> + Proof<A>, const NEED: u8> Results<A>
    for (Slot<T, P, NEED>, &mut Store<Lanes<T, P>>)
{
    #[inline(always)]
    fn put(&mut self, seat: Seat, value: A) {
        self.1.set_at(seat, self.0.own(value));
    }
}

impl<T, P: Proof<T>, const NEED: u8> BlockResults for (Slot<T, P, NEED>, &mut Store<Lanes<T, P>>) {
    #[inline(always)]
    fn prepare(&mut self, gangs: usize) {
        Facts::<T, P>::insist(Facts::<T, P>::FITS);
        self.1.make_room(gangs);
    }

    fn put_all(&mut self, values: &dyn Any) {
        self.1
            .0
            .iter_mut()
            .zip(&recovered::<T, P>(values).0)
            .for_each(|(kept, value)| kept.replace(value));
    }
}

/// One call, on its way through the block's active threads.
pub struct Call<'c, S, R> {
    context: Context<'c, S>,
    active: &'c Masks,
    varying: &'c [Option<&'c dyn Any>],
    results: R,
    /// The next gang, and the lanes of the one before that are still to call.
    next_gang: usize,
    lanes_left: u16,
}

impl<'c, S: Simd> Context<'c, S> {
    /// Begins a call.
    #[inline(always)]
    pub fn call<R: BlockResults>(
        self,
        active: &'c Masks,
        varying: &'c [Option<&'c dyn Any>],
        mut results: R,
    ) -> Call<'c, S, R> {
        results.prepare(active.0.len());
        Call {
            context: self,
            active,
            varying,
            results,
            next_gang: 0,
            lanes_left: 0,
        }
    }
}

impl<'c, S: Simd, R> Call<'c, S, R> {
    /// The next thread to make the call.
    #[inline(always)]
    pub fn next_seat(&mut self) -> Option<Seat> {
        while self.lanes_left == 0 {
            self.lanes_left = *self.active.0.get(self.next_gang)?;
            self.next_gang += 1;
        }
        let lane = self.lanes_left.trailing_zeros();
        self.lanes_left &= self.lanes_left - 1;
        Some(Seat {
            gang: self.next_gang as u32 - 1,
            lane,
        })
    }

    /// For the call that this thread makes.
    #[inline(always)]
    pub fn guard(&self, seat: Seat, spot: &'static Spot) -> Guard<'c> {
        let block = self.context.block;
        Guard {
            resident: &block.resident,
            spot,
            thread: (block.rows[seat.gang as usize].first_thread + seat.lane) as usize,
        }
    }
}

impl PlainCall {
    /// The call's value, for its type.
    #[inline(always)]
    pub fn value<T>(self, result: T) -> T {
        result
    }

    /// Keeps the thread's result.
    #[inline(always)]
    pub fn deliver<T, S, R: Results<T>>(
        self,
        result: T,
        call: &mut Call<'_, S, R>,
        seat: Seat,
        _: &'static Spot,
    ) {
        call.results.put(seat, result);
    }
}

impl<B: LanesBody> DeviceCall<B> {
    /// Runs the function for every thread of the call.
    #[inline(always)]
    pub fn deliver<S, R: BlockResults>(
        self,
        packed: Device<B>,
        call: &mut Call<'_, S, R>,
        _: Seat,
        spot: &'static Spot,
    ) {
        (call.next_gang, call.lanes_left) = (usize::MAX, 0);
        let entry = Entry {
            active: call.active,
            varying: call.varying,
            give_back: &mut |values| call.results.put_all(values),
        };
        let trail = &call.context.block.trail;
        let outer = trail.replace(trail.get().through(spot));
        packed.into_body().run_on_lanes(call.context.any, entry);
        trail.set(outer);
    }
}
