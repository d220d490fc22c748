use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Particle {
    x: f32,
}

#[kernel]
fn k(all: &mut [Particle]) {
    all[threadIdx.x].y = 1.0;
}

fn main() {}
