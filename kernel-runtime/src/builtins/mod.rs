//! The names that CUDA gives a kernel.
//!
//! `#[kernel]` and `#[device]` replace each use, so most of these items are here for rustdoc, for
//! hover, and to refuse a use anywhere else.

#![allow(non_snake_case, non_upper_case_globals)]

pub(crate) mod hints;
mod host;

/// Declares built-ins that no function can call, by a bound that never holds.
macro_rules! device_only {
    ($($(#[$doc:meta])* fn $name:ident $(<$generic:ident>)? ($($param:ident: $ty:ty),*) $(-> $output:ty)?;)*) => {$(
        $(#[$doc])*
        pub fn $name $(<$generic>)? ($($param: $ty),*) $(-> $output)?
        where
            for<'a> $crate::builtins::host::Caller<'a>: $crate::builtins::host::KernelOrDeviceFunction,
        {
            $(let _ = $param;)*
            unreachable!("the bound never holds")
        }
    )*};
}

mod atomics;
mod barriers;
mod math;
mod position;
mod warp;

pub use atomics::*;
pub use barriers::*;
pub use math::*;
pub use position::*;
pub use warp::*;
