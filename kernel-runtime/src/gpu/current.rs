//! Which `Gpu` is current on each thread.

use std::cell::Cell;
use std::sync::LazyLock;

use super::Gpu;

pub(super) static DEFAULT: LazyLock<Gpu> = LazyLock::new(Gpu::from_environment);

thread_local! {
    /// `None` stands for the default.
    static CURRENT: Cell<Option<Gpu>> = const { Cell::new(None) };
}

/// Makes the earlier `Gpu` current again when dropped, in an unwind too.
pub(super) struct Restore(Option<Gpu>);

pub(super) fn replace(gpu: Option<Gpu>) -> Restore {
    // The variable is gone only while the thread exits, and then the default serves.
    Restore(
        CURRENT
            .try_with(|current| current.replace(gpu))
            .ok()
            .flatten(),
    )
}

impl Drop for Restore {
    fn drop(&mut self) {
        let _ = CURRENT.try_with(|current| current.set(self.0.take()));
    }
}

/// Hands the current `Gpu` to `work`, during which the default is current. A rayon worker that
/// waits for its blocks runs other people's tasks meanwhile, and they must not inherit its `Gpu`.
pub(crate) fn lend_current<R>(work: impl FnOnce(&Gpu) -> R) -> R {
    let lent = replace(None);
    work(lent.0.as_ref().unwrap_or_else(|| &DEFAULT))
}
