//! The thread to name in a fault.

use super::WIDTH;
use super::block::Block;
use crate::diagnostic::Spot;
use crate::engine::Resident;
use crate::memory::BadIndex;

/// The first of some lanes of a gang. It fits in two registers, and only cold code works out the
/// thread's number.
#[derive(Clone, Copy)]
pub(super) struct Culprit<'b> {
    block: &'b Block<'b>,
    gang_and_lanes: u32,
}

impl<'b> Culprit<'b> {
    #[inline(always)]
    pub(super) fn new(block: &'b Block<'b>, gang: usize, lanes: u16) -> Self {
        Self {
            block,
            gang_and_lanes: gang as u32 | (lanes as u32) << 16,
        }
    }

    #[inline(always)]
    pub(super) fn lanes(self) -> u16 {
        (self.gang_and_lanes >> 16) as u16
    }

    #[inline(always)]
    fn gang(self) -> usize {
        self.gang_and_lanes as u16 as usize
    }

    #[inline(always)]
    pub(super) fn lane(self) -> usize {
        self.lanes().trailing_zeros() as usize % WIDTH
    }

    /// The same gang's thread in another lane.
    #[inline(always)]
    pub(super) fn in_lane(self, lane: usize) -> Self {
        Self::new(self.block, self.gang(), 1 << (lane % WIDTH))
    }

    #[inline(always)]
    pub(super) fn resident(self) -> &'b Resident<'b> {
        &self.block.resident
    }

    /// Its number in its block.
    #[inline]
    pub(super) fn thread(self) -> usize {
        let row = self.block.rows.get(self.gang());
        row.map_or(0, |row| row.first_thread as usize) + self.lane()
    }

    /// Faults on a subscript that the `len` elements at address `start` don't have.
    #[cold]
    #[inline(never)]
    pub(super) fn out_of_bounds(
        self,
        bad: BadIndex,
        start: usize,
        len: usize,
        spot: &'static Spot,
    ) -> ! {
        self.resident()
            .out_of_bounds(bad, start, len, spot, self.thread())
    }

    #[cold]
    #[inline(never)]
    pub(super) fn stop_if_asked(self, spot: &'static Spot) {
        let resident = self.resident();
        let looping = (&spot.location, resident.thread(self.thread()));
        resident.worker.stop_if_asked(Some(looping));
    }

    /// Says that a panic which is on its way began here.
    #[cold]
    #[inline(never)]
    pub(super) fn panicked(self, spot: &'static Spot) {
        let resident = self.resident();
        let thread = resident.thread(self.thread());
        resident.worker.note_whereabouts(&spot.location, thread);
    }

    #[inline(always)]
    pub(super) fn guard(self, spot: &'static Spot) -> Guard<'b> {
        Guard(self, spot)
    }
}

/// Says where a panic began, if it is dropped. Where nothing can panic the compiler removes it.
#[must_use]
pub struct Guard<'b>(Culprit<'b>, &'static Spot);

impl Guard<'_> {
    /// Passes on a value that was computed without a panic.
    #[inline(always)]
    pub fn pass<T>(self, value: T) -> T {
        std::mem::forget(self);
        value
    }
}

impl Drop for Guard<'_> {
    #[inline(always)]
    fn drop(&mut self) {
        self.0.panicked(self.1);
    }
}
