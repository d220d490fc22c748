use kernel_runtime::prelude::*;

#[kernel(arch = 80)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
