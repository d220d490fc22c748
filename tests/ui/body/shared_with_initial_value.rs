use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let mut tile = [0.0; 32];
}

fn main() {}
