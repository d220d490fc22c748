use kernel_runtime::prelude::*;

const BLOCK: Dim3 = Dim3::new(16, 16, 8);

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<1, BLOCK>>>()).unwrap();
}
