use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<4, 4, 1, 16, 16>>>()).unwrap();
}
