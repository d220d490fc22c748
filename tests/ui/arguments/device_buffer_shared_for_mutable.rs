use kernel_runtime::prelude::*;

#[kernel]
fn scale(factor: f32, from: &[f32], to: &mut [f32]) {
    to[0] = factor * from[0];
}

fn main() {
    let y = DeviceBuffer::<f32>::zeroed(1).unwrap();
    launch!(scale<<<1, 1>>>(2.0, &y, &y)).unwrap();
}
