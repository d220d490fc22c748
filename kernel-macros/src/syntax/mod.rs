//! From tokens to trees, with the compile errors that need no types.

pub(crate) mod function;
mod options;
pub(crate) mod shared;
mod tokens;

pub(crate) use function::{Function, Param, ParamKind, Role};
pub(crate) use options::Options;
pub(crate) use tokens::{as_name, mentions, unwrapped, unwrapped_type};
