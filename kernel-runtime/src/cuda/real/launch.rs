//! Compiling a kernel once, and launching it.

use std::ffi::{CString, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUfunc_st, CUfunction_attribute as Attribute};

use super::{Context, Handle, Memory, Outcome, Queue, check, lock, nvrtc, status};
use crate::cuda::{Argument, HostBytes, Job};
use crate::diagnostic::{Finding, FindingKind};
use crate::dim3::Dim3;
use crate::export::{self, Launch, Settings};

/// The most bytes of parameters that a kernel can have.
const PARAMETER_BYTES: usize = 32 * 1024;

/// All that a kernel's machine code depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Variant {
    identity: usize,
    block: Dim3,
    fast_math: bool,
    checks_indices: bool,
    /// How many blocks a multiprocessor must hold for a cooperative grid to fit.
    resident_blocks: usize,
}

pub(super) struct Compiled {
    function: Handle<CUfunc_st>,
    takes_length: Vec<bool>,
}

/// The arguments, one after another, as the driver reads them.
struct Parameters {
    /// With room after the last, so that the driver stays inside whatever sizes the source gave it.
    bytes: Vec<MaybeUninit<u8>>,
    starts: Vec<usize>,
}

impl Parameters {
    /// # Safety
    ///
    /// `value` must be readable.
    unsafe fn push(&mut self, value: HostBytes) {
        self.starts.push(self.bytes.len());
        // SAFETY: the caller's promise.
        self.bytes.extend_from_slice(unsafe {
            std::slice::from_raw_parts(value.start.cast(), value.len)
        });
    }

    fn push_word(&mut self, word: u64) {
        // SAFETY: it is a local variable.
        unsafe { self.push(HostBytes::of(&word)) };
    }

    fn pointers(&mut self) -> Vec<*mut c_void> {
        self.bytes.reserve(PARAMETER_BYTES);
        self.starts
            .iter()
            .map(|&start| self.bytes.as_mut_ptr().wrapping_add(start).cast())
            .collect()
    }
}

fn on_another_gpu(job: &Job<'_>, what: &str) -> Finding {
    let message = format!(
        "can't launch kernel `{}`: {what} belongs to another GPU",
        job.name
    );
    Finding::new(FindingKind::InvalidConfiguration, message)
        .at(job.location, None, "")
        .help("make it inside the same `Gpu::run` as the launch")
}

impl Context {
    /// Returns the kernel's time, or that of queueing it if it is left running on its stream.
    ///
    /// # Safety
    ///
    /// The arguments' host memory must be readable, and writable where it says so.
    pub unsafe fn launch(&'static self, job: &Job<'_>) -> Outcome<Duration> {
        if job
            .queue
            .is_some_and(|queue| !std::ptr::eq(queue.context(), self))
        {
            return Err(on_another_gpu(job, "its stream"));
        }
        let variant = Variant {
            identity: job.identity,
            block: job.block,
            fast_math: job.settings.fast_math,
            checks_indices: job.checks_indices,
            resident_blocks: if job.settings.cooperative {
                job.grid.volume().div_ceil(self.card().multiprocessors)
            } else {
                0
            },
        };
        let cell = Arc::clone(lock(&self.compiled).entry(variant).or_default());
        let compiled = cell
            .get_or_init(|| self.compile(job, variant))
            .as_ref()
            .map_err(Finding::clone)?;
        if let Some(queue) = job.queue {
            // SAFETY: the caller's promise.
            return unsafe { self.launch_on(queue, job, compiled) };
        }
        let idle = lock(&self.idle).pop();
        let queue = idle.map_or_else(|| Queue::new(self).map(Arc::new), Ok)?;
        // SAFETY: the caller's promise.
        let outcome = unsafe { self.launch_on(&queue, job, compiled) };
        lock(&self.idle).push(queue);
        outcome
    }

