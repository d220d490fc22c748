use kernel_runtime::prelude::*;

#[device]
fn at(row: &mut [f32], i: usize) -> &mut f32 {
    &mut row[i]
}

#[kernel]
fn k(row: &mut [f32]) {
    *at(row, 1) = 2.0;
}

fn main() {
    let _ = k;
}
