use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Particle {
    x: f32,
}

impl Particle {
    fn advance(&mut self) {
        self.x += 1.0;
    }
}

#[kernel]
fn k(all: &mut [Particle]) {
    all[threadIdx.x].advance();
}

fn main() {}
