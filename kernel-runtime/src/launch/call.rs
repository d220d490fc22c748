//! What stands between the chevrons.

use super::{Extent, IntoExtent, Size, Stream};
use crate::diagnostic::Location;

/// One `launch!`, without its kernel and arguments.
#[derive(Clone, Copy, Debug)]
pub struct LaunchCall<'a> {
    pub(super) location: &'static Location,
    /// Those of the launching crate.
    pub(super) debug_assertions: bool,
    pub(super) grid: Extent,
    pub(super) block: Extent,
    pub(super) dynamic_shared_bytes: i128,
    pub(super) stream: Option<&'a Stream>,
}

impl<'a> LaunchCall<'a> {
    /// A launch with no dynamic shared memory, on the default stream.
    #[inline]
    pub fn new(
        location: &'static Location,
        debug_assertions: bool,
        grid: impl IntoExtent,
        block: impl IntoExtent,
    ) -> Self {
        Self {
            location,
            debug_assertions,
            grid: grid.into_extent(),
            block: block.into_extent(),
            dynamic_shared_bytes: 0,
            stream: None,
        }
    }

    /// Sets the bytes of dynamic shared memory.
    #[inline]
    pub fn shared(self, bytes: impl Size) -> Self {
        Self {
            dynamic_shared_bytes: bytes.widen(),
            ..self
        }
    }

    /// Names the stream. The virtual GPU runs a launch at once on any of them.
    #[inline]
    pub fn stream(self, stream: &'a Stream) -> Self {
        Self {
            stream: Some(stream),
            ..self
        }
    }
}
