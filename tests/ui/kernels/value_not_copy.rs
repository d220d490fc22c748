use kernel_runtime::prelude::*;

#[kernel]
fn first(data: Vec<f32>, out: &mut f32) {
    *out = data[0];
}

fn main() {
    launch!(first<<<1, 1>>>(vec![1.0], &mut 0.0)).unwrap();
}
