use kernel_runtime::prelude::*;

#[kernel(deny(data_race))]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
