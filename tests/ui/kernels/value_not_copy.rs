use kernel_runtime::prelude::*;

#[kernel]
fn first(_data: Vec<f32>) {}

fn main() {
    launch!(first<<<1, 32>>>(vec![1.0])).unwrap();
}
