use kernel_runtime::prelude::*;

#[kernel]
fn k() {
    #[shared]
    let mut tile: [f32; blockDim.x];
    tile[0] = 1.0;
}

fn main() {}