    fn compile(
        &self,
        job: &Job<'_>,
        Variant {
            block,
            checks_indices,
            resident_blocks,
            ..
        }: Variant,
    ) -> Outcome<Compiled> {
        let number = status::number_kernel(job.name);
        let launch = Some(Launch {
            checks_indices,
            number,
            resident_blocks,
        });
        let settings = Settings {
            block: Some(block),
            max_threads: Some(block.volume()),
            launch,
            ..job.settings
        };
        let program = export::export(&(job.facts)(), &settings)?;
        status::note_checks(number, program.checks);
        let cubin = nvrtc::cubin(
            &program.source,
            job.name,
            self.card().compute_capability,
            settings.fast_math,
        )?;
        let (symbol, loading) = (
            CString::new(program.symbol).unwrap_or_default(),
            "loading a kernel",
        );
        self.enter()?;
        // SAFETY: NVRTC made the image, the module is never unloaded, and each call writes one value.
        unsafe {
            let module = Handle::new(loading, |handle| {
                sys::cuModuleLoadData(handle, cubin.as_ptr().cast())
            })?;
            let function = Handle::new(loading, |handle| {
                sys::cuModuleGetFunction(handle, module.0, symbol.as_ptr())
            })?;
            // The launch has been held to the kernel's own opt-in already.
            let mut fixed = 0;
            check(
                sys::cuFuncGetAttribute(
                    &raw mut fixed,
                    Attribute::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                    function.0,
                ),
                loading,
            )?;
            let dynamic = self.card().max_shared_bytes_per_block_opt_in as i32 - fixed;
            check(
                sys::cuFuncSetAttribute(
                    function.0,
                    Attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                    dynamic,
                ),
                loading,
            )?;
            Ok(Compiled {
                function,
                takes_length: program.takes_length,
            })
        }
    }

    /// # Safety
    ///
    /// As for [`Self::launch`].
    unsafe fn launch_on(
        &'static self,
        queue: &Arc<Queue>,
        job: &Job<'_>,
        compiled: &Compiled,
    ) -> Outcome<Duration> {
        let (mut parameters, mut copies) = (
            Parameters {
                bytes: Vec::new(),
                starts: Vec::new(),
            },
            Vec::new(),
        );
        for (argument, &takes_length) in job.arguments.iter().zip(&compiled.takes_length) {
            let (address, len) = match *argument {
                Argument::Value(value) => {
                    // SAFETY: the caller's promise.
                    unsafe { parameters.push(value) };
                    continue;
                }
                Argument::Resident { memory, .. } if !std::ptr::eq(memory.context, self) => {
                    return Err(on_another_gpu(job, "a `DeviceBuffer`"));
                }
                Argument::Resident {
                    memory,
                    offset,
                    len,
                } => (memory.address + offset as u64, len),
                Argument::Host { elements, writable } => {
                    let copy = Memory::unset(self, elements.bytes.len)?;
                    // SAFETY: the caller's promise.
                    unsafe { copy.write(elements.bytes) }?;
                    let address = copy.address;
                    copies.push((copy, writable.then_some(elements)));
                    (address, elements.len)
                }
            };
            parameters.push_word(address);
            if takes_length {
                parameters.push_word(len as u64);
            }
        }
        parameters.push_word(queue.status.address);

        if job.queue.is_some() && copies.is_empty() {
            let started = Instant::now();
            self.start(queue, job, compiled, parameters)?;
            for argument in &job.arguments {
                if let Argument::Resident { memory, .. } = argument {
                    memory.note_user(queue);
                }
            }
            return Ok(started.elapsed());
        }
        let before = queue.record()?;
        self.start(queue, job, compiled, parameters)?;
        let (after, outcome) = (queue.record(), queue.finish());
        for (copy, target) in copies {
            target
                // SAFETY: the caller's promise.
                .map_or(Ok(()), |target| unsafe { copy.read(target) })
                .or_else(|error| outcome.clone().and(Err(error)))?;
        }
        outcome?;
        Ok(Duration::from_secs_f64(
            after?.seconds_since(&before)?.max(0.0),
        ))
    }

    fn start(
        &self,
        queue: &Queue,
        job: &Job<'_>,
        compiled: &Compiled,
        mut parameters: Parameters,
    ) -> Outcome {
        let [[gx, gy, gz], [bx, by, bz]] =
            [job.grid, job.block].map(|size| [size.x, size.y, size.z].map(|axis| axis as u32));
        let (function, shared, stream) = (
            compiled.function.0,
            job.dynamic_shared_bytes as u32,
            queue.stream.0,
        );
        let (mut pointers, _turn) = (parameters.pointers(), queue.take_turn());
        self.enter()?;
        // SAFETY: there is a pointer for each parameter of the source, and the driver copies what
        // they point to before it returns. The kernel checks its indices unless the user vouched.
        let result = unsafe {
            if job.settings.cooperative {
                sys::cuLaunchCooperativeKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream,
                    pointers.as_mut_ptr(),
                )
            } else {
                sys::cuLaunchKernel(
                    function,
                    gx,
                    gy,
                    gz,
                    bx,
                    by,
                    bz,
                    shared,
                    stream,
                    pointers.as_mut_ptr(),
                    std::ptr::null_mut(),
                )
            }
        };
        check(result, "launching a kernel").map_err(|finding| finding.at(job.location, None, ""))
    }
}
