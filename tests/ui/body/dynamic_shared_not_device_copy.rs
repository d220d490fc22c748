use kernel_runtime::prelude::*;

#[derive(Clone, Copy)]
struct Point {
    x: f32,
}

#[kernel]
fn k(out: &mut f32) {
    #[shared]
    let mut points: [Point];
    points[0] = Point { x: 1.0 };
    *out = points[0].x;
}

fn main() {
    let _ = k;
}
