use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
union Bits {
    float: f32,
    byte: u8,
}

fn main() {
    let _ = DeviceBuffer::<Bits>::zeroed(1);
}
