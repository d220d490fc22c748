//! Kernels in a crate of edition 2024 that denies every lint a user might.

#![deny(warnings, missing_docs, clippy::pedantic, clippy::nursery)]
#![deny(
    rust_2018_idioms,
    unreachable_pub,
    unused_qualifications,
    unused_lifetimes
)]
#![deny(trivial_casts, trivial_numeric_casts, unused_import_braces)]
#![forbid(unsafe_code)]

use kernel_runtime as gpu;

pub mod library;
