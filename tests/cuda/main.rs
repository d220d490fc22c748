//! The export to CUDA C++, and launches on a real GPU.
//!
//! Tests that need NVRTC or a GPU are ignored. `.ci/nvrtc` runs the first kind, and
//! `cargo test --features cuda --test cuda -- --ignored --skip nvrtc::` the second.

#![deny(warnings)]

mod generated;
mod hardware;
mod meaning;
mod nvrtc;
mod readable;
mod unsupported;
