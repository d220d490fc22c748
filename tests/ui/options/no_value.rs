use kernel_runtime::prelude::*;

#[kernel(launch_bounds(256))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
