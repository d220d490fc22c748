use kernel_runtime::prelude::*;

#[kernel]
fn k(input: &[f32], out: &mut [f32]) {
    let value: u32 = input[threadIdx.x];
    out[value] = 1.0;
}

fn main() {}
