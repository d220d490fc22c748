use kernel_runtime::prelude::*;

fn clear(out: &mut [f32]) {
    out[0] = 0.0;
}

fn main() {
    launch!(clear<<<1, 32>>>(&mut [1.0])).unwrap();
}
