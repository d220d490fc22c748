use kernel_runtime::prelude::*;

#[kernel]
fn idle() {}

fn main() {
    launch!(idle<<<Dim3::new(1, 65_536, 1), 32>>>()).unwrap();
}
