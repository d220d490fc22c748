//! The profiler: what a launch would ask of a real card, line by line.
//!
//! [`profiler`] watches the threads engine, [`regroup`] turns what threads did one after another
//! into what their warp would do at once, [`request`] prices each access, and [`tally`] adds up.

mod advice;
mod both;
mod counters;
mod instruction;
mod measured;
mod output;
mod profiler;
mod regroup;
mod request;
mod summary;
mod tally;

pub use advice::{Advice, AdviceKind};
pub use counters::Counters;
pub(crate) use profiler::run_profiled;
pub use summary::{LineProfile, Profile};
