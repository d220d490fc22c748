//! Launching a kernel.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cudarc::driver::sys::{self, CUlaunchAttributeID};

use super::function::Function;
use super::parameters::Parameters;
use super::{Context, Memory, Outcome, Queue, check, lock};
use crate::cuda::{Argument, HostElements, Job};
use crate::diagnostic::{Finding, FindingKind};
use crate::export::Passing;

/// Host memory on the device, for one launch.
struct Staged {
    memory: Memory,
    /// Where it goes back to, if it is writable.
    origin: Option<HostElements>,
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
        let is_foreign = |queue: &Arc<Queue>| !std::ptr::eq(queue.context(), self);
        if job.queue.is_some_and(is_foreign) {
            return Err(on_another_gpu(job, "its stream"));
        }
        let function = self.function(job)?;
        // SAFETY: the caller's promise.
        let (parameters, staged) = unsafe { self.stage(job, &function) }?;
        let start = |queue: &Queue| queue.start(job, &function, parameters);
        let outcome = match job.queue {
            Some(queue) if staged.is_empty() => return queue.leave_running(job, start),
            Some(queue) => queue.timed(start),
            None => {
                let idle = lock(&self.idle).pop();
                let queue = idle.map_or_else(|| Queue::new(self).map(Arc::new), Ok)?;
                let outcome = queue.timed(start);
                lock(&self.idle).push(queue);
                outcome
            }
        };
        // What a kernel wrote before a fault comes back too, as on the virtual GPU.
        let copied = staged.iter().try_for_each(|Staged { memory, origin }| {
            // SAFETY: the caller's promise.
            origin.map_or(Ok(()), |origin| unsafe { memory.read(origin) })
        });
        outcome.and_then(|elapsed| copied.map(|()| elapsed))
    }

    /// The kernel's own parameters, and the copies of host memory that they point to.
    ///
    /// # Safety
    ///
    /// The arguments' host memory must be readable.
    unsafe fn stage(
        &'static self,
        job: &Job<'_>,
        function: &Function,
    ) -> Outcome<(Parameters, Vec<Staged>)> {
        let (mut parameters, mut staged) = (Parameters::default(), Vec::new());
        for (argument, passing) in job.arguments.iter().zip(&function.params) {
            let (address, len) = match *argument {
                Argument::Value(value) => {
                    // SAFETY: the caller's promise.
                    unsafe { parameters.push(value, passing) };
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
                    let memory = Memory::unset(self, elements.bytes.len)?;
                    // SAFETY: the caller's promise.
                    unsafe { memory.write(elements.bytes) }?;
                    let (address, origin) = (memory.address, writable.then_some(elements));
                    staged.push(Staged { memory, origin });
                    (address, elements.len)
                }
            };
            parameters.push_number(address);
            if matches!(passing, Passing::WithLength) {
                parameters.push_number(len as u64);
            }
        }
        Ok((parameters, staged))
    }
}

impl Queue {
    fn leave_running(
        self: &Arc<Self>,
        job: &Job<'_>,
        start: impl FnOnce(&Self) -> Outcome,
    ) -> Outcome<Duration> {
        let started = Instant::now();
        start(self)?;
        for argument in &job.arguments {
            if let Argument::Resident { memory, .. } = argument {
                memory.note_user(self);
            }
        }
        Ok(started.elapsed())
    }

    /// Waits for the kernel, and returns how long it ran.
    fn timed(self: &Arc<Self>, start: impl FnOnce(&Self) -> Outcome) -> Outcome<Duration> {
        let before = self.record()?;
        start(self)?;
        let after = self.record();
        self.finish()?;
        let seconds = after?.seconds_since(&before)?;
        Ok(Duration::from_secs_f64(seconds.max(0.0)))
    }

    fn start(&self, job: &Job<'_>, function: &Function, mut parameters: Parameters) -> Outcome {
        parameters.push_number(self.status.address);
        if let Some(calls) = function.most_calls {
            parameters.push_number(calls);
        }
        let mut cooperative = sys::CUlaunchAttribute {
            id: CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
            pad: [0; 4],
            value: sys::CUlaunchAttributeValue { cooperative: 1 },
        };
        let config = sys::CUlaunchConfig {
            gridDimX: job.grid.x as u32,
            gridDimY: job.grid.y as u32,
            gridDimZ: job.grid.z as u32,
            blockDimX: job.block.x as u32,
            blockDimY: job.block.y as u32,
            blockDimZ: job.block.z as u32,
            sharedMemBytes: job.dynamic_shared_bytes as u32,
            hStream: self.stream.0,
            attrs: &raw mut cooperative,
            numAttrs: job.settings.cooperative.into(),
        };
        let (mut pointers, _turn) = (parameters.pointers(), self.take_turn());
        self.context().enter()?;
        if function.signals {
            self.clear_signals()?;
        }
        // SAFETY: there is a pointer for each parameter of the source, and the driver copies what
        // they point to before it returns. The kernel checks its indices unless the user vouched.
        let result = unsafe {
            let (pointers, no_extras) = (pointers.as_mut_ptr(), std::ptr::null_mut());
            sys::cuLaunchKernelEx(&raw const config, function.handle.0, pointers, no_extras)
        };
        check(result, "launching a kernel").map_err(|finding| finding.at(job.location, None, ""))
    }
}
