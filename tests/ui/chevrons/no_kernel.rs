use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(<<<1, 32>>>()).unwrap();
}
