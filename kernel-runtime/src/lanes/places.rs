//! A place in memory for each lane.
//!
//! Each kind of place knows the lanes in which it was checked, and reaches no memory in the others.

use std::ptr::NonNull;

use super::WIDTH;
use super::moves::Moves;
use crate::engine::warp::lanes;
use crate::memory::{Anchor, Data, DeviceCopy, Sharing, View, Writable, zeroed};

/// Sixteen elements in a row. An `Option` of a view would cost a test for null.
pub struct Neighbours<'a, T, A>(Anchor<'a, A>, *mut T);

impl<'a, T, A> Neighbours<'a, T, A> {
    /// # Safety
    /// As for `View::anchored`, of all sixteen.
    #[inline(always)]
    pub(super) unsafe fn new(anchor: Anchor<'a, A>, first: *mut T) -> Self {
        Self(anchor, first)
    }

    #[inline(always)]
    pub(super) fn view(self) -> View<'a, [T; WIDTH], A> {
        // SAFETY: the promise made to `new`.
        unsafe { view_at(self.0, self.1.cast()) }
    }
}

/// Where each lane's value lies.
pub trait Places<'a, T: DeviceCopy, A>: Copy {
    /// How the memory is shared.
    fn sharing(&self) -> Sharing;

    /// All sixteen, if they are neighbours in lane order and all in bounds, active or not.
    #[inline(always)]
    fn neighbours(&self) -> Option<Neighbours<'a, T, A>> {
        None
    }

    /// The place that all lanes share, if they do.
    #[inline(always)]
    fn common(&self) -> Option<View<'a, T, A>> {
        None
    }

    /// Visits the places of those of these lanes that are checked, lowest first.
    fn each(&self, lanes: u16, visit: impl FnMut(usize, View<'a, T, A>));

    /// Reads these lanes, where they can't be read as `neighbours`.
    #[inline(always)]
    fn read_some(&self, _: impl Moves, lanes: u16) -> [T; WIDTH] {
        read_each(*self, lanes)
    }
}

/// Places that can be written.
pub trait WritablePlaces<'a, T: DeviceCopy>: Places<'a, T, Writable> {
    /// Writes these lanes, where they can't be written as `neighbours`.
    #[inline(always)]
    fn write_some(&self, _: impl Moves, lanes: u16, rows: [T; WIDTH]) {
        write_each(*self, lanes, rows);
    }
}

#[inline(always)]
pub(super) fn read_each<'a, T: DeviceCopy, A>(
    places: impl Places<'a, T, A>,
    lanes: u16,
) -> [T; WIDTH] {
    let mut rows = [zeroed::<T>(); WIDTH];
    places.each(
        lanes,
        #[inline(always)]
        |lane, place| rows[lane] = place.load(),
    );
    rows
}

#[inline(always)]
pub(super) fn write_each<'a, T: DeviceCopy>(
    places: impl Places<'a, T, Writable>,
    lanes: u16,
    rows: [T; WIDTH],
) {
    places.each(
        lanes,
        #[inline(always)]
        |lane, place| place.store(rows[lane]),
    );
}

/// A full gang gets a loop that the compiler unrolls.
#[inline(always)]
pub(super) fn for_lanes(set: u16, mut visit: impl FnMut(usize)) {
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
/// As for `View::anchored`.
#[inline(always)]
pub(super) unsafe fn view_at<T, A>(anchor: Anchor<'_, A>, place: *mut T) -> View<'_, T, A> {
    // SAFETY: the caller's promise; no place is null.
    unsafe {
        std::hint::assert_unchecked(!place.is_null());
        View::anchored(NonNull::new_unchecked(place), anchor)
    }
}

impl<'a, T: DeviceCopy, A> Places<'a, T, A> for View<'a, T, A> {
    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor().sharing()
    }

    #[inline(always)]
    fn common(&self) -> Option<Self> {
        Some(*self)
    }

    #[inline(always)]
    fn each(&self, set: u16, mut visit: impl FnMut(usize, Self)) {
        for lane in lanes(set.into()) {
            visit(lane % WIDTH, *self);
        }
    }
}

impl<'a, T: DeviceCopy> WritablePlaces<'a, T> for View<'a, T, Writable> {
    /// The last lane's value is the one that stays.
    #[inline(always)]
    fn write_some(&self, _: impl Moves, lanes: u16, rows: [T; WIDTH]) {
        if let Some(last) = lanes.checked_ilog2() {
            self.store(rows[last as usize]);
        }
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
