use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    for value in &mut out[..4] {
        *value = 0.0;
    }
}

fn main() {}
