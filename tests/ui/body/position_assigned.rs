use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    threadIdx.x += blockDim.x;
}

fn main() {}
