use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out[0] = sqrtf(2.0);
}

fn main() {}
