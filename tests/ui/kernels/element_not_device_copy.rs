use kernel_runtime::prelude::*;

#[derive(Clone, Copy)]
struct Point(f32);

#[kernel]
fn first(_points: &[Point]) {}

fn main() {
    launch!(first<<<1, 32>>>(&[Point(1.0)])).unwrap();
}
