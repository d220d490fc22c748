//! How much memory a launch takes, counted by the allocator.

mod checker;
mod engines;
#[expect(dead_code, reason = "no time is tested")]
#[path = "../../benches/checker/growth.rs"]
mod growth;
mod meter;
mod profiler;
