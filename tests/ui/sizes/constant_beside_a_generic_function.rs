use kernel_runtime::prelude::*;

const N: usize = 2048;

#[kernel]
fn idle<const N: usize>() {}

fn main() {
    launch!(idle::<1><<<1, N>>>()).unwrap();
}
