//! The limits on blocks and grids.

use super::{Candidate, Limits};
use crate::card::MAX_BLOCK_THREADS;
use crate::diagnostic::Finding;
use crate::diagnostic::FindingKind::InvalidConfiguration;
use crate::dim3::Dim3;
use crate::launch::Extent;

const AXES: [char; 3] = ['x', 'y', 'z'];

impl Candidate<'_> {
    pub(super) fn check_block(&self, limits: Limits<'_>) -> Result<Dim3, Finding> {
        let block = self.call.block;
        self.check_positive("block", block)?;
        let most = limits.card.max_threads_per_block;
        if block.volume() > most as i128 {
            let reason = format!("{}, and {limits} allows at most {most}", self.block_size());
            return Err(self.smaller_block(reason, most));
        }
        if block.volume() > MAX_BLOCK_THREADS as i128 {
            let size = self.block_size();
            let reason = format!("{size}, and no virtual GPU runs more than {MAX_BLOCK_THREADS}");
            return Err(self.smaller_block(reason, MAX_BLOCK_THREADS));
        }
        let fix = "put the longest axis in x, or use a smaller block and more blocks";
        self.check_axes("block", block, limits.card.max_block_dim, limits, fix)
    }

    pub(super) fn check_grid(&self, limits: Limits<'_>) -> Result<Dim3, Finding> {
        let extent = self.call.grid;
        self.check_positive("grid", extent)?;
        let fix =
            "spread the blocks over other axes, or let each thread loop over several elements";
        let grid = self.check_axes("grid", extent, limits.card.max_grid_dim, limits, fix)?;
        if usize::try_from(extent.volume()).is_err() {
            let reason = format!("a grid of {extent} has more blocks than a `usize` counts");
            return Err(self
                .refuse(InvalidConfiguration, reason)
                .help("use fewer blocks, and let each thread loop over several elements"));
        }
        Ok(grid)
    }

    pub(super) fn check_block_options(&self, block: Dim3) -> Result<(), Finding> {
        if let Some(only) = self.options.block.filter(|&only| only != block) {
            let reason =
                format!("the block is {block}, and its `block` option accepts only {only}");
            return Err(self
                .refuse(InvalidConfiguration, reason)
                .help(format!("launch it with a block of {only}")));
        }
        if let Some(most) = self
            .options
            .launch_bounds
            .filter(|&most| block.volume() > most)
        {
            let reason = format!("{}, and it has `launch_bounds = {most}`", self.block_size());
            return Err(self.smaller_block(reason, most));
        }
        Ok(())
    }

    fn check_positive(&self, what: &str, extent: Extent) -> Result<(), Finding> {
        let Some(axis) = extent.0.iter().position(|&size| size < 1) else {
            return Ok(());
        };
        let (axis, size) = (AXES[axis], extent.0[axis]);
        let fix = match (size, axis) {
            (0, 'x') => "skip the launch when there is no work, and round sizes up with `div_ceil`",
            (0, _) => "give an unused axis the size 1, and round sizes up with `div_ceil`",
            _ => "look for a subtraction or an overflow where the size is worked out",
        };
        let reason =
            format!("the {what} is {size} on axis {axis}, and every axis must be at least 1");
        Err(self.refuse(InvalidConfiguration, reason).help(fix))
    }

    fn check_axes(
        &self,
        what: &str,
        extent: Extent,
        largest: Dim3,
        limits: Limits<'_>,
        fix: &str,
    ) -> Result<Dim3, Finding> {
        let check = |axis: usize, most: usize| {
            let (axis, size) = (AXES[axis], extent.0[axis]);
            let fitting = usize::try_from(size).ok().filter(|&size| size <= most);
            fitting.ok_or_else(|| {
                let reason = format!(
                    "the {what} is {size} on axis {axis}, and {limits} allows at most {most}"
                );
                self.refuse(InvalidConfiguration, reason).help(fix)
            })
        };
        Ok(Dim3::new(
            check(0, largest.x)?,
            check(1, largest.y)?,
            check(2, largest.z)?,
        ))
    }

    fn block_size(&self) -> String {
        let block = self.call.block;
        match (block.0, block.volume()) {
            (_, i128::MAX) => "the block has too many threads to count".to_owned(),
            ([_, 1, 1], threads) => format!("the block has {threads} threads"),
            (_, threads) => format!("a block of {block} is {threads} threads"),
        }
    }

    fn smaller_block(&self, reason: String, most: usize) -> Finding {
        let example = match self.call.block.0 {
            [_, 1, 1] => most.to_string(),
            _ => {
                let side = 1 << most.isqrt().checked_ilog2().unwrap_or(0);
                format!("({}, {side})", most / side)
            }
        };
        self.refuse(InvalidConfiguration, reason).help(format!(
            "use a smaller block, such as {example}, and more blocks"
        ))
    }
}
