//! What has been done to a `DeviceBuffer`, as far as checked launches need to know.

use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Ranges;
use crate::cuda;
use crate::diagnostic::Location;
use crate::gpu::Issued;

/// A way of reaching memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Use {
    pub writes: bool,
    pub atomic: bool,
}

impl Use {
    pub fn conflicts_with(self, other: Self) -> bool {
        (self.writes || other.writes) && !(self.atomic && other.atomic)
    }
}

/// The bytes that one line of a launch on a stream has reached.
#[derive(Debug)]
pub(crate) struct Touch {
    pub launch: Arc<Issued>,
    pub location: &'static Location,
    pub how: Use,
    pub bytes: Ranges,
    /// Whether they were only lent, so that it may have read few of them.
    pub is_loan: bool,
}

impl Touch {
    /// Whether everything that would race with `earlier` races with this too.
    fn stands_for(&self, earlier: &Self) -> bool {
        (self.how.writes || !earlier.how.writes)
            && (earlier.how.atomic || !self.how.atomic)
            && (earlier.is_loan || !self.is_loan)
            && self.launch.follows(&earlier.launch)
            && self.bytes.includes(&earlier.bytes)
    }
}

#[derive(Debug, Default)]
pub(crate) struct Usage {
    state: Mutex<State>,
    /// The buffer's memory, if it is on a real GPU. Its host memory then stays untouched.
    pub resident: Option<cuda::Memory>,
}

#[derive(Debug, Default)]
struct State {
    /// `None` stands for every byte.
    written: Option<Arc<Ranges>>,
    /// Of the launches that may still be running, the oldest first.
    running: Vec<Arc<Touch>>,
}

impl Usage {
    pub fn new(resident: Option<cuda::Memory>) -> Self {
        Self {
            state: Mutex::default(),
            resident,
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The bytes that hold a value, or `None` if all do.
    pub fn written(&self) -> Option<Arc<Ranges>> {
        self.state().written.clone()
    }

    /// The host replaces the contents, of which `written` hold a value.
    pub fn overwrite(&self, written: Option<Arc<Ranges>>) {
        self.synchronize();
        self.state().written = written;
    }

    pub fn note_written(&self, bytes: &Ranges) {
        if let Some(written) = &mut self.state().written {
            Arc::make_mut(written).add(bytes);
        }
    }

    /// The same for a launch that nobody watched, which may have written any of `bytes`.
    pub fn assume_written(&self, bytes: Range<usize>) {
        if self
            .written()
            .is_some_and(|written| !written.contains(&bytes))
        {
            self.note_written(&vec![bytes].into());
        }
    }

    pub fn note_running(&self, touch: Touch) {
        let running = &mut self.state().running;
        running.retain(|earlier| !touch.stands_for(earlier));
        running.push(Arc::new(touch));
    }

    /// The touches of `bytes` that may happen during `launch`, or during one on no stream.
    pub fn unordered_with(&self, launch: Option<&Issued>, bytes: &Range<usize>) -> Vec<Arc<Touch>> {
        let running = &mut self.state().running;
        running.retain(|touch| !touch.launch.has_ended());
        let unordered = running.iter().filter(|touch| {
            !launch.is_some_and(|launch| launch.follows(&touch.launch))
                && touch.bytes.first_within(bytes).is_some()
        });
        unordered.cloned().collect()
    }

    /// Waits for the launches that use the buffer.
    pub fn synchronize(&self) {
        for touch in self.state().running.drain(..) {
            touch.launch.synchronize();
        }
    }
}
