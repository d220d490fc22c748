use kernel_runtime::prelude::*;

#[kernel(block = 32 fast_math)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
