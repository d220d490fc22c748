//! Buffers as a launch holds them while its kernel runs.

use std::marker::PhantomData;
use std::ptr::NonNull;
use std::sync::Arc;

use super::{Data, Region, Usage, View, Writable};

/// The argument of a `&T` parameter.
#[derive(Debug)]
pub struct ReadArg<'a, T: ?Sized> {
    data: &'a T,
    region: Region,
}

impl<'a, T: Data + ?Sized> ReadArg<'a, T> {
    /// Lends `data` to a launch.
    #[inline]
    pub fn new(data: &'a T) -> Self {
        Self {
            data,
            region: Region::new(data, false),
        }
    }

    /// Notes that the data starts this many bytes into the `DeviceBuffer` of this `usage`.
    pub(crate) fn at_offset(mut self, bytes: usize, usage: &Arc<Usage>) -> Self {
        self.region.buffer_offset = bytes;
        self.region.usage = Some(Arc::clone(usage));
        self
    }

    /// The memory behind the argument.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// What the kernel sees: nothing can change it, so it is an ordinary reference.
    #[inline(always)]
    pub fn get(&self) -> &T {
        self.data
    }
}

/// The argument of a `&mut T` parameter.
#[derive(Debug)]
pub struct WriteArg<'a, T: ?Sized> {
    data: NonNull<T>,
    region: Region,
    borrow: PhantomData<&'a mut T>,
}

// SAFETY: a shared `WriteArg` only hands out views that name its region, and those tolerate races.
unsafe impl<T: Data + ?Sized> Sync for WriteArg<'_, T> {}

impl<'a, T: Data + ?Sized> WriteArg<'a, T> {
    /// Lends `data` to a launch.
    #[inline]
    pub fn new(data: &'a mut T) -> Self {
        let data = NonNull::from(data);
        Self {
            data,
            region: Region::new(data.as_ptr(), true),
            borrow: PhantomData,
        }
    }

    /// Notes that the data starts this many bytes into the `DeviceBuffer` of this `usage`.
    pub(crate) fn at_offset(mut self, bytes: usize, usage: &Arc<Usage>) -> Self {
        self.region.buffer_offset = bytes;
        self.region.usage = Some(Arc::clone(usage));
        self
    }

    /// The memory behind the argument.
    pub fn region(&self) -> &Region {
        &self.region
    }

    /// What the kernel sees.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T, Writable> {
        // SAFETY: `data` is borrowed exclusively for as long as `self` lives, and every view of it
        // is made here, with the same region.
        unsafe { View::new(self.data, Some(&self.region)) }
    }
}
