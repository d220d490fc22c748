use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    sync_threads();
}

fn main() {}
