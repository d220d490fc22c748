use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out[threadIdx.x] = threadIdx.x * 2;
}

fn main() {}
