use kernel_runtime::prelude::*;

#[kernel(arch = "sm_11", block = 1024)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 1024>>>()).unwrap();
}
