use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!().unwrap();
}
