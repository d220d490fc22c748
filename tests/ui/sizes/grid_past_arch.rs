use kernel_runtime::prelude::*;

#[kernel(arch = "sm_21")]
fn idle() {}

fn main() {
    launch!(idle<<<65_536, 32>>>()).unwrap();
}
