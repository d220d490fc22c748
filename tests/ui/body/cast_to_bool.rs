use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    out.cast::<bool>()[0] = true;
}

fn main() {}
