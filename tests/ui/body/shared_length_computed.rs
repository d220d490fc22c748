use kernel_runtime::prelude::*;

#[kernel]
fn k<const N: usize>(out: &mut f32) {
    #[shared]
    let mut tile: [[f32; N + 1]; N];
    *out = tile[0][0];
}

fn main() {
    launch!(k::<4><<<1, 1>>>(&mut 0.0)).unwrap();
}
