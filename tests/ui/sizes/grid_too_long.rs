use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1 << 31, 32>>>()).unwrap();
}
