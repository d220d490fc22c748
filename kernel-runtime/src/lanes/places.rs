//! A place in memory for each lane, and how indexing makes one from another.
//!
//! Each kind of place knows the lanes in which it was checked, and reaches no memory in the others.

use std::hint::black_box;
use std::marker::PhantomData;
use std::ptr::NonNull;

use fearless_simd::prelude::*;

use super::arithmetic::vector_compare;
use super::gang::Gang;
use super::ramp::Ramp;
use super::slot::{Proof, Proven, Slot};
use super::store::Duplicate;
use super::value::Lanes;
use super::vectors::{U64, Vector};
use super::{WIDTH, convert, op};
use crate::diagnostic::Spot;
use crate::engine::Resident;
use crate::engine::warp::lanes;
use crate::memory::{
    Anchor, BadIndex, Bounds, Data, DeviceCopy, Integer, Position, Sequence, Sharing, Subscript,
    View, field_offset,
};

/// Where each lane's value lies.
pub trait Places<'a, T, A>: Copy {
    /// Whether they are neighbours as a rule, so that code for the other case can stand aside.
    fn are_usually_neighbours(&self) -> bool;

    /// The lanes that have a place.
    fn checked(&self) -> u16;

    /// How the memory is shared.
    fn sharing(&self) -> Sharing;

    /// All sixteen, if they are neighbours in lane order and all in bounds, active or not.
    fn neighbours(&self) -> Option<View<'a, [T; WIDTH], A>>;

    /// The place that all lanes share, if they do.
    #[inline(always)]
    fn common(&self) -> Option<View<'a, T, A>> {
        None
    }

    /// Visits the places of those of these lanes that are checked, lowest first.
    fn each(&self, lanes: u16, visit: impl FnMut(usize, View<'a, T, A>));
}

/// A full gang gets a loop that the compiler unrolls.
#[inline(always)]
fn for_lanes(set: u16, mut visit: impl FnMut(usize)) {
    if set == u16::MAX {
        for lane in 0..WIDTH {
            visit(lane);
        }
    } else {
        for lane in lanes(set.into()) {
            visit(lane % WIDTH);
        }
    }
}

/// # Safety
/// As for `Anchor::view`.
#[inline(always)]
unsafe fn view_at<T, A>(anchor: Anchor<'_, A>, place: *mut T) -> View<'_, T, A> {
    // SAFETY: the caller's promise; no place is null.
    unsafe {
        std::hint::assert_unchecked(!place.is_null());
        anchor.view(NonNull::new_unchecked(place))
    }
}

/// Places at even distances, as a [`Ramp`] gives.
pub struct Strided<'a, T, A> {
    anchor: Anchor<'a, A>,
    first: *mut T,
    stride: usize,
    checked: u16,
    /// Whether all sixteen are in bounds.
    whole: bool,
}

/// Places anywhere in one buffer.
pub struct Scattered<'a, T: ?Sized, A> {
    anchor: Anchor<'a, A>,
    base: *mut u8,
    offsets: [u64; WIDTH],
    /// Of slices, which may differ from lane to lane.
    lengths: [u64; WIDTH],
    checked: u16,
    neighbours: bool,
    of: PhantomData<*mut T>,
}

macro_rules! copyable {
    ($($name:ident[$($bound:tt)*]),*) => {$(
        impl<T: $($bound)*, A> Clone for $name<'_, T, A> {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T: $($bound)*, A> Copy for $name<'_, T, A> {}

        impl<T: $($bound)*, A> Duplicate for $name<'_, T, A> {
            #[inline(always)]
            fn duplicate(&self) -> Self {
                *self
            }
        }
    )*};
}

copyable!(Strided[Sized], Scattered[?Sized]);

impl<'a, T: DeviceCopy, A> Places<'a, T, A> for View<'a, T, A> {
    #[inline(always)]
    fn are_usually_neighbours(&self) -> bool {
        false
    }

    #[inline(always)]
    fn checked(&self) -> u16 {
        u16::MAX
    }

    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor().sharing()
    }

    #[inline(always)]
    fn neighbours(&self) -> Option<View<'a, [T; WIDTH], A>> {
        None
    }

    #[inline(always)]
    fn common(&self) -> Option<Self> {
        Some(*self)
    }

    #[inline(always)]
    fn each(&self, lanes: u16, mut visit: impl FnMut(usize, Self)) {
        for_lanes(
            lanes,
            #[inline(always)]
            |lane| visit(lane, *self),
        );
    }
}

// `checked` and `whole` come from a bounds check, and later steps stay inside each element.
impl<'a, T: DeviceCopy, A> Places<'a, T, A> for Strided<'a, T, A> {
    #[inline(always)]
    fn are_usually_neighbours(&self) -> bool {
        self.stride == size_of::<T>()
    }

    #[inline(always)]
    fn checked(&self) -> u16 {
        self.checked
    }

    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor.sharing()
    }

    #[inline(always)]
    fn neighbours(&self) -> Option<View<'a, [T; WIDTH], A>> {
        // SAFETY: sixteen places in bounds, each as far from the last as it is long.
        (self.whole && self.stride == size_of::<T>())
            .then(|| unsafe { view_at(self.anchor, self.first.cast()) })
    }

    #[inline(always)]
    fn each(&self, lanes: u16, mut visit: impl FnMut(usize, View<'a, T, A>)) {
        for_lanes(
            lanes & self.checked,
            #[inline(always)]
            |lane| {
                // SAFETY: the lane is checked.
                visit(lane, unsafe {
                    view_at(
                        self.anchor,
                        self.first.wrapping_byte_add(lane * self.stride),
                    )
                });
            },
        );
    }
}

