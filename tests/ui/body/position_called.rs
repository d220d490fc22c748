use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out[threadIdx().x] = 1.0;
}

fn main() {}
