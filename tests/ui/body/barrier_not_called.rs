use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    __syncthreads;
}

fn main() {}
