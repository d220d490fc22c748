use kernel_runtime::prelude::*;

#[kernel(launch_bound = 256)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
