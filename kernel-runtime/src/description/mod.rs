//! A function as data: the tree that the macros embed, and what rustc says of the names in it.

mod facts;
mod form;
pub mod tree;

pub use facts::{Answer, CapturesOnlySlots, Facts, describe};
pub use form::{Datum, Field, Form, Record};
