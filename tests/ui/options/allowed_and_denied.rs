use kernel_runtime::prelude::*;

#[kernel(allow(inactive_lane), deny(inactive_lane))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
