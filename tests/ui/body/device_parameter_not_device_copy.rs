use kernel_runtime::prelude::*;

#[derive(Clone, Copy)]
struct Point {
    x: f32,
}

#[device]
fn copy(from: &[Point], to: &mut [Point]) {
    to[0].x = from[1].x;
}

#[kernel]
fn k() {
    copy(&[Point { x: 1.0 }; 2], &mut [Point { x: 0.0 }]);
}

fn main() {
    let _ = k;
}
