//! One launch that has a card to itself.

use std::fmt;

use super::Workload;
use crate::card::{Card, Occupancy};
use crate::diagnostic::Error;
use crate::wording::{counted, grouped, percent};

/// Which block goes to which multiprocessor, in which wave. See [`Card::schedule`].
///
/// It is a model: every block lasts one wave, and blocks spread out in order. A real card also
/// spreads blocks before it doubles up, but in an order that changes from run to run.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Schedule {
    card: Card,
    workload: Workload,
    occupancy: Occupancy,
}

/// Where and when a block runs. Everything counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Placement {
    /// The wave.
    pub wave: u64,
    /// The multiprocessor.
    pub multiprocessor: usize,
    /// How many blocks of the same wave came to that multiprocessor before it.
    pub slot: usize,
}

impl Card {
    /// How this card would run a launch that has it to itself. It is an error if it can't.
    ///
    /// ```
    /// use kernel_runtime::{Card, Workload};
    ///
    /// // A million threads, on a card that holds 261,120.
    /// let schedule = Card::RTX_5090.schedule(Workload::new(3907, 256))?;
    /// assert_eq!(schedule.waves(), 4);
    /// assert_eq!(schedule.placement(171).unwrap().multiprocessor, 1);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    pub fn schedule(&self, workload: Workload) -> Result<Schedule, Error> {
        workload.check(self)?;
        Ok(Schedule::of_accepted(self, workload))
    }
}

impl Schedule {
    /// For a launch that the card is known to run.
    pub(crate) fn of_accepted(card: &Card, workload: Workload) -> Self {
        Self {
            card: *card,
            workload,
            occupancy: workload.occupancy(card),
        }
    }

    /// The card.
    pub fn card(&self) -> &Card {
        &self.card
    }

    /// The launch.
    pub fn workload(&self) -> Workload {
        self.workload
    }

    /// How full its blocks can make a multiprocessor.
    pub fn occupancy(&self) -> Occupancy {
        self.occupancy
    }

    /// The blocks that the whole card holds at once.
    pub fn blocks_per_wave(&self) -> u64 {
        self.multiprocessors()
            .saturating_mul(self.occupancy.blocks_per_multiprocessor as u64)
    }

    /// The waves, the last of which may not be full.
    pub fn waves(&self) -> u64 {
        self.workload.blocks.div_ceil(self.blocks_per_wave())
    }

    /// The blocks of the last wave.
    pub fn tail_blocks(&self) -> u64 {
        (self.workload.blocks - 1) % self.blocks_per_wave() + 1
    }

    /// The share of the card's room that the last wave leaves empty, from 0 to 1.
    pub fn idle_tail(&self) -> f64 {
        1.0 - self.tail_blocks() as f64 / self.blocks_per_wave() as f64
    }

    /// The multiprocessors that get no block in the last wave.
    pub fn idle_multiprocessors(&self) -> usize {
        self.multiprocessors().saturating_sub(self.tail_blocks()) as usize
    }

    /// Where a block runs, if the grid has it. Blocks are numbered with x fastest.
    pub fn placement(&self, block: u64) -> Option<Placement> {
        let in_wave = block % self.blocks_per_wave();
        (block < self.workload.blocks).then(|| Placement {
            wave: block / self.blocks_per_wave(),
            multiprocessor: (in_wave % self.multiprocessors()) as usize,
            slot: (in_wave / self.multiprocessors()) as usize,
        })
    }

    /// The blocks that share a multiprocessor in a wave, by slot.
    pub fn blocks_on(&self, multiprocessor: usize, wave: u64) -> impl Iterator<Item = u64> + use<> {
        let start = wave.saturating_mul(self.blocks_per_wave());
        let end = if multiprocessor < self.card.multiprocessors {
            start
                .saturating_add(self.blocks_per_wave())
                .min(self.workload.blocks)
        } else {
            0
        };
        (start.saturating_add(multiprocessor as u64)..end).step_by(self.card.multiprocessors)
    }

    fn multiprocessors(&self) -> u64 {
        self.card.multiprocessors as u64
    }
}

/// One line: `3,907 blocks in 4 waves of up to 1,020; the last has 847, and leaves 17% of the card idle`.
impl fmt::Display for Schedule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (blocks, waves) = (
            counted(self.workload.blocks, "block"),
            counted(self.waves(), "wave"),
        );
        let (room, idle) = (grouped(self.blocks_per_wave()), percent(self.idle_tail()));
        if self.tail_blocks() == self.blocks_per_wave() {
            write!(f, "{blocks} in {waves} of {room}, with no idle tail")
        } else if self.waves() == 1 {
            write!(
                f,
                "{blocks} in {waves} of up to {room}, which leaves {idle} of the card idle"
            )
        } else {
            let tail = grouped(self.tail_blocks());
            write!(
                f,
                "{blocks} in {waves} of up to {room}; the last has {tail}, and leaves {idle} of the card idle"
            )
        }
    }
}
