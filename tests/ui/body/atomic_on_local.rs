use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    let mut sum = 0;
    atomicAdd(&mut sum, 1);
}

fn main() {}
