//! From trees to code.

mod blame;
mod entry;
mod kernel;
mod options;

pub(crate) use blame::{Extent, panic_if_refused};
pub(crate) use entry::entry;
pub(crate) use kernel::kernel;
