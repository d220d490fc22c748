use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    for value in out.iter_mut() {
        *value = 0.0;
    }
}

fn main() {}
