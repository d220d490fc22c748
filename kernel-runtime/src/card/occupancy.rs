//! How many blocks a multiprocessor holds at once.
//!
//! A card's fields may hold anything, so the arithmetic saturates and a unit of 0 counts as 1.

use std::fmt;

use super::{Card, MAX_BLOCK_THREADS, RegisterAllocation, WARP_SIZE};

/// How full one kernel's blocks make a multiprocessor. See [`Card::occupancy`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Occupancy {
    /// The blocks resident at once; 0 if the card can't run such a block.
    pub blocks_per_multiprocessor: usize,
    /// The warps of those blocks.
    pub warps_per_multiprocessor: usize,
    /// Those warps as a share of the most that a multiprocessor holds, from 0 to 1.
    pub fraction: f64,
    /// What leaves no room for another block.
    pub limited_by: LimitedBy,
}

/// The resources that leave no room for another block. There may be several.
///
/// It prints as a list: `warps and registers`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LimitedBy {
    /// The most warps of a multiprocessor, or threads of a block.
    pub warps: bool,
    /// The registers.
    pub registers: bool,
    /// The shared memory.
    pub shared_memory: bool,
    /// The most blocks of a multiprocessor.
    pub blocks: bool,
}

impl Card {
    /// How many blocks of `block_threads` threads fit on a multiprocessor, if each thread uses
    /// `registers` registers and each block `shared_bytes` of shared memory, static and dynamic.
    ///
    /// This is `cudaOccupancyMaxActiveBlocksPerMultiprocessor`, for a kernel that has opted in to
    /// all the shared memory it needs.
    ///
    /// ```
    /// use kernel_runtime::Card;
    ///
    /// let occupancy = Card::H100.occupancy(256, 64, 0);
    /// assert_eq!(occupancy.blocks_per_multiprocessor, 4);
    /// assert_eq!(occupancy.fraction, 0.5);
    /// assert_eq!(occupancy.limited_by.to_string(), "registers");
    /// ```
    pub fn occupancy(
        &self,
        block_threads: usize,
        registers: usize,
        shared_bytes: usize,
    ) -> Occupancy {
        let block_warps = block_threads.div_ceil(WARP_SIZE);
        let max_warps = self.max_threads_per_multiprocessor / WARP_SIZE;
        let by_warps = if (1..=self.max_threads_per_block).contains(&block_threads) {
            max_warps / block_warps
        } else {
            0
        };
        let by_registers = self.blocks_by_registers(block_warps, registers);
        let by_shared = self.blocks_by_shared_memory(shared_bytes);
        let by_blocks = self.max_blocks_per_multiprocessor;

        let blocks = by_warps.min(by_registers).min(by_shared).min(by_blocks);
        let warps = blocks * block_warps;
        Occupancy {
            blocks_per_multiprocessor: blocks,
            warps_per_multiprocessor: warps,
            fraction: warps as f64 / max_warps.max(1) as f64,
            limited_by: LimitedBy {
                warps: blocks == by_warps,
                registers: blocks == by_registers,
                shared_memory: blocks == by_shared,
                blocks: blocks == by_blocks,
            },
        }
    }

    /// The largest of the blocks that keep the most threads resident, as
    /// `cudaOccupancyMaxPotentialBlockSize` finds it; 0 if no block fits.
    pub(crate) fn suggested_block(
        &self,
        registers: usize,
        shared_bytes: usize,
        max_threads: Option<usize>,
    ) -> usize {
        let largest = self
            .largest_block(registers)
            .min(max_threads.unwrap_or(usize::MAX))
            .min(MAX_BLOCK_THREADS);
        let resident = |threads: usize| {
            let occupancy = self.occupancy(threads, registers, shared_bytes);
            occupancy.blocks_per_multiprocessor * threads
        };
        (1..=largest.div_ceil(WARP_SIZE))
            .map(|warps| largest.min(warps * WARP_SIZE))
            .filter(|&threads| resident(threads) > 0)
            .max_by_key(|&threads| resident(threads))
            .unwrap_or(0)
    }

    /// The most threads in a block when each uses `registers` registers.
    pub(crate) fn largest_block(&self, registers: usize) -> usize {
        let mut fits = 0;
        let mut too_many = self.max_threads_per_block.div_ceil(WARP_SIZE) + 1;
        while too_many - fits > 1 {
            let warps = fits.midpoint(too_many);
            match self.blocks_by_registers(warps, registers) {
                0 => too_many = warps,
                _ => fits = warps,
            }
        }
        fits.saturating_mul(WARP_SIZE)
            .min(self.max_threads_per_block)
    }

