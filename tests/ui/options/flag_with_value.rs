use kernel_runtime::prelude::*;

#[kernel(cooperative = true)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
