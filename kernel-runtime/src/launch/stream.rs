//! Streams and events.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use crate::diagnostic::{Error, Finding, FindingKind};
use crate::gpu::{Frontier, Gpu, Timeline};

/// A queue of launches that run in order, and in no set order with those of other streams.
///
/// It is the fourth item between the chevrons: `launch!(k<<<grid, block, 0, &stream>>>(..))`.
/// On the virtual GPU every launch has ended when it returns, so nothing here ever waits. A
/// checked launch is judged as if it were still running, and fails with
/// [`FindingKind::StreamRace`] if only that saved it.
///
/// ```
/// use kernel_runtime::Stream;
///
/// let (producer, consumer) = (Stream::new()?, Stream::new()?);
/// let start = producer.record()?;
/// // Launches on `producer` go here.
/// let done = producer.record()?;
/// consumer.wait(&done)?;
/// consumer.synchronize()?;
/// println!("{:?}", done.elapsed_since(&start)?);
/// # Ok::<(), kernel_runtime::Error>(())
/// ```
#[derive(Debug)]
#[non_exhaustive]
pub struct Stream {
    timeline: Mutex<Timeline>,
}

/// A point in a [`Stream`], which other streams can wait for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Event {
    reached: Instant,
    after: Frontier,
}

impl Stream {
    /// A non-blocking stream on the current [`Gpu`].
    pub fn new() -> Result<Self, Error> {
        Gpu::current().ready()?;
        Ok(Self {
            timeline: Mutex::default(),
        })
    }

    pub(super) fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.timeline.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// An event that is reached when all earlier work on this stream has ended.
    pub fn record(&self) -> Result<Event, Error> {
        Ok(Event {
            reached: Instant::now(),
            after: self.timeline().frontier().clone(),
        })
    }

    /// Makes later work on this stream wait until the event is reached.
    pub fn wait(&self, event: &Event) -> Result<(), Error> {
        self.timeline().wait(&event.after);
        Ok(())
    }

    /// Waits until all work on this stream has ended.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.timeline().frontier().synchronize();
        Ok(())
    }
}

impl Event {
    /// Waits until this event is reached.
    pub fn synchronize(&self) -> Result<(), Error> {
        self.after.synchronize();
        Ok(())
    }

    /// The time from `earlier` to this event. It is an error if `earlier` was reached later.
    pub fn elapsed_since(&self, earlier: &Event) -> Result<Duration, Error> {
        self.reached
            .checked_duration_since(earlier.reached)
            .ok_or_else(|| {
                let gap = earlier.reached - self.reached;
                let message =
                    format!("the event given to `elapsed_since` is the later one, by {gap:?}");
                Finding::new(FindingKind::InvalidConfiguration, message)
                    .help("swap the two: `end.elapsed_since(&start)`")
                    .into()
            })
    }
}
