use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [u32], n: usize) {
    out[N] = n as u32;
}

fn main() {}
