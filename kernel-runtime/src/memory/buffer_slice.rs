//! Parts of a `DeviceBuffer`, to be passed to a launch.

use std::fmt;
use std::ops::{Bound, Range, RangeBounds};
use std::sync::Arc;

use super::Usage;

/// Part of a [`DeviceBuffer`](crate::DeviceBuffer), as the argument of a `&[T]` parameter.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct DeviceSlice<'a, T> {
    buffer: &'a [T],
    usage: &'a Arc<Usage>,
    range: UncheckedRange,
}

/// Part of a [`DeviceBuffer`](crate::DeviceBuffer), as the argument of a `&mut [T]` parameter.
#[non_exhaustive]
pub struct DeviceSliceMut<'a, T> {
    buffer: &'a mut [T],
    usage: &'a Arc<Usage>,
    range: UncheckedRange,
}

/// Wider than `usize`, so that `..=usize::MAX` has an end.
#[derive(Clone, Copy)]
struct UncheckedRange {
    start: u128,
    end: u128,
}

/// A range that isn't inside its buffer.
pub(crate) struct BadRange {
    pub start: u128,
    pub end: u128,
    pub buffer_len: usize,
}

/// The elements of a slice, and how many bytes into their buffer they start.
pub(crate) struct Part<'a, Elements> {
    pub usage: &'a Arc<Usage>,
    pub elements: Elements,
    pub offset: usize,
}

impl UncheckedRange {
    fn new(range: &impl RangeBounds<usize>, len: usize) -> Self {
        let start = match range.start_bound() {
            Bound::Included(&start) => start as u128,
            Bound::Excluded(&before) => before as u128 + 1,
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last as u128 + 1,
            Bound::Excluded(&end) => end as u128,
            Bound::Unbounded => len as u128,
        };
        Self { start, end }
    }

    fn check(self, buffer_len: usize) -> Result<Range<usize>, BadRange> {
        let Self { start, end } = self;
        if start <= end && end <= buffer_len as u128 {
            Ok(start as usize..end as usize)
        } else {
            Err(BadRange {
                start,
                end,
                buffer_len,
            })
        }
    }
}

impl<'a, T> DeviceSlice<'a, T> {
    pub(super) fn new(
        buffer: &'a [T],
        usage: &'a Arc<Usage>,
        range: &impl RangeBounds<usize>,
    ) -> Self {
        let range = UncheckedRange::new(range, buffer.len());
        Self {
            buffer,
            usage,
            range,
        }
    }

    pub(crate) fn part(&self) -> Result<Part<'a, &'a [T]>, BadRange> {
        let range = self.range.check(self.buffer.len())?;
        Ok(Part {
            usage: self.usage,
            offset: range.start * size_of::<T>(),
            elements: &self.buffer[range],
        })
    }
}

impl<'a, T> DeviceSliceMut<'a, T> {
    pub(super) fn new(
        buffer: &'a mut [T],
        usage: &'a Arc<Usage>,
        range: &impl RangeBounds<usize>,
    ) -> Self {
        let range = UncheckedRange::new(range, buffer.len());
        Self {
            buffer,
            usage,
            range,
        }
    }

    pub(crate) fn into_part(self) -> Result<Part<'a, &'a mut [T]>, BadRange> {
        let range = self.range.check(self.buffer.len())?;
        Ok(Part {
            usage: self.usage,
            offset: range.start * size_of::<T>(),
            elements: &mut self.buffer[range],
        })
    }

    pub(crate) fn reborrow(&mut self) -> DeviceSliceMut<'_, T> {
        DeviceSliceMut {
            buffer: self.buffer,
            usage: self.usage,
            range: self.range,
        }
    }

    pub(crate) fn read_only(&self) -> DeviceSlice<'_, T> {
        DeviceSlice {
            buffer: self.buffer,
            usage: self.usage,
            range: self.range,
        }
    }

    pub(crate) fn into_read_only(self) -> DeviceSlice<'a, T> {
        DeviceSlice {
            buffer: self.buffer,
            usage: self.usage,
            range: self.range,
        }
    }
}

impl<T> fmt::Debug for DeviceSlice<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DeviceSlice({}..{})", self.range.start, self.range.end)
    }
}

impl<T> fmt::Debug for DeviceSliceMut<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "DeviceSliceMut({}..{})",
            self.range.start, self.range.end
        )
    }
}
