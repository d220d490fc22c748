use kernel_runtime::prelude::*;

#[kernel]
fn k(input: &[f32], out: &mut [f32]) {
    out[0] = missing(input[0]);
}

fn main() {}
