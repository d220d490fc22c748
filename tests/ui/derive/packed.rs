use kernel_runtime::prelude::*;

#[derive(Clone, Copy, DeviceCopy)]
#[repr(C, packed)]
struct Pair(u8, u32);

fn main() {
    let _ = DeviceBuffer::<Pair>::zeroed(1);
}
