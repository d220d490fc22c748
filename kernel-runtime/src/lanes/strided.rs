//! Places at even distances, as a ramp gives.

use super::WIDTH;
use super::moves::{Moves, is_word};
use super::places::{self, Neighbours, Places, WritablePlaces, for_lanes, view_at};
use super::scattered::Scattered;
use crate::memory::{
    Anchor, DeviceCopy, ReadOnly, Sharing, View, Writable, field_offset, offset_of,
};

/// `checked` and `whole` come from a bounds check, and later steps stay inside each element.
pub struct Strided<'a, T, A> {
    pub(super) anchor: Anchor<'a, A>,
    pub(super) first: *mut T,
    pub(super) stride: usize,
    pub(super) checked: u16,
    /// Whether all sixteen are in bounds.
    pub(super) whole: bool,
}

impl<T, A> Clone for Strided<'_, T, A> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, A> Copy for Strided<'_, T, A> {}

impl<'a, T: DeviceCopy, A> Places<'a, T, A> for Strided<'a, T, A> {
    #[inline(always)]
    fn sharing(&self) -> Sharing {
        self.anchor.sharing()
    }

    #[inline(always)]
    fn neighbours(&self) -> Option<Neighbours<'a, T, A>> {
        if self.whole && self.stride == size_of::<T>() {
            // SAFETY: sixteen places in bounds, each as far from the last as it is long.
            return Some(unsafe { Neighbours::new(self.anchor, self.first) });
        }
        None
    }

    #[inline(always)]
    fn each(&self, lanes: u16, mut visit: impl FnMut(usize, View<'a, T, A>)) {
        for_lanes(
            lanes & self.checked,
            #[inline(always)]
            |lane| {
                let place = self.first.wrapping_byte_add(lane * self.stride);
                // SAFETY: the lane is checked.
                visit(lane, unsafe { view_at(self.anchor, place) });
            },
        );
    }

    #[inline(always)]
    fn read_some(&self, simd: impl Moves, lanes: u16) -> [T; WIDTH] {
        if self.stride != size_of::<T>() {
            return self.read_apart(simd, lanes);
        }
        match self.load_words(simd, lanes) {
            Some(rows) => rows,
            // SAFETY: they are neighbours, and these lanes are checked.
            None => unsafe { read_aside(self.anchor, self.first, lanes & self.checked) },
        }
    }
}

impl<'a, T: DeviceCopy> WritablePlaces<'a, T> for Strided<'a, T, Writable> {
    #[inline(always)]
    fn write_some(&self, simd: impl Moves, lanes: u16, rows: [T; WIDTH]) {
        if self.stride != size_of::<T>() {
            places::write_each(*self, lanes, rows);
        } else if !self.store_words(simd, lanes, &rows) {
            // SAFETY: they are neighbours, and these lanes are checked.
            unsafe { write_aside(self.anchor, self.first, lanes & self.checked, rows) };
        }
    }
}

/// Reads some neighbours, which is rare enough to be kept out of the kernel's code.
///
/// # Safety
/// As for `Strided::neighbouring`.
#[cold]
#[inline(never)]
unsafe fn read_aside<T: DeviceCopy, A>(
    anchor: Anchor<'_, A>,
    first: *mut T,
    lanes: u16,
) -> [T; WIDTH] {
    // SAFETY: the caller's promise.
    places::read_each(
        unsafe { Strided::neighbouring(anchor, first, lanes) },
        lanes,
    )
}

/// # Safety
/// As for [`read_aside`].
#[cold]
#[inline(never)]
unsafe fn write_aside<T: DeviceCopy>(
    anchor: Anchor<'_, Writable>,
    first: *mut T,
    lanes: u16,
    rows: [T; WIDTH],
) {
    // SAFETY: the caller's promise.
    places::write_each(
        unsafe { Strided::neighbouring(anchor, first, lanes) },
        lanes,
        rows,
    );
}

