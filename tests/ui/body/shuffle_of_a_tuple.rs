use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    __shfl_sync(FULL_MASK, (1.0f32, 2u32), 0);
}

fn main() {}
