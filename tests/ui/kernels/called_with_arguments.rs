use kernel_runtime::prelude::*;

#[kernel]
fn scale(factor: f32, from: &[f32], to: &mut [f32]) {
    to[0] = factor * from[0];
}

fn main() {
    let (x, mut y) = (vec![1.0_f32], vec![0.0_f32]);
    scale(2.0, &x, &mut y);
}
