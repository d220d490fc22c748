//! Two observers as one, for a launch that is both checked and profiled.

use crate::engine::Resident;
use crate::engine::observer::{Access, Event, Observer, Watcher};

pub(super) struct Both<T>(pub(super) T, pub(super) T);

impl Observer for Both<&dyn Observer> {
    fn watcher(&self) -> Box<dyn Watcher> {
        Box::new(Both(self.0.watcher(), self.1.watcher()))
    }
}

impl Watcher for Both<Box<dyn Watcher>> {
    /// The second only hears of the access, so it must not care what memory holds.
    fn access(&mut self, block: &Resident<'_>, access: &Access, perform: &mut dyn FnMut() -> bool) {
        self.0.access(block, access, perform);
        self.1.access(block, access, &mut || false);
    }

    fn event(&mut self, block: &Resident<'_>, event: Event) {
        self.0.event(block, event);
        self.1.event(block, event);
    }
}
