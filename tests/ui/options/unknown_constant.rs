use kernel_runtime::prelude::*;

#[kernel(block = BLOCK)]
fn k() {}

fn main() {
    launch!(k<<<1, 32>>>()).unwrap();
}
