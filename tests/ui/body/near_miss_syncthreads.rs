use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    syncthreads();
}

fn main() {}
