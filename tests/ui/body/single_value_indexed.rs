use kernel_runtime::prelude::*;

#[kernel]
fn k(total: &mut f32) {
    total[0] = 1.0;
}

fn main() {}
