use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32, 0, 0>>>()).unwrap();
}
