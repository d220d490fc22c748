use kernel_runtime::prelude::*;

#[kernel]
fn tiles() {
    const TILE: usize = 80;
    #[shared]
    let mut a: [[f32; TILE]; TILE];
    #[shared]
    let mut b: [[f32; TILE]; TILE];
    a[0][0] = 1.0;
    b[0][0] = 1.0;
}

fn main() {
    launch!(tiles<<<1, 1>>>()).unwrap();
}
