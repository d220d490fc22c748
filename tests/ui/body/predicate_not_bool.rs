use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    __ballot_sync(FULL_MASK, threadIdx.x & 1);
}

fn main() {}
