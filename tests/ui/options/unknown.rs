use kernel_runtime::prelude::*;

#[kernel(threads = 256)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
