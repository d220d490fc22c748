use kernel_runtime::prelude::*;

#[kernel(block = (64, 32))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