impl<T: DeviceCopy> Strided<'_, T, Writable> {
    /// Writes neighbours with a masked move, if there is one for them.
    #[inline(always)]
    pub(super) fn store_words<S: Moves>(self, simd: S, lanes: u16, rows: &[T; WIDTH]) -> bool {
        if const { S::PRESENT && is_word::<T>() } && self.are_movable() {
            // SAFETY: only checked lanes are written.
            unsafe { simd.store_some(self.first, rows, lanes & self.checked) };
            return true;
        }
        false
    }
}

impl<'a, T: DeviceCopy, A> Strided<'a, T, A> {
    /// # Safety
    /// The `checked` of the sixteen elements from `first` on are as `View::anchored` asks.
    #[inline(always)]
    unsafe fn neighbouring(anchor: Anchor<'a, A>, first: *mut T, checked: u16) -> Self {
        Self {
            anchor,
            first,
            stride: size_of::<T>(),
            checked,
            whole: checked == u16::MAX,
        }
    }

    /// The elements of `all`.
    #[inline(always)]
    pub(super) fn over(all: View<'a, [T; WIDTH], A>) -> Self {
        // SAFETY: the view holds all sixteen.
        unsafe { Self::neighbouring(all.anchor(), all.as_ptr().cast(), u16::MAX) }
    }

    /// Reading idle lanes too beats a loop whose length is hard to predict.
    #[inline(always)]
    fn read_apart<S: Moves>(self, simd: S, lanes: u16) -> [T; WIDTH] {
        if const { S::PRESENT && is_word::<T>() && size_of::<T>() == 4 }
            && self.whole
            && self.sharing() != Sharing::Locks
        {
            // SAFETY: all sixteen are in bounds.
            return unsafe { simd.load_strided(self.first, self.stride) };
        }
        let all = self.whole && self.sharing() == Sharing::Private;
        places::read_each(self, if all { u16::MAX } else { lanes })
    }

    #[inline(always)]
    fn are_movable(self) -> bool {
        self.stride == size_of::<T>() && self.anchor.sharing() != Sharing::Locks
    }

    /// Reads neighbours with a masked move, if there is one for them.
    #[inline(always)]
    fn load_words<S: Moves>(self, simd: S, lanes: u16) -> Option<[T; WIDTH]> {
        if const { S::PRESENT && is_word::<T>() } && self.are_movable() {
            // SAFETY: only checked lanes are read.
            return Some(unsafe { simd.load_some(self.first, lanes & self.checked) });
        }
        None
    }

    /// The field that `select` picks, in each lane.
    #[inline(always)]
    pub fn field<F: DeviceCopy>(self, select: impl FnOnce(&mut T) -> &mut F) -> Strided<'a, F, A> {
        self.inner(field_offset(select))
    }

    /// The same where it is only read.
    #[inline(always)]
    pub fn field_to_read<F: DeviceCopy>(
        self,
        select: impl FnOnce(&T) -> &F,
    ) -> Strided<'a, F, ReadOnly> {
        Strided {
            anchor: self.anchor.read_only(),
            first: self
                .first
                .wrapping_byte_add(offset_of(|spare| select(spare)))
                .cast(),
            stride: self.stride,
            checked: self.checked,
            whole: self.whole,
        }
    }

    #[inline(always)]
    pub(super) fn inner<F>(self, offset: usize) -> Strided<'a, F, A> {
        Strided {
            anchor: self.anchor,
            first: self.first.wrapping_byte_add(offset).cast(),
            stride: self.stride,
            checked: self.checked,
            whole: self.whole,
        }
    }

    /// The same places in their general form.
    #[inline(always)]
    pub fn scattered(self) -> Scattered<'a, T, A> {
        let offsets = std::array::from_fn(|lane| (lane * self.stride) as u64);
        Scattered::new(self.anchor, self.first.cast(), offsets, self.checked)
    }
}
