use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceEnum)]
enum Border {
    Clamp,
    Constant(f32),
}

fn main() {}
