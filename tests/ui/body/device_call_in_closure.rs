use kernel_runtime::prelude::*;

#[device]
fn clear(row: &mut [f32]) {
    row[0] = 0.0;
}

#[kernel]
fn k(out: &mut [f32]) {
    (0..4).for_each(|at| clear(&mut out[at..]));
}

fn main() {}
