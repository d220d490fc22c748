use kernel_runtime::prelude::*;

#[kernel(arch = "sm_13")]
fn tiles() {
    #[shared]
    let mut tile: [u8; 16_385];
    tile[0] = 1;
}

fn main() {}
