use kernel_runtime::prelude::*;

#[kernel]
fn swap(a: &mut [u8], b: &mut [u8]) {
    a[0] = b[0];
}

fn main() {
    let data = &mut [0][..];
    launch!(swap<<<1, 1>>>(data, data)).unwrap();
}
