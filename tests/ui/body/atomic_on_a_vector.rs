use kernel_runtime::prelude::*;

#[kernel]
fn k(sum: &mut float2) {
    atomicAdd(sum, make_float2(1.0, 2.0));
}

fn main() {}
