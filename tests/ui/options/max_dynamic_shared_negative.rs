use kernel_runtime::prelude::*;

#[kernel(max_dynamic_shared = -1)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
