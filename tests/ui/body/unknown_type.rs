use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32]) {
    out[0] = 1 as u33;
}

fn main() {}
