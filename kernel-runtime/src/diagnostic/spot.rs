//! A place in a kernel where something can go wrong.

use super::Location;

/// An entry of the table that the macros emit for each kernel and device function.
#[derive(Debug)]
pub struct Spot {
    /// The statement, access or call.
    pub location: Location,
    /// The buffer as the code spells it here, the name of the built-in, or a loop's keyword.
    pub name: &'static str,
}
