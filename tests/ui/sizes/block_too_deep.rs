use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, (1, 1, 65)>>>()).unwrap();
}
