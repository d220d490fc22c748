use kernel_runtime::prelude::*;

fn clear(row: &mut [f32]) {
    row[0] = 0.0;
}

#[kernel]
fn k(out: &mut [f32]) {
    clear(&mut out[1..]);
}

fn main() {}
