use kernel_runtime::prelude::*;

#[kernel]
fn k(sum: &mut f32) {
    *sum = __reduce_add_sync(FULL_MASK, *sum);
}

fn main() {}
