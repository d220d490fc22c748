use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, (40, 40)>>>()).unwrap();
}
