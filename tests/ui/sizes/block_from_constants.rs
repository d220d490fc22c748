use kernel_runtime::prelude::*;

const TILE: u32 = 32;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, (TILE * 2, TILE as u8)>>>()).unwrap();
}
