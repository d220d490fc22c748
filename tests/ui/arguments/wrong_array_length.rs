use kernel_runtime::prelude::*;

#[kernel]
fn clear(out: &mut [u8; 4]) {
    out[3] = 0;
}

fn main() {
    launch!(clear<<<1, 1>>>(&mut [1; 3])).unwrap();
}
