use kernel_runtime::prelude::*;

#[device]
fn power(n: u32) -> f32 {
    if n == 0 { 1.0 } else { 2.0 * power(n - 1) }
}

#[kernel]
fn k(out: &mut [f32]) {
    out[0] = power(3);
}

fn main() {}
