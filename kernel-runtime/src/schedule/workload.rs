//! A launch, as much of it as the scheduler sees.

use crate::card::{Card, Occupancy};
use crate::diagnostic::{Finding, FindingKind};
use crate::wording::{counted, grouped};

/// A launch as the blocks it has and the room that each takes. See [`Card::schedule`] and
/// [`Card::timeline`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Workload {
    /// The blocks of the grid.
    pub blocks: u64,
    /// The threads of a block.
    pub block_threads: usize,
    /// The registers of a thread; 0 if they are not known, and so limit nothing.
    pub registers: usize,
    /// The shared memory of a block, static and dynamic.
    pub shared_bytes: usize,
    /// Any number that stands for its stream.
    pub stream: usize,
}

impl Workload {
    /// A launch on stream 0 that only its threads limit.
    #[must_use]
    pub const fn new(blocks: u64, block_threads: usize) -> Self {
        Self {
            blocks,
            block_threads,
            registers: 0,
            shared_bytes: 0,
            stream: 0,
        }
    }

    /// Sets the registers of a thread.
    #[must_use]
    pub const fn registers(self, registers: usize) -> Self {
        Self { registers, ..self }
    }

    /// Sets the shared memory of a block.
    #[must_use]
    pub const fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self {
            shared_bytes,
            ..self
        }
    }

    /// Sets the stream.
    #[must_use]
    pub const fn stream(self, stream: usize) -> Self {
        Self { stream, ..self }
    }

    pub(crate) fn occupancy(&self, card: &Card) -> Occupancy {
        card.occupancy(self.block_threads, self.registers, self.shared_bytes)
    }

    /// Fails unless the card can run it.
    pub(super) fn check(&self, card: &Card) -> Result<(), Finding> {
        use FindingKind::{InvalidConfiguration, OutOfResources};

        let (most_threads, most_blocks) = (card.max_threads_per_block, card.max_grid_dim.volume());
        let (blocks, threads) = (
            counted(self.blocks, "block"),
            counted(self.block_threads, "thread"),
        );
        let occupancy = self.occupancy(card);
        let (kind, problem, fix) = if !(1..=most_threads).contains(&self.block_threads) {
            (
                InvalidConfiguration,
                format!("a block of {threads}"),
                format!("use from 1 to {} threads a block", grouped(most_threads)),
            )
        } else if !(1..=most_blocks as u64).contains(&self.blocks) {
            (
                InvalidConfiguration,
                format!("a grid of {blocks}"),
                format!("use from 1 to {} blocks", grouped(most_blocks)),
            )
        } else if card.multiprocessors == 0 {
            (
                OutOfResources,
                "a block without a multiprocessor".to_owned(),
                "set the card's `multiprocessors` to 1 or more".to_owned(),
            )
        } else if occupancy.blocks_per_multiprocessor == 0 {
            let problem = format!(
                "a block of {threads} with {} each and {} of shared memory: it is limited by {}",
                counted(self.registers, "register"),
                counted(self.shared_bytes, "byte"),
                occupancy.limited_by,
            );
            (
                OutOfResources,
                problem,
                "use a smaller block, fewer registers or less shared memory".to_owned(),
            )
        } else {
            return Ok(());
        };
        Err(Finding::new(kind, format!("the {card} can't run {problem}")).help(fix))
    }
}
