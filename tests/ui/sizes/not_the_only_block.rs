use kernel_runtime::prelude::*;

#[kernel(block = (16, 16))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 256>>>()).unwrap();
}
