use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

macro_rules! run {
    ($block:expr) => {
        launch!(idle<<<1, $block>>>())
    };
}

fn main() {
    run!(2 * 1024).unwrap();
}
