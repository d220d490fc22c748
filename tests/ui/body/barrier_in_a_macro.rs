use kernel_runtime::prelude::*;

macro_rules! sync {
    () => {
        __syncthreads()
    };
}

#[kernel]
fn k() {
    sync!();
}

fn main() {}
