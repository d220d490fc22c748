use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let mut tile;
}

fn main() {}
