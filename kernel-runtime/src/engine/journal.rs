//! How the profiler follows the threads engine: a block notes what its threads do, and hands the
//! notes over in batches. A note costs far less than a call of a [`Watcher`](super::observer::Watcher).

use std::alloc::Layout;
use std::cell::{Cell, RefCell};

use super::Resident;
use crate::diagnostic::{Location, Source, Spot};

/// A batch stays in the host's first cache.
const BATCH: usize = 256;

/// Reads the journals of one launch.
pub(crate) trait Auditor: Sync {
    /// A reader for one block at a time. It stays on one worker, and is reused when its block ends.
    fn reader(&self) -> Box<dyn Reader>;
}

pub(crate) trait Reader {
    /// The next entries of a block, in the order they were made.
    fn read(&mut self, block: &Resident<'_>, entries: &[Cell<Entry>]);
}

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) spot: &'static Spot,
    pub(crate) deed: Deed,
    /// Of an access, on the host. It may be in local memory.
    pub(crate) address: usize,
    pub(crate) thread: usize,
}

/// The spot of what happens at no place in the source.
pub(crate) static NOWHERE: Spot = Spot {
    location: Location {
        source: &Source {
            file: "",
            function: "",
            first_line: 0,
            text: "",
        },
        line: 0,
        column: 0,
        width: 0,
    },
    name: "",
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Act {
    Load,
    Store,
    /// A read-modify-write atomic.
    Update,
    /// At an `if`, a `while` or a `match`.
    Branch,
    EnterLoop,
    Turn,
    /// The thread's innermost, in any way.
    LeaveLoop,
    /// A read-only parameter goes to a plain function or a method, whose loads can't be seen.
    LendSlice,
    ReachBarrier,
    EndThread,
    /// All the live lanes of the thread's warp have met in a warp function.
    ConvergeWarp,
    OpenBarrier,
    StartBlock,
}

/// An [`Act`], its details, and the hash of the calls that led to it, in a word that is quick to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Deed(pub(crate) u64);

impl Deed {
    const ALIGN: u32 = 4;
    const AMOUNT: u32 = 9;
    const CALLS: u32 = 32;
    const LARGEST_AMOUNT: u64 = (1 << (Self::CALLS - Self::AMOUNT)) - 1;

    #[inline(always)]
    pub(crate) const fn new(act: Act) -> Self {
        Self(act as u64)
    }

    #[inline(always)]
    pub(crate) fn access(act: Act, layout: Layout) -> Self {
        let align = layout.align().trailing_zeros();
        let amount = Self::LARGEST_AMOUNT.min(layout.size() as u64 >> align);
        Self(act as u64 | (align as u64) << Self::ALIGN | amount << Self::AMOUNT)
    }

    /// `way` is 0 or 1 for a condition, and the number of the arm for a `match`.
    #[inline(always)]
    pub(crate) fn branch(way: u32) -> Self {
        Self(Act::Branch as u64 | (way as u64) << Self::AMOUNT)
    }

    #[inline(always)]
    pub(crate) fn through(self, calls: u32) -> Self {
        Self(self.0 | (calls as u64) << Self::CALLS)
    }

    #[inline(always)]
    pub(crate) fn act(self) -> Act {
        match self.0 & ((1 << Self::ALIGN) - 1) {
            0 => Act::Load,
            1 => Act::Store,
            2 => Act::Update,
            3 => Act::Branch,
            4 => Act::EnterLoop,
            5 => Act::Turn,
            6 => Act::LeaveLoop,
            7 => Act::LendSlice,
            8 => Act::ReachBarrier,
            9 => Act::EndThread,
            10 => Act::ConvergeWarp,
            11 => Act::OpenBarrier,
            _ => Act::StartBlock,
        }
    }

    #[inline(always)]
    pub(crate) fn is_access(self) -> bool {
        matches!(self.act(), Act::Load | Act::Store | Act::Update)
    }

    /// Of an access's type.
    pub(crate) fn align(self) -> usize {
        1 << ((self.0 & ((1 << Self::AMOUNT) - 1)) >> Self::ALIGN)
    }

    pub(crate) fn bytes(self) -> usize {
        (self.0 >> Self::AMOUNT & Self::LARGEST_AMOUNT) as usize * self.align()
    }

    /// A branch, whichever way it went.
    #[inline(always)]
    pub(crate) fn either_way(self) -> Self {
        Self(self.0 & !(Self::LARGEST_AMOUNT << Self::AMOUNT))
    }
}

/// One block's entries that have not been read yet.
pub(crate) struct Journal {
    entries: [Cell<Entry>; BATCH],
    len: Cell<usize>,
    reader: RefCell<Box<dyn Reader>>,
}

impl Journal {
    pub(crate) fn new(auditor: &dyn Auditor) -> Box<Self> {
        let blank = Entry {
            spot: &NOWHERE,
            deed: Deed(0),
            address: 0,
            thread: 0,
        };
        Box::new(Self {
            entries: std::array::from_fn(|_| Cell::new(blank)),
            len: Cell::new(0),
            reader: RefCell::new(auditor.reader()),
        })
    }

    #[inline(always)]
    pub(crate) fn note(&self, block: &Resident<'_>, entry: Entry) {
        let len = self.len.get() % BATCH;
        self.entries[len].set(entry);
        self.len.set(len + 1);
        if len + 1 == BATCH {
            self.hand_over(block);
        }
    }

    #[inline(never)]
    pub(crate) fn hand_over(&self, block: &Resident<'_>) {
        self.reader
            .borrow_mut()
            .read(block, &self.entries[..self.len.take()]);
    }
}
