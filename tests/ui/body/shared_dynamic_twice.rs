use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let mut a: [f32];
    #[shared]
    let mut b: [f32];
}

fn main() {}
