use kernel_runtime::prelude::*;

#[device]
fn square(x: f32) -> f32 {
    x * x
}

fn main() {
    let _nine: f32 = square(3.0);
}
