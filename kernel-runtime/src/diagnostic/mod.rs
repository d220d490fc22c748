//! What went wrong, where, and how to mend it.

mod error;
mod finding;
mod kind;
mod location;
mod render;
mod site;
mod spot;
#[cfg(test)]
mod tests;

pub use error::Error;
pub use finding::Finding;
pub use kind::FindingKind;
pub use location::{Location, Source};
pub use site::Site;
pub(crate) use site::ThreadId;
pub use spot::{Spot, spot};
