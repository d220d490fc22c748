//! `DeviceBuffer`s and their slices as the arguments of a launch.

use std::rc::Rc;
use std::sync::Arc;

use super::{Adapt, Mismatch, Mut, Ref};
use crate::diagnostic::FindingKind;
use crate::memory::{
    BadRange, Data, DeviceBuffer, DeviceCopy, DeviceSlice, DeviceSliceMut, ReadArg, WriteArg,
};

/// What elements of type `T` can stand for: a slice, an array, or a single `T`.
pub trait Shape<T>: Data {
    fn of(elements: &[T]) -> Result<&Self, Mismatch>;
    fn of_mut(elements: &mut [T]) -> Result<&mut Self, Mismatch>;
}

impl<T: DeviceCopy> Shape<T> for [T] {
    fn of(elements: &[T]) -> Result<&Self, Mismatch> {
        Ok(elements)
    }

    fn of_mut(elements: &mut [T]) -> Result<&mut Self, Mismatch> {
        Ok(elements)
    }
}

impl<T: DeviceCopy, const N: usize> Shape<T> for [T; N] {
    fn of(elements: &[T]) -> Result<&Self, Mismatch> {
        elements
            .as_array()
            .ok_or_else(|| Mismatch::of_length(elements.len(), N))
    }

    fn of_mut(elements: &mut [T]) -> Result<&mut Self, Mismatch> {
        let length = elements.len();
        elements
            .as_mut_array()
            .ok_or_else(|| Mismatch::of_length(length, N))
    }
}

impl<T: DeviceCopy> Shape<T> for T {
    fn of(elements: &[T]) -> Result<&Self, Mismatch> {
        <[T; 1]>::of(elements).map(|[only]| only)
    }

    fn of_mut(elements: &mut [T]) -> Result<&mut Self, Mismatch> {
        <[T; 1]>::of_mut(elements).map(|[only]| only)
    }
}

/// A buffer, a slice of one, or a pointer to either.
pub trait OnDevice {
    type Element;

    fn whole(&self) -> DeviceSlice<'_, Self::Element>;
}

/// The same, where a kernel may write.
pub trait OnDeviceMut: OnDevice {
    fn whole_mut(&mut self) -> DeviceSliceMut<'_, Self::Element>;
}

impl<T> OnDevice for DeviceBuffer<T> {
    type Element = T;

    fn whole(&self) -> DeviceSlice<'_, T> {
        self.slice(..)
    }
}

impl<T> OnDeviceMut for DeviceBuffer<T> {
    fn whole_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.slice_mut(..)
    }
}

impl<T: Copy> OnDevice for DeviceSlice<'_, T> {
    type Element = T;

    fn whole(&self) -> DeviceSlice<'_, T> {
        *self
    }
}

impl<T> OnDevice for DeviceSliceMut<'_, T> {
    type Element = T;

    fn whole(&self) -> DeviceSlice<'_, T> {
        self.read_only()
    }
}

impl<T> OnDeviceMut for DeviceSliceMut<'_, T> {
    fn whole_mut(&mut self) -> DeviceSliceMut<'_, T> {
        self.reborrow()
    }
}

/// Stands in for the deref coercion that the argument of a call would get.
macro_rules! through_pointers {
    (shared: $($shared:ty),*; unique: $($unique:ty),*) => {
        through_pointers!(@read $($shared,)* $($unique),*);
        $(impl<D: OnDeviceMut> OnDeviceMut for $unique {
            fn whole_mut(&mut self) -> DeviceSliceMut<'_, D::Element> {
                D::whole_mut(self)
            }
        })*
    };
    (@read $($pointer:ty),*) => {$(
        impl<D: OnDevice> OnDevice for $pointer {
            type Element = D::Element;

            fn whole(&self) -> DeviceSlice<'_, D::Element> {
                D::whole(self)
            }
        }
    )*};
}

through_pointers!(shared: &D, Rc<D>, Arc<D>; unique: &mut D, Box<D>);

impl<'a, T, S: Shape<T> + ?Sized> Adapt<'a, Ref<S>> for DeviceSlice<'a, T> {
    fn adapt(self) -> Result<ReadArg<'a, S>, Mismatch> {
        let part = self.part()?;
        Ok(ReadArg::new(S::of(part.elements)?).at_offset(part.offset, part.usage))
    }
}

impl<'a, T, S: Shape<T> + ?Sized> Adapt<'a, Mut<S>> for DeviceSliceMut<'a, T> {
    fn adapt(self) -> Result<WriteArg<'a, S>, Mismatch> {
        let part = self.into_part()?;
        Ok(WriteArg::new(S::of_mut(part.elements)?).at_offset(part.offset, part.usage))
    }
}

impl<'a, T, S: Shape<T> + ?Sized> Adapt<'a, Ref<S>> for DeviceSliceMut<'a, T> {
    fn adapt(self) -> Result<ReadArg<'a, S>, Mismatch> {
        Adapt::<Ref<S>>::adapt(self.into_read_only())
    }
}

impl<'a, D: OnDevice, S: Shape<D::Element> + ?Sized> Adapt<'a, Ref<S>> for &'a D {
    fn adapt(self) -> Result<ReadArg<'a, S>, Mismatch> {
        Adapt::<Ref<S>>::adapt(D::whole(self))
    }
}

impl<'a, D: OnDevice, S: Shape<D::Element> + ?Sized> Adapt<'a, Ref<S>> for &'a mut D {
    fn adapt(self) -> Result<ReadArg<'a, S>, Mismatch> {
        Adapt::<Ref<S>>::adapt(D::whole(self))
    }
}

impl<'a, D: OnDeviceMut, S: Shape<D::Element> + ?Sized> Adapt<'a, Mut<S>> for &'a mut D {
    fn adapt(self) -> Result<WriteArg<'a, S>, Mismatch> {
        Adapt::<Mut<S>>::adapt(D::whole_mut(self))
    }
}

impl From<BadRange> for Mismatch {
    fn from(
        BadRange {
            start,
            end,
            buffer_len,
        }: BadRange,
    ) -> Self {
        let problem = if start > buffer_len as u128 {
            format!("starts at {start}, past the end of a `DeviceBuffer` of length {buffer_len}")
        } else {
            format!("is the range {start}..{end} of a `DeviceBuffer` of length {buffer_len}")
        };
        Self {
            kind: FindingKind::OutOfBounds,
            problem,
            fix: format!("give a range with `start <= end` and `end <= {buffer_len}`"),
        }
    }
}
