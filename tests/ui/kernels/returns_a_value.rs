use kernel_runtime::prelude::*;

#[kernel]
fn first<T>(data: &[T]) -> T {
    data[0]
}

fn main() {
    launch!(first::<u8><<<1, 32>>>(&[1])).unwrap();
}
