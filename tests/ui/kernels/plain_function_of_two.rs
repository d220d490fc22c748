use kernel_runtime::prelude::*;

fn fill(value: f32, out: &mut [f32]) {
    out[0] = value;
}

fn main() {
    launch!(fill<<<1, 32>>>(2.0, &mut [1.0])).unwrap();
}
