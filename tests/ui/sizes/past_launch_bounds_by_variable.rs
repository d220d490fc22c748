use kernel_runtime::prelude::*;

#[kernel(launch_bounds = 4 * warpSize)]
fn idle<T>() {}

fn main() {
    let kernel = idle::<f32>;
    launch!(kernel<<<1, 256>>>()).unwrap();
}
