use kernel_runtime::prelude::*;

const N: usize = 100;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<N / 256, 256>>>()).unwrap();
}
