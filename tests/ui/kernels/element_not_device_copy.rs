use kernel_runtime::prelude::*;

#[derive(Clone, Copy)]
struct Point(f32);

#[kernel]
fn shift(points: &mut [Point]) {
    points[threadIdx.x].0 += 1.0;
}

fn main() {
    launch!(shift<<<1, 1>>>(&mut [Point(1.0)])).unwrap();
}
