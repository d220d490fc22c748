use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out[warp_size] = 1.0;
}

fn main() {}
