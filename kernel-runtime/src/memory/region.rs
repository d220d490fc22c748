//! The global memory behind one argument of a launch.

use super::{Data, DeviceCopy, Layout};

/// Where a buffer argument lies and what it holds.
#[derive(Debug)]
pub struct Region {
    pub(crate) start: usize,
    pub(crate) bytes: usize,
    /// How many bytes into its `DeviceBuffer` it starts: whole elements, and 0 for host memory.
    pub(crate) buffer_offset: usize,
    pub(crate) element: Layout,
    pub(crate) writable: bool,
    /// The one width of every access during the launch, or 0 if accesses take a lock.
    pub(super) grain: usize,
}

impl Region {
    #[inline]
    pub(super) fn new<T: Data + ?Sized>(data: *const T, writable: bool) -> Self {
        let (start, element) = (data.addr(), T::Element::LAYOUT);
        let grain = element
            .grain
            .filter(|&grain| start.is_multiple_of(grain))
            .unwrap_or(0);
        Self {
            start,
            bytes: T::bytes(data),
            buffer_offset: 0,
            element,
            writable,
            grain,
        }
    }

    /// How far into the region the `bytes` at `address` start, if they are all inside it.
    #[inline]
    pub(crate) fn offset_of(&self, address: usize, bytes: usize) -> Option<usize> {
        offset_within(self.start, self.bytes, address, bytes)
    }
}

#[inline]
pub(super) fn offset_within(
    start: usize,
    size: usize,
    address: usize,
    bytes: usize,
) -> Option<usize> {
    let offset = address.wrapping_sub(start);
    (offset <= size && bytes <= size - offset).then_some(offset)
}
