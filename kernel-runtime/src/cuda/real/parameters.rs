//! A launch's arguments, as the driver reads them.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use crate::cuda::HostBytes;
use crate::export::Passing;

/// The most bytes of parameters that a kernel can have.
const MOST_BYTES: usize = 32 * 1024;

#[derive(Default)]
pub(super) struct Parameters {
    bytes: Vec<MaybeUninit<u8>>,
    starts: Vec<usize>,
}

impl Parameters {
    /// # Safety
    ///
    /// `value` must be readable.
    pub unsafe fn push(&mut self, value: HostBytes, passing: &Passing) {
        let offsets = match passing {
            Passing::Parts(offsets) => &offsets[..],
            _ => &[0],
        };
        let start = self.bytes.len();
        (self.starts).extend(offsets.iter().map(|&offset| start + offset.min(value.len)));
        // SAFETY: the caller's promise.
        let bytes = unsafe { std::slice::from_raw_parts(value.start.cast(), value.len) };
        self.bytes.extend_from_slice(bytes);
    }

    pub fn push_number<T: Into<u64>>(&mut self, number: T) {
        // SAFETY: it is a local variable.
        unsafe { self.push(HostBytes::of(&number), &Passing::Whole) };
    }

    pub fn pointers(&mut self) -> Vec<*mut c_void> {
        // The driver must stay inside, whatever sizes the source gave it.
        self.bytes.reserve(MOST_BYTES);
        let first = self.bytes.as_mut_ptr();
        let pointer = |&start: &usize| first.wrapping_add(start).cast();
        self.starts.iter().map(pointer).collect()
    }
}
