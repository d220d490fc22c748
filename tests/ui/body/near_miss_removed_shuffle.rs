use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out[0] = __shfl_down(1.0, 1);
}

fn main() {}
