//! A real device's limits.

use std::ffi::CStr;

use cudarc::driver::sys::{self, CUdevice, CUdevice_attribute as Attribute};

use super::{Outcome, check};
use crate::card::Card;
use crate::diagnostic::{Finding, FindingKind};
use crate::dim3::Dim3;

const ASKING: &str = "asking for the device's limits";

/// A fault ends a thread while others wait for it, which needs Volta's scheduling; NVRTC 13 starts
/// at Turing.
const OLDEST: (u32, u32) = (7, 0);

pub(super) fn of_device(device: CUdevice) -> Outcome<Card> {
    let get = |attribute| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        check(
            unsafe { sys::cuDeviceGetAttribute(&raw mut value, attribute, device) },
            ASKING,
        )
        .map(|()| value as usize)
    };
    let (mut name, mut memory_bytes) = ([0_u8; 256], 0);
    // SAFETY: each writes no more than it is given room for.
    unsafe {
        check(
            sys::cuDeviceGetName(name.as_mut_ptr().cast(), 255, device),
            ASKING,
        )?;
        check(
            sys::cuDeviceTotalMem_v2(&raw mut memory_bytes, device),
            ASKING,
        )?;
    }
    let name = CStr::from_bytes_until_nul(&name)
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned();
    let major = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)? as u32;
    let minor = get(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)? as u32;
    // What the driver doesn't tell comes from the nearest capability that isn't newer.
    let older = (0..=major * 10 + minor)
        .rev()
        .find_map(|number| Card::of_capability((number / 10, number % 10)));
    let Some(family) = older.filter(|_| (major, minor) >= OLDEST) else {
        let message =
            format!("the {name} has compute capability {major}.{minor}, and launches need 7.0");
        return Err(Finding::new(FindingKind::Cuda, message)
            .help("use a newer GPU, or compile `cuda_source()` yourself"));
    };
    Ok(Card {
        name: name.leak(),
        compute_capability: (major, minor),
        memory_bytes: memory_bytes as u64,
        multiprocessors: get(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        max_threads_per_block: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
        max_block_dim: Dim3 {
            x: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X)?,
            y: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y)?,
            z: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)?,
        },
        max_grid_dim: Dim3 {
            x: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X)?,
            y: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y)?,
            z: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)?,
        },
        max_threads_per_multiprocessor: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
        )?,
        max_blocks_per_multiprocessor: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
        )?,
        registers_per_multiprocessor: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
        )?,
        max_registers_per_block: get(Attribute::CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK)?,
        shared_bytes_per_multiprocessor: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
        )?,
        max_shared_bytes_per_block: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
        )?,
        max_shared_bytes_per_block_opt_in: get(
            Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
        )?,
        reserved_shared_bytes_per_block: get(
            Attribute::CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
        )?,
        cooperative_launch: get(Attribute::CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        ..family
    })
}
