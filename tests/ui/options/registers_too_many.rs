use kernel_runtime::prelude::*;

#[kernel(registers = 256)]
fn idle() {}

fn main() {
    launch!(idle<<<1, 32>>>()).unwrap();
}
