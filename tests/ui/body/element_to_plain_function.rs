use kernel_runtime::prelude::*;

fn twice(value: &f32) -> f32 {
    2.0 * value
}

#[kernel]
fn k(out: &mut [f32]) {
    out[0] = twice(&out[1]);
}

fn main() {}
