use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    atomic_add(&mut out[0], 1.0);
}

fn main() {}
