//! A profile as a table, as JSON, as a trace and as a page.

mod columns;
mod document;
mod html;
mod json;
mod table;
mod trace;

use super::Profile;
use crate::dim3::Dim3;
use crate::wording::{counted, percent};

impl Profile {
    /// `<<<(8, 8), 256>>>`.
    fn chevrons(&self) -> String {
        let brief = |size: Dim3| match size {
            Dim3 { x, y: 1, z: 1 } => x.to_string(),
            Dim3 { x, y, z: 1 } => format!("({x}, {y})"),
            _ => size.to_string(),
        };
        format!(
            "<<<{}, {}>>>",
            brief(self.measured.grid),
            brief(self.measured.block)
        )
    }

    /// `100%, with 2 blocks (64 warps) on a multiprocessor, limited by warps`.
    fn occupancy_in_words(&self) -> String {
        let occupancy = self.occupancy();
        format!(
            "{}, with {} ({}) on a multiprocessor, limited by {}",
            percent(occupancy.fraction),
            counted(occupancy.blocks_per_multiprocessor, "block"),
            counted(occupancy.warps_per_multiprocessor, "warp"),
            occupancy.limited_by,
        )
    }
}
