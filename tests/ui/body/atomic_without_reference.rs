use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    atomicAdd(out[0], 1.0);
}

fn main() {}
