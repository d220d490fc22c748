//! From trees to code.

mod blame;
mod description;
mod device;
mod entry;
mod kernel;
mod lints;
mod options;
mod spots;
mod threads;

pub(crate) use blame::panic_if_refused;
pub(crate) use device::device;
pub(crate) use entry::entry;
pub(crate) use kernel::kernel;
