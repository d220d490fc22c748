use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<5_000_000_000, 32>>>()).unwrap();
}
