use kernel_runtime::prelude::*;

#[kernel]
fn k(input: &[f32], out: &mut [f32]) {
    out[input[0]] = 1.0;
}

fn main() {}
