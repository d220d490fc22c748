use kernel_runtime::prelude::*;

#[kernel]
fn scale(factor: f32, from: &[f32], to: &mut [f32]) {
    to[0] = factor * from[0];
}

fn main() {
    let mut y = vec![0.0];
    launch!(scale<<<1, 1>>>(2.0, &y, &mut y)).unwrap();
}