impl<'a, T: DeviceCopy, A> Places<'a, T, A> for Scattered<'a, T, A> {
    #[inline(always)]
    fn are_usually_neighbours(&self) -> bool {
        false
    }

    #[inline(always)]
    fn checked(&self) -> u16 {
        self.checked
    }

    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor.sharing()
    }

    #[inline(always)]
    fn neighbours(&self) -> Option<View<'a, [T; WIDTH], A>> {
        // SAFETY: `neighbours` is set only by the step that checks all sixteen.
        self.neighbours
            .then(|| unsafe { view_at(self.anchor, self.address(0).cast()) })
    }

    #[inline(always)]
    fn each(&self, lanes: u16, mut visit: impl FnMut(usize, View<'a, T, A>)) {
        // Indexing a copy leaves the rest of `self` in registers.
        let Self {
            anchor,
            base,
            offsets,
            ..
        } = *self;
        for_lanes(
            lanes & self.checked,
            #[inline(always)]
            |lane| {
                // SAFETY: the lane is checked.
                visit(lane, unsafe {
                    view_at(anchor, base.wrapping_add(offsets[lane] as usize).cast())
                });
            },
        );
    }
}

/// A slice or an array.
pub trait Collection: Data {
    /// What it holds.
    type Item: DeviceCopy;
    /// Its length, if the type says.
    const LENGTH: Option<usize>;

    /// A view of it as a slice.
    fn items<A>(view: View<'_, Self, A>) -> View<'_, [Self::Item], A>;
}

impl<T: DeviceCopy> Collection for [T] {
    type Item = T;
    const LENGTH: Option<usize> = None;

    #[inline(always)]
    fn items<A>(view: View<'_, Self, A>) -> View<'_, [T], A> {
        view
    }
}

impl<T: DeviceCopy, const N: usize> Collection for [T; N] {
    type Item = T;
    const LENGTH: Option<usize> = Some(N);

    #[inline(always)]
    fn items<A>(view: View<'_, Self, A>) -> View<'_, [T], A> {
        view.unsize()
    }
}

impl<'a, T: DeviceCopy, A> Strided<'a, T, A> {
    /// The field that `select` picks, in each lane.
    #[inline(always)]
    pub fn field<F: DeviceCopy>(self, select: impl FnOnce(&mut T) -> &mut F) -> Strided<'a, F, A> {
        self.inner(field_offset(select))
    }

    #[inline(always)]
    fn inner<F>(self, offset: usize) -> Strided<'a, F, A> {
        let Self {
            anchor,
            first,
            stride,
            checked,
            whole,
        } = self;
        Strided {
            anchor,
            first: first.wrapping_byte_add(offset).cast(),
            stride,
            checked,
            whole,
        }
    }

    /// The same places in their general form.
    #[inline(always)]
    pub fn scattered(self) -> Scattered<'a, T, A> {
        let offsets = std::array::from_fn(|lane| (lane * self.stride) as u64);
        Scattered::new(self.anchor, self.first.cast(), offsets, self.checked)
    }
}

impl<'a, T: ?Sized, A> Scattered<'a, T, A> {
    #[inline(always)]
    fn new(anchor: Anchor<'a, A>, base: *mut u8, offsets: [u64; WIDTH], checked: u16) -> Self {
        Self {
            anchor,
            base,
            offsets,
            lengths: [0; WIDTH],
            checked,
            neighbours: false,
            of: PhantomData,
        }
    }

    #[inline(always)]
    fn address(&self, lane: usize) -> *mut u8 {
        self.base.wrapping_add(self.offsets[lane % WIDTH] as usize)
    }

    /// The field that `select` picks, in each lane.
    #[inline(always)]
    pub fn field<F: DeviceCopy>(self, select: impl FnOnce(&mut T) -> &mut F) -> Scattered<'a, F, A>
    where
        T: DeviceCopy,
    {
        Scattered::new(
            self.anchor,
            self.base.wrapping_add(field_offset(select)),
            self.offsets,
            self.checked,
        )
    }
}

impl<'a, C: Collection + ?Sized, A> Scattered<'a, C, A> {
    /// The same slice or array in every lane.
    #[inline(always)]
    pub fn everywhere(view: View<'a, C, A>) -> Self {
        let items = C::items(view);
        Self {
            lengths: [items.len() as u64; WIDTH],
            ..Self::new(items.anchor(), items.as_ptr().cast(), [0; WIDTH], u16::MAX)
        }
    }

    #[inline(always)]
    fn lengths(&self) -> Lanes<u64, Proven> {
        Lanes::of(C::LENGTH.map_or(self.lengths, |length| [length as u64; WIDTH]))
    }

    /// The place `items` further on in each lane.
    #[inline(always)]
    fn advanced<U: ?Sized, S: Simd>(
        &self,
        gang: Gang<'_, S>,
        items: &Lanes<u64, Proven>,
    ) -> Scattered<'a, U, A> {
        let (offsets, items) = (
            <U64<S>>::of(gang.simd, &Lanes::of(self.offsets)),
            <U64<S>>::of(gang.simd, items),
        );
        let size = size_of::<C::Item>() as u64;
        let bytes = if size.is_power_of_two() {
            (items.0 << size.ilog2(), items.1 << size.ilog2())
        } else {
            (items.0 * size, items.1 * size)
        };
        let offsets: Lanes<u64, Proven> = (offsets.0 + bytes.0, offsets.1 + bytes.1).lanes();
        Scattered::new(
            self.anchor,
            self.base,
            offsets.rows(),
            self.checked & gang.mask.bits,
        )
    }
}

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
