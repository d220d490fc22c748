//! The limits on shared memory, registers and resident blocks.

use super::{Candidate, Limits};
use crate::card::Card;
use crate::diagnostic::Finding;
use crate::diagnostic::FindingKind::{InvalidConfiguration, OutOfResources, Unsupported};
use crate::dim3::Dim3;

impl Candidate<'_> {
    /// Returns the dynamic bytes.
    pub(super) fn check_shared_memory(&self, limits: Limits<'_>) -> Result<usize, Finding> {
        let (fixed, dynamic) = (
            self.static_shared_bytes as i128,
            self.call.dynamic_shared_bytes,
        );
        if dynamic < 0 {
            let reason = format!("the size of dynamic shared memory is {dynamic} bytes");
            return Err(self
                .refuse(InvalidConfiguration, reason)
                .help("give a number of bytes that is 0 or more"));
        }
        let usual = limits.card.max_shared_bytes_per_block as i128;
        let utmost = limits.card.shared_bytes_with_opt_in() as i128;
        let total = fixed.saturating_add(dynamic);
        let need = || match fixed {
            0 => format!("a block needs {total} bytes of shared memory"),
            _ => format!(
                "a block needs {total} bytes of shared memory ({fixed} static + {dynamic} dynamic)"
            ),
        };

        let (reason, fix) = match self.options.max_dynamic_shared.map(|bytes| bytes as i128) {
            _ if fixed > usual => (
                format!(
                    "it has {fixed} bytes of static shared memory, and {limits} allows at most {usual}"
                ),
                if total <= utmost {
                    "make a large array dynamic (`[T]`), and opt in with `max_dynamic_shared`"
                        .to_owned()
                } else {
                    "use smaller shared arrays".to_owned()
                },
            ),
            _ if total > utmost => (
                format!("{}, and {limits} allows at most {utmost}", need()),
                format!("ask for at most {} dynamic bytes", utmost - fixed)
                    + if utmost > usual {
                        ", with that as the kernel's `max_dynamic_shared`"
                    } else {
                        ""
                    },
            ),
            None if total > usual => (
                format!(
                    "{}, and {limits} allows at most {usual} without an opt-in",
                    need()
                ),
                format!(
                    "ask for at most {} dynamic bytes, or write `#[kernel(max_dynamic_shared = {dynamic})]`",
                    usual - fixed
                ),
            ),
            // The driver turns down an opt-in that is too large, which leaves the usual limit.
            Some(opt_in) if fixed + opt_in > utmost && total > usual => (
                format!(
                    "{}, and {limits} allows at most {usual}, since it turns down `max_dynamic_shared = {opt_in}`",
                    need()
                ),
                format!("lower `max_dynamic_shared` to {} or less", utmost - fixed),
            ),
            Some(opt_in) if dynamic > opt_in => (
                format!(
                    "it is given {dynamic} bytes of dynamic shared memory, and has `max_dynamic_shared = {opt_in}`"
                ),
                format!("raise `max_dynamic_shared` to {dynamic}, or ask for fewer bytes"),
            ),
            _ => return Ok(dynamic as usize),
        };
        Err(self.refuse(OutOfResources, reason).help(fix))
    }

    pub(super) fn check_registers(&self, limits: Limits<'_>, block: Dim3) -> Result<(), Finding> {
        let Some(registers) = self.options.registers else {
            return Ok(());
        };
        let most = limits.card.max_registers_per_thread;
        if registers > most {
            let reason =
                format!("a thread uses {registers} registers, and {limits} allows at most {most}");
            return Err(self
                .refuse(OutOfResources, reason)
                .help(format!("lower `registers` to {most} or less")));
        }
        let (threads, most) = (block.volume(), limits.card.largest_block(registers));
        if threads > most {
            let reason = format!(
                "the block has {threads} threads, and at {registers} registers each {limits} allows at most {most}"
            );
            let in_all = limits.card.max_registers_per_block;
            return Err(self
                .refuse(OutOfResources, reason)
                .note(format!("a block has {in_all} registers, which are handed out to groups of warps, rounded up"))
                .help(format!("use a block of at most {most} threads, or fewer registers")));
        }
        Ok(())
    }

    /// Returns how many blocks the card holds at once.
    pub(super) fn check_residency(
        &self,
        card: &Card,
        grid: Dim3,
        block: Dim3,
        dynamic_shared_bytes: usize,
    ) -> Result<usize, Finding> {
        let (threads, blocks) = (block.volume(), grid.volume());
        let registers = self.options.registers.unwrap_or(0);
        let occupancy = card.occupancy(
            threads,
            registers,
            self.static_shared_bytes + dynamic_shared_bytes,
        );
        let (each, multiprocessors) = (occupancy.blocks_per_multiprocessor, card.multiprocessors);
        let resident = each.saturating_mul(multiprocessors);
        let room = || {
            let limit = occupancy.limited_by;
            format!(
                "it has {multiprocessors} multiprocessors with room for {each} each, limited by {limit}"
            )
        };

        if resident == 0 {
            let reason = format!("the {card} has no room for even one block of {threads} threads");
            return Err(self
                .refuse(OutOfResources, reason)
                .note(room())
                .help("use a smaller block, or raise the card's limits"));
        }
        if self.options.cooperative && !card.cooperative_launch {
            let (major, minor) = card.compute_capability;
            let reason = format!(
                "it is `cooperative`, and the {card} (compute capability {major}.{minor}) has no cooperative launch"
            );
            return Err(self.refuse(Unsupported, reason).help(
                "choose a card of capability 6.0 or later, or split the kernel in two at each `grid_sync()`",
            ));
        }
        if self.options.cooperative && blocks > resident {
            let reason = format!(
                "all {blocks} blocks of a cooperative grid must be resident, and the {card} holds {resident}"
            );
            return Err(self.refuse(OutOfResources, reason).note(room()).help(format!(
                "launch at most {resident} blocks, and let each loop over several pieces of work"
            )));
        }
        Ok(resident)
    }
}
