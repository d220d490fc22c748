//! From tokens to trees, with the compile errors that need no types.

pub(crate) mod function;
pub(crate) mod shared;
mod tokens;

pub(crate) use function::{Function, Param, ParamKind, Role};
pub(crate) use tokens::{as_name, mentions, unwrapped, unwrapped_type};
