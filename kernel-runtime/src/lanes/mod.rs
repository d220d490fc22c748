//! The lanes engine: sixteen threads at a time, in SIMD registers.
//!
//! A *gang* is up to sixteen threads with consecutive `threadIdx.x` in one row of a block. The macro
//! cuts a body at its barriers into *phases*, each a loop over the block's gangs, and sorts every
//! value by shape: one scalar for all lanes, a [`Ramp`], a [`Mask`], or [`Lanes`]. Divergent control
//! flow becomes masks. Operations are computed on all lanes, but an inactive lane never panics,
//! faults or writes.
//!
//! The macro sees no types, so the generated code compiles for any. What rustc infers reaches this
//! module through [`Slot`]s, and a kernel with a type that doesn't fit runs on threads.

mod arithmetic;
mod block;
mod call;
mod convert;
mod debts;
mod eligibility;
mod gang;
mod indexing;
mod levels;
mod mask;
mod math;
mod moves;
pub mod op;
mod parts;
mod places;
mod prefetch;
mod ramp;
mod slot;
mod store;
mod transfer;
mod value;
mod vectors;
mod warp;

pub use call::device_levels;
pub(crate) use call::{Entry, LanesBody, LanesForm, NoLanes};
pub use eligibility::{Eligibility, Notes};
pub(crate) use levels::AnyBlock;
pub use levels::run_lanes;
pub use places::Scattered;
pub use prefetch::History;
pub use slot::{Slot, Unproved, need};
pub use store::{Masks, Store};
pub use warp::Operand;

/// The threads in a gang.
const WIDTH: usize = 16;
