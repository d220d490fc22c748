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
mod atomics;
mod block;
mod call;
mod callee;
mod context;
mod convert;
mod culprit;
mod debts;
mod division;
mod eligibility;
mod erased;
mod gang;
mod grid;
mod indexing;
mod levels;
mod mask;
mod masks;
mod math;
mod moves;
pub mod op;
mod parts;
mod places;
mod prefetch;
mod ramp;
mod results;
mod scattered;
mod seats;
mod shuffle;
mod slot;
mod store;
mod strided;
mod transfer;
mod value;
mod vectors;
mod warp;

pub(crate) use callee::{Entry, LanesBody, LanesForm, NoLanes};
pub use callee::{block_form, gang_form};
pub use eligibility::{Either, Eligibility, Notes, Unless};
pub use erased::Erased;
pub(crate) use gang::Gang;
pub use grid::run_grid;
pub(crate) use levels::Level;
pub use levels::run_lanes;
pub use prefetch::History;
pub use scattered::Scattered;
pub use slot::{Slot, Unproved, need};
pub use warp::Operand;

/// The threads in a gang.
const WIDTH: usize = 16;
