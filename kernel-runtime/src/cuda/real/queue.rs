//! Streams and events on a real device.

use std::sync::{Arc, Mutex, MutexGuard, Weak};

use cudarc::driver::sys::{self, CUevent_st, CUstream_flags, CUstream_st};

use super::status::Status;
use super::{Context, Handle, Memory, Outcome, check, lock};

const RUNNING: &str = "running a kernel";

/// A stream, and the [`Status`] in which its kernels report.
#[derive(Debug)]
pub(crate) struct Queue {
    pub(super) stream: Handle<CUstream_st>,
    pub(super) status: Memory,
    /// Held to launch or to finish, so that no kernel starts while the status is being reset.
    turn: Mutex<()>,
    /// The streams that it has waited for since it last finished, whose faults spoil its results.
    upstream: Mutex<Vec<Weak<Self>>>,
}

/// An event.
#[derive(Debug)]
pub(crate) struct Marker {
    context: &'static Context,
    event: Handle<CUevent_st>,
    /// The streams with work that comes before it.
    sources: Vec<Weak<Queue>>,
}

/// The first fault so far on any of the streams. Only one that has faulted is waited for.
fn report_faults(streams: &[Weak<Queue>]) -> Outcome {
    for stream in streams.iter().filter_map(Weak::upgrade) {
        if stream.read_status(std::ptr::null_mut())?.fault().is_some() {
            stream.finish()?;
        }
    }
    Ok(())
}

impl Queue {
    pub(super) fn new(context: &'static Context) -> Outcome<Self> {
        let status = context.allocate(size_of::<Status>())?;
        let flags = CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
        // SAFETY: it writes one handle.
        let stream = Handle::new("creating a stream", |handle| unsafe {
            sys::cuStreamCreate(handle, flags)
        })?;
        Ok(Self {
            stream,
            status,
            turn: Mutex::default(),
            upstream: Mutex::default(),
        })
    }

    pub(super) fn context(&self) -> &'static Context {
        self.status.context
    }

    pub(super) fn take_turn(&self) -> MutexGuard<'_, ()> {
        lock(&self.turn)
    }

    pub fn record(self: &Arc<Self>) -> Outcome<Marker> {
        let (context, recording) = (self.context(), "recording an event");
        context.enter()?;
        // SAFETY: it writes one handle.
        let event = Handle::new(recording, |handle| unsafe { sys::cuEventCreate(handle, 0) })?;
        let mut sources = lock(&self.upstream).clone();
        sources.push(Arc::downgrade(self));
        let marker = Marker {
            context,
            event,
            sources,
        };
        check(
            // SAFETY: both handles are alive.
            unsafe { sys::cuEventRecord(marker.event.0, self.stream.0) },
            recording,
        )?;
        Ok(marker)
    }

    pub fn wait(&self, marker: &Marker) -> Outcome {
        self.context().enter()?;
        check(
            // SAFETY: both handles are alive.
            unsafe { sys::cuStreamWaitEvent(self.stream.0, marker.event.0, 0) },
            "waiting for an event",
        )?;
        let mut upstream = lock(&self.upstream);
        upstream.retain(|known| {
            known.strong_count() > 0 && !marker.sources.iter().any(|it| it.ptr_eq(known))
        });
        upstream.extend(
            marker
                .sources
                .iter()
                .filter(|it| !std::ptr::eq(it.as_ptr(), self))
                .cloned(),
        );
        Ok(())
    }

    /// Keeps what earlier launches have signalled from the next one.
    pub(super) fn clear_signals(&self) -> Outcome {
        let start = self.status.address + Status::SIGNALS as u64;
        let len = size_of::<Status>() - Status::SIGNALS;
        // SAFETY: the bytes are the end of the status.
        check(
            unsafe { sys::cuMemsetD8Async(start, 0, len, self.stream.0) },
            RUNNING,
        )
    }

    /// Waits for the work so far.
    pub(super) fn drain(&self) -> Outcome {
        self.context().enter()?;
        // SAFETY: the handle is alive.
        check(unsafe { sys::cuStreamSynchronize(self.stream.0) }, RUNNING)
    }

    /// The status once the work on `stream` has ended. Null is the default stream, which has no launch.
    fn read_status(&self, stream: sys::CUstream) -> Outcome<Status> {
        let (mut status, len) = (Status::default(), size_of::<Status>());
        self.context().enter()?;
        // SAFETY: the memory holds a `Status`, any bytes are one, and the copy ends before it moves.
        unsafe {
            let copied = sys::cuMemcpyDtoHAsync_v2(
                (&raw mut status).cast(),
                self.status.address,
                len,
                stream,
            );
            check(sys::cuStreamSynchronize(stream), RUNNING)?;
            check(copied, RUNNING)?;
        }
        Ok(status)
    }

    /// Waits for the work so far, and returns its first fault, once. A cause comes before its effects.
    pub fn finish(&self) -> Outcome {
        let upstream = std::mem::take(&mut *lock(&self.upstream));
        let turn = self.take_turn();
        let own = match self.read_status(self.stream.0)?.fault() {
            Some(fault) => self.status.clear().and(Err(fault)),
            None => Ok(()),
        };
        drop(turn);
        report_faults(&upstream).and(own)
    }

    pub(super) fn finish_all(queues: &[Arc<Self>]) -> Outcome {
        let outcomes: Vec<_> = queues.iter().map(|queue| queue.finish()).collect();
        outcomes.into_iter().collect()
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // Its kernels must be done with the status before that is freed.
        if let Ok(status) = self.read_status(self.stream.0) {
            let mut unclaimed = lock(&self.context().unclaimed);
            *unclaimed = unclaimed.take().or_else(|| status.fault());
            // SAFETY: it is destroyed only here.
            unsafe { sys::cuStreamDestroy_v2(self.stream.0) };
        }
    }
}

impl Marker {
    pub fn synchronize(&self) -> Outcome {
        self.arrive()?;
        report_faults(&self.sources)
    }

    fn arrive(&self) -> Outcome {
        self.context.enter()?;
        // SAFETY: the handle is alive.
        check(unsafe { sys::cuEventSynchronize(self.event.0) }, RUNNING)
    }

    /// Waits for both. The result is negative if `earlier` was reached later.
    pub fn seconds_since(&self, earlier: &Self) -> Outcome<f64> {
        earlier.arrive()?;
        self.arrive()?;
        let mut milliseconds = 0.0;
        check(
            // SAFETY: both handles are alive, and it writes one float.
            unsafe {
                sys::cuEventElapsedTime_v2(&raw mut milliseconds, earlier.event.0, self.event.0)
            },
            "timing two events",
        )?;
        Ok(f64::from(milliseconds) / 1e3)
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        if self.context.enter().is_ok() {
            // SAFETY: it is destroyed only here, and the driver keeps it for those that wait on it.
            unsafe { sys::cuEventDestroy_v2(self.event.0) };
        }
    }
}
