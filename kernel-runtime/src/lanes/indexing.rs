//! Indexing and slicing for the active lanes: the bounds checks that every place rests on.

use std::hint::black_box;

use fearless_simd::Simd;

use super::arithmetic::vector_compare;
use super::gang::Gang;
use super::places::{Collection, Scattered, Strided};
use super::ramp::Ramp;
use super::slot::{Proof, Proven, Slot};
use super::value::Lanes;
use super::{WIDTH, convert, op};
use crate::diagnostic::Spot;
use crate::engine::Resident;
use crate::engine::warp::lanes;
use crate::memory::{
    BadIndex, Bounds, Data, DeviceCopy, Integer, Position, Sequence, Subscript, View,
};

/// An index as the bounds check wants it: a negative one becomes larger than any length.
#[inline(always)]
fn positions<S: Simd, I: Integer, P: Proof<I>>(
    simd: S,
    indices: &Lanes<I, P>,
) -> Lanes<u64, Proven> {
    convert::integers(simd, indices)
}

impl<S: Simd> Gang<'_, S> {
    /// `sequence[subscript]`, where all lanes share both.
    #[inline(always)]
    pub fn index<Q: Sequence, I: Subscript<Q>>(
        self,
        sequence: Q,
        subscript: I,
        spot: &'static Spot,
    ) -> I::Part {
        match subscript.pick(sequence) {
            Some(part) => part,
            None => self.resident.out_of_bounds(
                subscript.bad(),
                sequence.start(),
                sequence.length(),
                spot,
                self.first_thread(),
            ),
        }
    }

    /// `view.cast::<U>()`.
    #[inline(always)]
    pub fn cast_view<'a, U: DeviceCopy, T: Data + ?Sized, A>(
        self,
        view: View<'a, T, A>,
        spot: &'static Spot,
    ) -> View<'a, [U], A> {
        self.resident.cast(view, spot, self.first_thread())
    }

    /// `view[ramp]`: one range check for the gang.
    #[inline(always)]
    pub fn index_by_ramp<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        self,
        view: View<'a, C, A>,
        ramp: Ramp<I, P>,
        spot: &'static Spot,
    ) -> Strided<'a, C::Item, A> {
        let items = C::items(view);
        let (start, checked, whole) = match ramp.start_within(items.len()) {
            Some(start) => (start, u16::MAX, true),
            None => (
                self.check_ramp(ramp, items.address(), items.len(), spot),
                self.mask.bits,
                false,
            ),
        };
        Strided {
            anchor: items.anchor(),
            first: items.as_ptr().cast::<C::Item>().wrapping_add(start),
            stride: size_of::<C::Item>(),
            checked,
            whole,
        }
    }

    /// Checks the active lanes one by one, and returns where lane 0 would be.
    #[inline(always)]
    fn check_ramp<I: Integer, P: Proof<I>>(
        self,
        ramp: Ramp<I, P>,
        start: usize,
        len: usize,
        spot: &'static Spot,
    ) -> usize {
        #[cold]
        #[inline(never)]
        fn check<I: Integer, P: Proof<I>>(
            resident: &Resident<'_>,
            thread: usize,
            active: u16,
            ramp: Ramp<I, P>,
            start: usize,
            len: usize,
            spot: &'static Spot,
        ) -> usize {
            let mut lane_zero = None;
            for lane in lanes(active.into()) {
                let position = ramp.lane(lane).position();
                let index = position.or_past_end();
                if index >= len {
                    resident.out_of_bounds(
                        BadIndex::Element(position),
                        start,
                        len,
                        spot,
                        thread + lane,
                    );
                }
                let implied = index.wrapping_sub(lane);
                assert!(
                    *lane_zero.get_or_insert(implied) == implied,
                    "an index wraps around its type between neighbouring threads; use a wider type"
                );
            }
            lane_zero.unwrap_or(0)
        }
        self.guard(spot).pass(check(
            self.resident,
            self.thread(0),
            self.mask.bits,
            ramp,
            start,
            len,
            spot,
        ))
    }

    /// `rows[position]`, where each lane has its own array and all share the index.
    #[inline(always)]
    pub fn index_rows<'a, T: DeviceCopy, A, const N: usize>(
        self,
        rows: Strided<'a, [T; N], A>,
        position: Position,
        spot: &'static Spot,
    ) -> Strided<'a, T, A> {
        if position.or_past_end() >= N {
            let start = rows
                .first
                .wrapping_byte_add(rows.stride * (self.first_thread() - self.thread(0)))
                .addr();
            self.resident.out_of_bounds(
                BadIndex::Element(position),
                start,
                N,
                spot,
                self.first_thread(),
            );
        }
        rows.inner(position.or_past_end() * size_of::<T>())
    }

    /// `view[indices]`. Indices that the macro couldn't follow are often neighbours all the same.
    #[inline(always)]
    pub fn index_by_lanes<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        self,
        view: View<'a, C, A>,
        indices: &Lanes<I, P>,
        spot: &'static Spot,
    ) -> Scattered<'a, C::Item, A> {
        let (all, ramp) = (
            Scattered::everywhere(view),
            Ramp::<I, P>::starting_at(indices.lane(0)),
        );
        let in_order = const { size_of::<I>() >= 4 }
            && vector_compare::<S, op::Eq, I, P, I, P>(self.simd, indices, &self.spread(ramp)).bits
                == u16::MAX;
        if in_order && ramp.start_within(C::items(view).len()).is_some() {
            return Scattered {
                neighbours: true,
                ..all.advanced(self, &positions(self.simd, indices))
            };
        }
        self.index_scattered(all, indices, spot)
    }

    /// `places[indices]`.
    #[inline(always)]
    pub fn index_scattered<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        self,
        places: Scattered<'a, C, A>,
        indices: &Lanes<I, P>,
        spot: &'static Spot,
    ) -> Scattered<'a, C::Item, A> {
        let (positions, lengths) = (positions(self.simd, indices), places.lengths());
        let beyond = vector_compare::<S, op::Ge, _, _, _, _>(self.simd, &positions, &lengths).bits;
        let outside = beyond & self.mask.bits;
        if outside != 0 {
            let lane = outside.trailing_zeros() as usize;
            self.fault(
                BadIndex::Element(black_box(indices.copy()).lane(lane).position()),
                places,
                lane,
                spot,
            );
        }
        // Lanes that are idle but in bounds count as checked, so that a gather needs no branch.
        Scattered {
            checked: places.checked & !beyond,
            ..places.advanced(self, &positions)
        }
    }

    /// `places[start..end]`, or `places[start..=end]`; with no end, to the end of each.
    #[inline(always)]
    pub fn slice_scattered<'a, C: Collection + ?Sized, A>(
        self,
        places: Scattered<'a, C, A>,
        bounds: impl Fn(usize) -> Bounds,
        spot: &'static Spot,
    ) -> Scattered<'a, [C::Item], A> {
        let (mut starts, mut lengths, available) = ([0; WIDTH], [0; WIDTH], places.lengths());
        for lane in self.lanes() {
            match bounds(lane).within(available.lane(lane) as usize) {
                Some(range) => {
                    (starts[lane], lengths[lane]) = (range.start as u64, range.len() as u64)
                }
                None => self.fault(BadIndex::Range(bounds(lane)), places, lane, spot),
            }
        }
        Scattered {
            lengths,
            ..places.advanced(self, &Lanes::of(starts))
        }
    }

    /// `places.len()`.
    #[inline(always)]
    pub fn lengths<C: Collection + ?Sized, A, P: Proof<usize>, const NEED: u8>(
        self,
        _: Slot<usize, P, NEED>,
        places: Scattered<'_, C, A>,
    ) -> Lanes<usize, P> {
        convert::integers(self.simd, &places.lengths())
    }

    #[inline(always)]
    fn fault<C: Collection + ?Sized, A>(
        self,
        bad: BadIndex,
        places: Scattered<'_, C, A>,
        lane: usize,
        spot: &'static Spot,
    ) -> ! {
        // A copy of its own, or indexing it by the lane would keep the original out of registers.
        let places = black_box(places);
        let (start, len) = (
            places.address(lane).addr(),
            places.lengths().lane(lane) as usize,
        );
        self.resident
            .out_of_bounds(bad, start, len, spot, self.thread(lane))
    }
}
