use kernel_runtime::prelude::*;

#[kernel(allow(out_of_bounds))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
