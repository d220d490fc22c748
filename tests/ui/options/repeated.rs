use kernel_runtime::prelude::*;

#[kernel(block = 32, block = 64)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
