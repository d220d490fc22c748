use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
enum Cell {
    Dead,
    Alive,
}

fn main() {
    let _ = DeviceBuffer::<Cell>::zeroed(1);
}
