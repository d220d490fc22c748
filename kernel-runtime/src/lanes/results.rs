//! Where a call's values go: nowhere, into lanes, or into lanes for each part of a tuple.

use super::erased::Erased;
use super::seats::Seat;
use super::slot::{Proof, Slot};
use super::value::Lanes;

/// For each part of a result, the room for it if the caller wants it.
pub(super) type Rooms<'r> = [Option<Erased<&'r mut ()>>; 4];

/// Takes a plain function's values, a thread at a time.
pub trait Results<A> {
    /// Takes one thread's.
    fn put(&mut self, seat: Seat, value: A);
}

/// The same for a device function.
pub trait AllResults {
    /// The room for them.
    fn rooms(&mut self) -> Rooms<'_>;
}

impl<A> Results<A> for () {
    #[inline(always)]
    fn put(&mut self, _: Seat, _: A) {}
}

impl AllResults for () {
    #[inline(always)]
    fn rooms(&mut self) -> Rooms<'_> {
        [None, None, None, None]
    }
}

/// One value of each thread of some gangs.
pub struct Room<'r, T, P>(&'r mut [Lanes<T, P>]);

impl<T, P, const NEED: u8> Slot<T, P, NEED> {
    /// The gangs' lanes as room for values of the slot's type.
    #[inline(always)]
    pub fn room(self, gangs: &mut [Lanes<T, P>]) -> Room<'_, T, P> {
        Room(gangs)
    }
}

impl<A, T, P: Proof<T> + Proof<A>> Results<A> for Room<'_, T, P> {
    #[inline(always)]
    fn put(&mut self, seat: Seat, value: A) {
        seat.set(self.0, Slot::<T, P, 0>::OPEN.own(value));
    }
}

impl<T, P: Proof<T>> AllResults for Room<'_, T, P> {
    #[inline(always)]
    fn rooms(&mut self) -> Rooms<'_> {
        [Some(Erased::of_mut(self.0)), None, None, None]
    }
}

macro_rules! tuples {
    ($([$($at:tt $room:ident $value:ident),*] $($rest:ident)*;)*) => {$(
        impl<$($value, $room: Results<$value>),*> Results<($($value,)*)> for ($($room,)*) {
            #[inline(always)]
            fn put(&mut self, seat: Seat, values: ($($value,)*)) {
                $(self.$at.put(seat, values.$at);)*
            }
        }

        impl<$($room: AllResults),*> AllResults for ($($room,)*) {
            #[inline(always)]
            fn rooms(&mut self) -> Rooms<'_> {
                [$(self.$at.rooms()[0].take(),)* $($rest),*]
            }
        }
    )*};
}

tuples! {
    [0 R A, 1 S B] None None;
    [0 R A, 1 S B, 2 T C] None;
    [0 R A, 1 S B, 2 T C, 3 U D];
}
