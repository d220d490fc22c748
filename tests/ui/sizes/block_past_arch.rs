use kernel_runtime::prelude::*;

#[kernel(arch = "sm_13")]
fn idle() {}

fn main() {
    launch!(idle<<<1, 513>>>()).unwrap();
}
