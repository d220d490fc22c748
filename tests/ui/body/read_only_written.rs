use kernel_runtime::prelude::*;

#[kernel]
fn k(input: &[f32]) {
    input[threadIdx.x] = 1.0;
}

fn main() {}
