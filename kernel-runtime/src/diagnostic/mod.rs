//! What went wrong, where, and how to mend it.

mod error;
mod finding;
mod kind;
mod location;
mod render;
mod site;
#[cfg(test)]
mod tests;
mod spot;

pub use error::Error;
pub use finding::Finding;
pub use kind::FindingKind;
pub use location::{Location, Source};
pub use site::Site;
pub use spot::Spot;
pub(crate) use site::ThreadId;
