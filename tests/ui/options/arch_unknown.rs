use kernel_runtime::prelude::*;

#[kernel(arch = "sm_14")]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
