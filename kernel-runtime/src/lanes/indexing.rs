//! Indexing and slicing for the active lanes: the bounds checks that every place rests on.

use std::hint::{black_box, cold_path};

use fearless_simd::Simd;

use super::arithmetic::vector_compare;
use super::culprit::Culprit;
use super::gang::Gang;
use super::places::Collection;
use super::ramp::Ramp;
use super::scattered::Scattered;
use super::slot::{Proof, Proven, Slot};
use super::strided::Strided;
use super::value::Lanes;
use super::{WIDTH, convert, op};
use crate::diagnostic::Spot;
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
        &self,
        sequence: Q,
        subscript: I,
        spot: &'static Spot,
    ) -> I::Part {
        match subscript.pick(sequence) {
            Some(part) => part,
            None => self.culprit().out_of_bounds(
                subscript.bad(),
                sequence.start(),
                sequence.length(),
                spot,
            ),
        }
    }

    /// `view.cast::<U>()`.
    #[inline(always)]
    pub fn cast_view<'a, U: DeviceCopy, T: Data + ?Sized, A>(
        &self,
        view: View<'a, T, A>,
        spot: &'static Spot,
    ) -> View<'a, [U], A> {
        self.block
            .resident
            .cast(view, spot, self.culprit().thread())
    }

    /// `places.cast::<U>()`.
    #[inline(always)]
    pub fn cast_scattered<'a, U: DeviceCopy, C: Collection + ?Sized, A>(
        &self,
        places: Scattered<'a, C, A>,
        spot: &'static Spot,
    ) -> Scattered<'a, [U], A> {
        let (mut lengths, mut checked, mut aligned) = ([0; WIDTH], 0, None::<usize>);
        for lane in self.lanes() {
            let Some(items) = places.items_of(lane) else {
                continue;
            };
            // Finding how far into its buffer a place lies is slow, so one lane does it for all.
            let like_an_earlier = aligned.is_some_and(|earlier| {
                items
                    .address()
                    .abs_diff(earlier)
                    .is_multiple_of(align_of::<U>())
            });
            let cast = match items.reinterpret::<U>() {
                Some(cast) if like_an_earlier => cast,
                _ => self.alone(lane).cast_view(items, spot),
            };
            (lengths[lane], aligned) = (cast.len() as u64, Some(items.address()));
            checked |= 1 << lane;
        }
        Scattered {
            lengths,
            ..Scattered::new(places.anchor, places.base, places.offsets, checked)
        }
    }

    /// `view[ramp]`: one range check for the gang.
    #[inline(always)]
    pub fn index_by_ramp<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        &self,
        view: View<'a, C, A>,
        ramp: Ramp<I, P>,
        spot: &'static Spot,
    ) -> Strided<'a, C::Item, A> {
        let items = C::items(view);
        let (start, checked, whole) = match ramp.start_within(items.len()) {
            Some(start) => (start, u16::MAX, true),
            None => {
                cold_path();
                let start = self.check_ramp(ramp, items.address(), items.len(), spot);
                (start, self.mask.bits, false)
            }
        };
        Strided {
            anchor: items.anchor(),
            first: items.as_ptr().cast::<C::Item>().wrapping_add(start),
            stride: size_of::<C::Item>(),
            checked,
            whole,
        }
    }

    /// Checks the first and the last active lane, and returns where lane 0 would be.
    #[inline(always)]
    fn check_ramp<I: Integer, P: Proof<I>>(
        &self,
        ramp: Ramp<I, P>,
        start: usize,
        len: usize,
        spot: &'static Spot,
    ) -> usize {
        let first = self.culprit().lane();
        let span = ((self.mask.bits >> first) | 1).ilog2() as usize;
        let low = ramp.lane(first).position().or_past_end();
        let high = ramp.lane(first + span).position().or_past_end();
        if high >= len || high.checked_sub(low) != Some(span) {
            bad_ramp(self.culprit(), ramp, start, len, spot);
        }
        low.wrapping_sub(first)
    }

    /// `rows[position]`, where each lane has its own array and all share the index.
    #[inline(always)]
    pub fn index_rows<'a, T: DeviceCopy, A, const N: usize>(
        &self,
        rows: Strided<'a, [T; N], A>,
        position: Position,
        spot: &'static Spot,
    ) -> Strided<'a, T, A> {
        if position.or_past_end() >= N {
            let culprit = self.culprit();
            let start = rows.first.wrapping_byte_add(rows.stride * culprit.lane());
            culprit.out_of_bounds(BadIndex::Element(position), start.addr(), N, spot);
        }
        rows.inner(position.or_past_end() * size_of::<T>())
    }

    /// `view[indices]`. Indices that the macro couldn't follow are often neighbours all the same.
    #[inline(always)]
    pub fn index_by_lanes<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        &self,
        view: View<'a, C, A>,
        indices: &Lanes<I, P>,
        spot: &'static Spot,
    ) -> Scattered<'a, C::Item, A> {
        let (items, positions) = (C::items(view), positions(self.simd, indices));
        let places = Scattered::everywhere(view).advanced(self, &positions);
        if const { size_of::<I>() >= 4 } {
            let ramp = Ramp::<I, P>::starting_at(indices.lane(0));
            let same =
                vector_compare::<S, op::Eq, I, P, I, P>(self.simd, indices, &self.spread(ramp));
            if same.bits == u16::MAX
                && let Some(start) = ramp.start_within(items.len())
            {
                let first = items.as_ptr().cast::<C::Item>().wrapping_add(start);
                let in_order = Some(first.cast());
                return Scattered { in_order, ..places };
            }
        }
        let lengths = Lanes::of([items.len() as u64; WIDTH]);
        if let Some(lane) = self.first_beyond(&positions, &lengths) {
            let bad = BadIndex::Element(black_box(indices.copy()).lane(lane).position());
            let culprit = self.culprit().in_lane(lane);
            culprit.out_of_bounds(bad, items.address(), items.len(), spot);
        }
        Scattered {
            slice_bytes: view.bytes() as u64,
            ..places
        }
    }

    /// The first active lane whose position is not below its length.
    #[inline(always)]
    fn first_beyond(
        &self,
        positions: &Lanes<u64, Proven>,
        lengths: &Lanes<u64, Proven>,
    ) -> Option<usize> {
        let beyond = vector_compare::<S, op::Ge, _, _, _, _>(self.simd, positions, lengths);
        let outside = beyond.bits & self.mask.bits;
        if outside == 0 {
            return None;
        }
        Some(outside.trailing_zeros() as usize)
    }

    /// `places[indices]`.
    #[inline(always)]
    pub fn index_scattered<'a, C: Collection + ?Sized, A, I: Integer, P: Proof<I>>(
        &self,
        places: Scattered<'a, C, A>,
        indices: &Lanes<I, P>,
        spot: &'static Spot,
    ) -> Scattered<'a, C::Item, A> {
        let positions = positions(self.simd, indices);
        if let Some(lane) = self.first_beyond(&positions, &places.lengths()) {
            let index = black_box(indices.copy()).lane(lane);
            self.fault(BadIndex::Element(index.position()), places, lane, spot);
        }
        places.advanced(self, &positions)
    }

    /// `places[start..end]`, or `places[start..=end]`; with no end, to the end of each.
    #[inline(always)]
    pub fn slice_scattered<'a, C: Collection + ?Sized, A>(
        &self,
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
        &self,
        _: Slot<usize, P, NEED>,
        places: Scattered<'_, C, A>,
    ) -> Lanes<usize, P> {
        convert::integers(self.simd, &places.lengths())
    }

    #[inline(always)]
    fn fault<C: Collection + ?Sized, A>(
        &self,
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
        let culprit = self.culprit().in_lane(lane);
        culprit.out_of_bounds(bad, start, len, spot)
    }
}

#[cold]
#[inline(never)]
fn bad_ramp<I: Integer, P: Proof<I>>(
    culprit: Culprit<'_>,
    ramp: Ramp<I, P>,
    start: usize,
    len: usize,
    spot: &'static Spot,
) -> ! {
    for lane in lanes(culprit.lanes().into()) {
        let position = ramp.lane(lane).position();
        if position.or_past_end() >= len {
            let culprit = culprit.in_lane(lane);
            culprit.out_of_bounds(BadIndex::Element(position), start, len, spot);
        }
    }
    culprit.panicked(spot);
    panic!("an index wraps around its type between neighbouring threads; use a wider type")
}
