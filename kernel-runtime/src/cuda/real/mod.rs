//! The backend of a build with the feature `cuda`.
//!
//! It uses cudarc's plain bindings. Its safe layer tracks every buffer with events and panics on
//! some errors, and a launch here must do neither.

mod card;
mod context;
mod function;
mod launch;
mod memory;
mod parameters;
mod queue;
mod status;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub(crate) use context::Context;
use cudarc::driver::sys::CUresult;
pub(crate) use memory::Memory;
pub(crate) use queue::{Marker, Queue};

use crate::diagnostic::{Finding, FindingKind};

type Outcome<T = ()> = Result<T, Finding>;

/// The error, if the driver failed at what it was `doing`.
fn check(result: CUresult, doing: &str) -> Outcome {
    let (kind, fix) = match result {
        CUresult::CUDA_SUCCESS => return Ok(()),
        CUresult::CUDA_ERROR_OUT_OF_MEMORY => (
            FindingKind::OutOfResources,
            "work in smaller pieces, or drop buffers that are done with",
        ),
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES
        | CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE => (
            FindingKind::OutOfResources,
            "use a smaller block or grid, or less shared memory",
        ),
        CUresult::CUDA_ERROR_NO_DEVICE | CUresult::CUDA_ERROR_INVALID_DEVICE => {
            (FindingKind::Cuda, "choose a device that `nvidia-smi` lists")
        }
        _ => (
            FindingKind::Cuda,
            "run the program checked on the virtual GPU, and see that `nvidia-smi` works",
        ),
    };
    Err(Finding::new(
        kind,
        format!("the CUDA driver failed while {doing}: {result:?}"),
    )
    .help(fix))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A pointer that names something in the driver.
#[derive(Debug)]
struct Handle<T>(*mut T);

// SAFETY: the driver's objects may be used from any thread, and from several at once.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}

impl<T> Handle<T> {
    /// The handle that `create` writes.
    fn new(doing: &str, create: impl FnOnce(*mut *mut T) -> CUresult) -> Outcome<Self> {
        let mut handle = std::ptr::null_mut();
        check(create(&raw mut handle), doing)?;
        Ok(Self(handle))
    }
}
