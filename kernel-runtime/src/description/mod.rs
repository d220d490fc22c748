//! A function as data: the tree that the macros embed, and what rustc says of the names in it.

mod enumeration;
mod facts;
mod form;
pub mod tree;

pub use enumeration::{DeviceEnum, Enumeration, Variant, Variants, WithEquality, WithoutEquality};
pub use facts::{Answer, CapturesOnlySlots, Facts, describe};
pub use form::{Datum, Derefs, Field, Form, NoDeref, Record};
