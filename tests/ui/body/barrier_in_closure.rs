use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    (0..4).for_each(|_| __syncthreads());
}

fn main() {}
