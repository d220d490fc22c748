use kernel_runtime::prelude::*;

#[kernel]
fn k(data: &mut [u32], same: &mut bool) {
    *same = data[..2] == data[2..];
}

fn main() {}
