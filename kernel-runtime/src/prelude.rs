//! What a program with kernels needs: `use kernel_runtime::prelude::*;`

pub use crate::builtins::*;
pub use crate::memory::vector::*;
pub use crate::{
    Card, DeviceBuffer, DeviceCopy, DeviceEnum, Dim3, Gpu, Kernel, Mut, Ref, Stream, device,
    kernel, launch,
};
