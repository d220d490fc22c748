use kernel_runtime::prelude::*;

#[device]
fn lane() -> f32 {
    threadIdx.x % 32
}

#[kernel]
fn k(out: &mut [f32]) {
    out[0] = lane();
}

fn main() {}
