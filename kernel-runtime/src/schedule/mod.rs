//! A model of where and when a card runs blocks.
//!
//! Every block is taken to last equally long, so time passes in *waves*. Blocks start in order,
//! and spread over the multiprocessors before they double up. Nothing here is kept per block.

mod timeline;
mod waves;
mod workload;

pub use timeline::Timeline;
pub use waves::{Placement, Schedule};
pub use workload::Workload;
