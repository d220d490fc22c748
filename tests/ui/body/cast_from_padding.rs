use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Padded(u8, u32);

#[kernel]
fn k(all: &mut [Padded]) {
    all.cast::<u8>()[0] = 1;
}

fn main() {}
