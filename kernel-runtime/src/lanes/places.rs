//! A place in memory for each lane.
//!
//! Each kind of place knows the lanes in which it was checked, and reaches no memory in the others.

use std::marker::PhantomData;
use std::ptr::NonNull;

use fearless_simd::Simd;

use super::WIDTH;
use super::gang::Gang;
use super::slot::Proven;
use super::store::Duplicate;
use super::value::Lanes;
use super::vectors::{U64, Vector};
use crate::engine::warp::lanes;
use crate::memory::{Anchor, Data, DeviceCopy, Sharing, View, field_offset};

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
        View::anchored(NonNull::new_unchecked(place), anchor)
    }
}

/// Places at even distances, as a [`Ramp`] gives.
pub struct Strided<'a, T, A> {
    pub(super) anchor: Anchor<'a, A>,
    pub(super) first: *mut T,
    pub(super) stride: usize,
    pub(super) checked: u16,
    /// Whether all sixteen are in bounds.
    pub(super) whole: bool,
}

/// Places anywhere in one buffer.
pub struct Scattered<'a, T: ?Sized, A> {
    pub(super) anchor: Anchor<'a, A>,
    pub(super) base: *mut u8,
    pub(super) offsets: [u64; WIDTH],
    /// Of slices, which may differ from lane to lane.
    pub(super) lengths: [u64; WIDTH],
    pub(super) checked: u16,
    pub(super) neighbours: bool,
    pub(super) of: PhantomData<*mut T>,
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
    pub(super) fn inner<F>(self, offset: usize) -> Strided<'a, F, A> {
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
    pub(super) fn address(&self, lane: usize) -> *mut u8 {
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
    pub(super) fn lengths(&self) -> Lanes<u64, Proven> {
        Lanes::of(C::LENGTH.map_or(self.lengths, |length| [length as u64; WIDTH]))
    }

    /// The place `items` further on in each lane.
    #[inline(always)]
    pub(super) fn advanced<U: ?Sized, S: Simd>(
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
