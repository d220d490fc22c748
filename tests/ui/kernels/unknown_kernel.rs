use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idel<<<1, 32>>>()).unwrap();
}
