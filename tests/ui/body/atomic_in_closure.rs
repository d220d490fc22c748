use kernel_runtime::prelude::*;

#[kernel]
fn k(out: &mut [f32]) {
    (0..4).for_each(|at| {
        atomicAdd(&mut out[at], 1.0);
    });
}

fn main() {}
