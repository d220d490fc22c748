use kernel_runtime::prelude::*;

#[kernel]
fn k(input: &[f32]) {
    input.cast::<float4>()[0].x = 1.0;
}

fn main() {}