    fn blocks_by_registers(&self, block_warps: usize, registers: usize) -> usize {
        if registers == 0 || block_warps == 0 {
            return usize::MAX;
        }
        if registers > self.max_registers_per_thread {
            return 0;
        }
        let group = self.warp_allocation_unit.max(1);
        let (per_block, blocks) = match self.register_allocation {
            RegisterAllocation::PerBlock => {
                let per_block = self.registers_taken(block_warps, registers);
                (per_block, self.registers_per_multiprocessor / per_block)
            }
            RegisterAllocation::PerWarp => {
                let per_warp = self.registers_taken(1, registers);
                let charged_warps = round_up(block_warps, group);
                let warps = self.registers_per_multiprocessor / per_warp / group * group;
                (per_warp.saturating_mul(charged_warps), warps / block_warps)
            }
        };
        if per_block > self.max_registers_per_block {
            0
        } else {
            blocks
        }
    }

    fn registers_taken(&self, block_warps: usize, registers: usize) -> usize {
        let (per_warp, unit) = (
            registers.saturating_mul(WARP_SIZE),
            self.register_allocation_unit,
        );
        match self.register_allocation {
            RegisterAllocation::PerBlock => {
                let charged_warps = round_up(block_warps, self.warp_allocation_unit);
                round_up(per_warp.saturating_mul(charged_warps), unit)
            }
            RegisterAllocation::PerWarp => round_up(per_warp, unit).saturating_mul(block_warps),
        }
    }

    fn blocks_by_shared_memory(&self, shared_bytes: usize) -> usize {
        if shared_bytes > self.shared_bytes_with_opt_in() {
            return 0;
        }
        self.shared_bytes_per_multiprocessor
            .checked_div(self.shared_bytes_taken(shared_bytes))
            .unwrap_or(usize::MAX)
    }

    fn shared_bytes_taken(&self, shared_bytes: usize) -> usize {
        let needed = shared_bytes.saturating_add(self.reserved_shared_bytes_per_block);
        round_up(needed, self.shared_allocation_unit)
    }

    /// Shrinks a multiprocessor's limits to what is left beside `blocks` blocks.
    pub(crate) fn take_room(
        &mut self,
        blocks: usize,
        block_threads: usize,
        registers: usize,
        shared_bytes: usize,
    ) {
        let warps = block_threads.div_ceil(WARP_SIZE);
        let (registers, shared_bytes) = (
            self.registers_taken(warps, registers),
            self.shared_bytes_taken(shared_bytes),
        );
        for (left, each) in [
            (&mut self.max_blocks_per_multiprocessor, 1),
            (
                &mut self.max_threads_per_multiprocessor,
                round_up(block_threads, WARP_SIZE),
            ),
            (&mut self.registers_per_multiprocessor, registers),
            (&mut self.shared_bytes_per_multiprocessor, shared_bytes),
        ] {
            *left = left.saturating_sub(each.saturating_mul(blocks));
        }
    }

    /// The most shared memory that any block gets: opting in never takes any away.
    pub(crate) fn shared_bytes_with_opt_in(&self) -> usize {
        self.max_shared_bytes_per_block_opt_in
            .max(self.max_shared_bytes_per_block)
    }
}

fn round_up(value: usize, unit: usize) -> usize {
    value
        .checked_next_multiple_of(unit.max(1))
        .unwrap_or(usize::MAX)
}

impl fmt::Display for LimitedBy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = [
            (self.warps, "warps"),
            (self.registers, "registers"),
            (self.shared_memory, "shared memory"),
            (self.blocks, "blocks"),
        ]
        .into_iter()
        .filter_map(|(limits, name)| limits.then_some(name))
        .collect();
        match names.as_slice() {
            [] => f.pad("nothing"),
            [only] => f.pad(only),
            [others @ .., last] => f.pad(&format!("{} and {last}", others.join(", "))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Card;

    #[test]
    fn the_suggested_block_is_the_largest_of_the_fullest() {
        assert_eq!(Card::H100.suggested_block(32, 0, None), 1024);
        assert_eq!(Card::H100.suggested_block(32, 0, Some(100)), 64);
        assert_eq!(Card::H100.suggested_block(32, 0, Some(20)), 20);
        assert_eq!(Card::H100.suggested_block(40, 0, None), 768);
        assert_eq!(Card::RTX_4090.suggested_block(0, 0, None), 768);
        assert_eq!(Card::RTX_4090.suggested_block(0, 60_000, None), 1024);
        assert_eq!(Card::RTX_4090.suggested_block(162, 0, None), 384);
        assert_eq!(Card::GEFORCE_8600_GT.suggested_block(10, 0, None), 384);
    }

    #[test]
    fn no_block_is_suggested_where_none_fits() {
        assert_eq!(Card::GTX_460.suggested_block(64, 0, None), 0);
        assert_eq!(Card::GTX_280.suggested_block(8, 20_000, None), 0);
        assert_eq!(Card::H100.suggested_block(8, 0, Some(0)), 0);
    }

    #[test]
    fn a_card_without_a_block_limit_gets_a_suggestion() {
        let card = Card {
            max_threads_per_block: usize::MAX,
            ..Card::H100
        };
        assert_eq!(card.suggested_block(0, 0, None), 2048);
    }
}
