#![deny(dead_code)]

use kernel_runtime::prelude::*;

#[kernel]
fn forgotten(out: &mut u32) {
    *out = 1;
}

fn main() {}
