use kernel_runtime::prelude::*;

#[kernel(launch_bounds = 256)]
fn idle() {}

fn main() {
    launch!(idle<<<1, (257, 1)>>>()).unwrap();
}
