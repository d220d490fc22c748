use kernel_runtime::prelude::*;

#[kernel(allow(DataRace))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
