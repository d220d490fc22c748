use kernel_runtime::prelude::*;

mod config {
    pub const BLOCK: usize = 1 << 11;
}

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, config::BLOCK>>>()).unwrap();
}
