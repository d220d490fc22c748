use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
struct Label {
    id: u32,
    letter: char,
}

fn main() {
    let _ = DeviceBuffer::<Label>::zeroed(1);
}
