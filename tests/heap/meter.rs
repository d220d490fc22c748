//! Measures the heap of one rayon pool, whatever the rest of the process does.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicIsize, Ordering::Relaxed};

#[derive(Default)]
struct Meter {
    held: AtomicIsize,
    peak: AtomicIsize,
}

thread_local! {
    static METER: Cell<Option<&'static Meter>> = const { Cell::new(None) };
}

fn count(bytes: isize) {
    if let Some(Meter { held, peak }) = METER.get() {
        peak.fetch_max(held.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        count(layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        count(-layout.size().cast_signed());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

/// Runs `work` on a new pool of so many `workers`, and gives the most bytes that they held at once.
pub fn peak_during<R: Send>(workers: usize, work: impl FnOnce() -> R + Send) -> (R, usize) {
    let meter: &'static Meter = Box::leak(Box::default());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(workers).build();
    let pool = pool.expect("a pool of threads");
    pool.broadcast(|_| METER.set(Some(meter)));
    let result = pool.install(work);
    (result, meter.peak.load(Relaxed).cast_unsigned())
}
