use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    grid_sync();
}

fn main() {}
