//! The slice methods that views have.

use std::ops::Range;

use super::{Cx, Loaded, swap};
use crate::diagnostic::Spot;
use crate::memory::{Bounds, DeviceCopy, Integer, Lend, ReadOnly, View, Writable};

/// The receiver of a method that slices have. On a slice or an array the inherent `resolve` gives
/// a [`Buffer`]; on anything else [`ElementMethods`] reads it, since its own method is meant.
pub struct Receiver<'a, V> {
    view: V,
    cx: Cx<'a>,
    spot: &'static Spot,
}

impl<'a> Cx<'a> {
    /// See [`Receiver`].
    #[inline(always)]
    pub fn receiver<V>(self, view: V, spot: &'static Spot) -> Receiver<'a, V> {
        Receiver {
            view,
            cx: self,
            spot,
        }
    }
}

impl<'a, 'v, T: DeviceCopy, A> Receiver<'a, View<'v, [T], A>> {
    /// The slice.
    #[inline(always)]
    pub fn resolve(self) -> Buffer<'a, 'v, T, A> {
        Buffer {
            view: self.view,
            cx: self.cx,
            spot: self.spot,
        }
    }
}

impl<'a, 'v, T: DeviceCopy, A, const N: usize> Receiver<'a, View<'v, [T; N], A>> {
    /// The array, as a slice.
    #[inline(always)]
    pub fn resolve(self) -> Buffer<'a, 'v, T, A> {
        Buffer {
            view: self.view.unsize(),
            cx: self.cx,
            spot: self.spot,
        }
    }
}

/// See `Receiver`.
pub trait ElementMethods<T> {
    /// The value.
    fn resolve(self) -> Loaded<T>;
}

impl<T: DeviceCopy, A> ElementMethods<T> for Receiver<'_, View<'_, T, A>> {
    #[inline(always)]
    fn resolve(self) -> Loaded<T> {
        self.cx.load(self.view, self.spot)
    }
}

/// A view of a slice, with the thread that uses it.
pub struct Buffer<'a, 'v, T, A> {
    view: View<'v, [T], A>,
    cx: Cx<'a>,
    spot: &'static Spot,
}

#[allow(
    missing_docs,
    reason = "each does what it does on a slice, with values for references"
)]
impl<'a, 'v, T: DeviceCopy, A> Buffer<'a, 'v, T, A> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.view.len()
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.view.is_empty()
    }

    #[inline]
    pub fn iter(self) -> Values<'a, 'v, T, A> {
        Values {
            left: 0..self.view.len(),
            buffer: self,
        }
    }

    #[inline]
    pub fn split_at(
        self,
        middle: impl Integer,
    ) -> (View<'v, [T], ReadOnly>, View<'v, [T], ReadOnly>) {
        let (front, back) = self.halves(middle);
        (front.read_only(), back.read_only())
    }

    #[inline]
    fn halves(self, middle: impl Integer) -> (View<'v, [T], A>, View<'v, [T], A>) {
        let part = |start, end| {
            self.cx
                .index(self.view, Bounds::new(start, end, false), self.spot)
        };
        (
            part(None, Some(middle.position())),
            part(Some(middle.position()), None),
        )
    }
}

#[allow(missing_docs, reason = "each does what it does on a slice")]
impl<'v, T: DeviceCopy> Buffer<'_, 'v, T, Writable> {
    #[inline]
    pub fn split_at_mut(
        self,
        middle: impl Integer,
    ) -> (View<'v, [T], Writable>, View<'v, [T], Writable>) {
        self.halves(middle)
    }

    #[inline]
    pub fn swap(self, left: impl Integer, right: impl Integer) {
        let element = |position| self.cx.index(self.view, position, self.spot);
        swap(
            self.cx,
            element(left.position()),
            element(right.position()),
            self.spot,
        );
    }

    #[inline]
    pub fn fill(self, value: T) {
        self.view
            .elements()
            .for_each(|element| self.cx.store(element, value, self.spot));
    }

    #[inline]
    #[track_caller]
    pub fn copy_from_slice<'s>(self, source: impl Lend<'s, [T], ReadOnly>) {
        let source = source.lend();
        let (from, to) = (source.len(), self.view.len());
        assert!(
            from == to,
            "`copy_from_slice` was given {from} elements for a slice of {to}"
        );
        for (source, target) in source.elements().zip(self.view.elements()) {
            self.cx
                .store(target, self.cx.load(source, self.spot).0, self.spot);
        }
    }
}

/// A view's elements, by value, each read as it is reached.
pub struct Values<'a, 'v, T, A> {
    buffer: Buffer<'a, 'v, T, A>,
    left: Range<usize>,
}

impl<T: DeviceCopy, A> Values<'_, '_, T, A> {
    /// Does nothing, so that `iter().copied()` reads as it does on a slice.
    #[must_use]
    pub fn copied(self) -> Self {
        self
    }

    /// As [`Self::copied`].
    #[must_use]
    pub fn cloned(self) -> Self {
        self
    }

    #[inline]
    fn value(&self, index: usize) -> Option<T> {
        let Buffer { view, cx, spot } = self.buffer;
        Some(cx.load(view.element(index)?, spot).0)
    }
}

impl<T: DeviceCopy, A> Iterator for Values<'_, '_, T, A> {
    type Item = T;

    #[inline]
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    /// Skipped elements are not read, so `skip` and `step_by` can't race on them.
    #[inline]
    fn nth(&mut self, skipped: usize) -> Option<T> {
        self.left.nth(skipped).and_then(|index| self.value(index))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.left.size_hint()
    }
}

impl<T: DeviceCopy, A> DoubleEndedIterator for Values<'_, '_, T, A> {
    #[inline]
    fn next_back(&mut self) -> Option<T> {
        self.nth_back(0)
    }

    #[inline]
    fn nth_back(&mut self, skipped: usize) -> Option<T> {
        self.left
            .nth_back(skipped)
            .and_then(|index| self.value(index))
    }
}

impl<T: DeviceCopy, A> ExactSizeIterator for Values<'_, '_, T, A> {}
