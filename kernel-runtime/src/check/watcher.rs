//! The checker's view of one block at a time.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use super::explain::{self, Actor};
use super::inspector::{Inspector, Visit};
use super::order::Order;
use super::page::{PAGE, Page};
use super::race_report::Race;
use super::record::{Record, Role};
use super::sites::{KnownSites, Site};
use super::waits::Waits;
use super::{Launch, Results};
use crate::engine::observer::{Access, AccessKind, Event, Interests, Memory, Watcher};
use crate::engine::warp::WARP;
use crate::engine::{Arrival, Resident};

pub(super) struct BlockWatcher {
    launch: Arc<Launch>,
    sites: KnownSites,
    inspector: Inspector,
    /// The pages of each shared array.
    shared: Vec<Box<[Page]>>,
    /// Whether atomics can carry order or end a wait.
    signals: bool,
    last_barrier: Option<Site>,
    grid_syncs: usize,
    /// The first thread to return since the last barrier, and how many have.
    returned: Option<(Arrival, u64)>,
    results: Results,
}

impl BlockWatcher {
    pub fn new(launch: Arc<Launch>) -> Self {
        let order = Order::new(launch.packing, launch.means);
        Self {
            sites: KnownSites::new(),
            inspector: Inspector::new(order, launch.waiting_threads.map(Waits::new)),
            shared: Vec::new(),
            signals: launch.means.has_fence() || launch.waiting_threads.is_some(),
            last_barrier: None,
            grid_syncs: 0,
            returned: None,
            results: Results::default(),
            launch,
        }
    }

    #[inline(always)]
    fn reach_shared(&mut self, block: &Resident<'_>, array: usize, visit: &Visit<'_>) {
        if self.shared.len() <= array {
            self.shadow_arrays(block, array);
        }
        let (pages, offset) = (&mut self.shared[array], visit.access.offset);
        let (mut start, end, reads) = (offset, offset + visit.access.bytes, reads(visit.access));
        while start < end {
            let stop = end_of_page(start, end);
            (self.inspector).inspect(&mut pages[start / PAGE], visit, (start, stop), reads);
            start = stop;
        }
        if self.signals {
            (self.inspector).signal(&mut pages[offset / PAGE], visit, &self.launch.tickets_drawn);
        }
    }

    #[cold]
    fn shadow_arrays(&mut self, block: &Resident<'_>, last: usize) {
        for array in self.shared.len()..=last {
            let pages = 0..block.shared.array(array).bytes.div_ceil(PAGE);
            self.shared.push(pages.map(|_| Page::default()).collect());
        }
    }

    /// Performs the access under its page's lock, so that the shadow sees accesses in the order
    /// that memory does.
    #[inline(always)]
    fn reach_global(
        &mut self,
        buffer: usize,
        visit: &mut Visit<'_>,
        perform: &mut dyn FnMut() -> bool,
    ) {
        let (launch, access) = (&*self.launch, visit.access);
        let (global, reads) = (&launch.buffers[buffer], reads(access));
        let (mut start, end) = (access.offset, access.offset + access.bytes);
        let wants_written = reads && matches!(&global.past, Some(past) if past.has_unwritten());
        let Some(shadow) = &global.shadow else {
            perform();
            if wants_written {
                self.inspector.remarks.unwritten.push(start..end);
            }
            return;
        };
        if reads {
            self.results.tally.note_read(buffer);
        }
        while start < end {
            let (stop, is_first) = (end_of_page(start, end), start == access.offset);
            let page = &mut *shadow.lock(start / PAGE);
            if is_first {
                visit.changed = perform();
            }
            (self.inspector).inspect(page, visit, (start, stop), wants_written);
            if is_first && self.signals {
                self.inspector.signal(page, visit, &launch.tickets_drawn);
            }
            start = stop;
        }
    }

    /// Holds an access to a `DeviceBuffer` against what earlier launches did to it.
    #[inline(never)]
    fn consult_past(&mut self, block: &Resident<'_>, buffer: usize, visit: &Visit<'_>) {
        let Some(past) = &self.launch.buffers[buffer].past else {
            return;
        };
        let (remarks, access) = (&mut self.inspector.remarks, visit.access);
        past.keep_unwritten(&mut remarks.unwritten);
        remarks.any = remarks.conflict.is_some() || !remarks.unwritten.is_empty();
        if past.remembers(access.kind) {
            (self.results.footprint).add(buffer, visit.site, access, past);
        }
        if let Some((rival, offset)) = past.rival_of(access) {
            let on_stream = self.launch.stream.is_some();
            explain::stream_race(
                &mut self.results.tally,
                block,
                access,
                offset,
                rival,
                on_stream,
            );
        }
    }

    #[cold]
    fn report(&mut self, block: &Resident<'_>, visit: &Visit<'_>) {
        let (access, me) = (visit.access, self.inspector.record(visit));
        let (remarks, tally) = (&mut self.inspector.remarks, &mut self.results.tally);
        if let Some((conflict, offset)) = remarks.conflict.take() {
            let race = Race {
                kind: conflict.kind,
                memory: access.memory,
                offset,
                earlier: actor(&self.launch, &conflict.with),
                later: Actor::of(&me, Site::of(&access.by)),
                last_barrier: self.last_barrier,
                means: self.launch.means,
            };
            race.report(tally, block);
        }
        if !remarks.unwritten.is_empty() {
            explain::uninitialized_read(tally, block, access, &remarks.unwritten);
            remarks.unwritten.clear();
        }
        remarks.any = false;
    }
}

fn actor(launch: &Launch, record: &Record) -> Actor {
    Actor::of(record, launch.sites.get(record.site))
}

#[inline(always)]
fn reads(access: &Access) -> bool {
    !matches!(access.kind, AccessKind::Store | AccessKind::AtomicStore)
}

#[inline(always)]
fn end_of_page(start: usize, end: usize) -> usize {
    let next = (start | (PAGE - 1)) + 1;
    if next < end { next } else { end }
}

impl Watcher for BlockWatcher {
    fn interests(&self) -> Interests {
        let mut buffers = self.launch.buffers.iter();
        Interests {
            control_flow: false,
            read_only_memory: buffers.any(|it| it.shadow.is_none() && it.past.is_some()),
        }
    }

    fn access(&mut self, block: &Resident<'_>, access: &Access, perform: &mut dyn FnMut() -> bool) {
        if access.bytes == 0 {
            perform();
            return;
        }
        let mut visit = Visit {
            access,
            site: self.sites.number(&access.by, &self.launch.sites),
            role: Role::of(access.kind),
            changed: false,
        };
        match access.memory {
            Memory::Shared(array) => {
                visit.changed = perform();
                self.reach_shared(block, array, &visit);
            }
            Memory::Global(buffer) => {
                self.reach_global(buffer, &mut visit, perform);
                if self.launch.buffers[buffer].past.is_some() {
                    self.consult_past(block, buffer, &visit);
                }
            }
        }
        if self.inspector.remarks.any {
            self.report(block, &visit);
        }
    }

    fn event(&mut self, block: &Resident<'_>, event: Event) {
        let (Inspector { order, waits, .. }, tally) =
            (&mut self.inspector, &mut self.results.tally);
        let grid_time = &self.launch.grid_times[self.grid_syncs % 2];
        match (event, waits) {
            (Event::BlockStarted(id), waits) => {
                order.start_block(id.number);
                waits.iter_mut().for_each(Waits::start_block);
                self.shared.iter_mut().flatten().for_each(Page::clear);
                (self.last_barrier, self.returned) = (None, None);
            }
            (Event::BarrierOpened(first), _) => {
                order.open_barrier();
                self.last_barrier = Some(Site::of(&first));
                if let Some((exit, count)) = self.returned.take() {
                    explain::exit_before_barrier(tally, block, &exit, &first, count);
                }
            }
            (Event::GridSyncReached(_), _) => drop(grid_time.fetch_max(order.time(), Relaxed)),
            (Event::GridSyncOpened, _) => {
                order.open_grid_sync(grid_time.load(Relaxed));
                self.grid_syncs += 1;
            }
            (Event::WarpSynced { by, lanes }, _) => order.sync_warp(by.thread / WARP, lanes),
            (Event::Fence { by, scope }, _) => order.fence(by.thread, scope),
            (Event::Returned(by), _) => self.returned.get_or_insert((by, 0)).1 += 1,
            (Event::ReadAbsentLane { by, lane }, _) => {
                explain::inactive_lane(tally, block, &by, lane)
            }
            (Event::SpinEntered { thread, retries }, Some(waits)) => waits.enter(thread, retries),
            (Event::SpinLeft { thread }, Some(waits)) => {
                if let Some(wait) = waits.leave(thread) {
                    let (poll, write) = (
                        actor(&self.launch, &wait.poll),
                        actor(&self.launch, &wait.write),
                    );
                    explain::unportable_wait(tally, block, wait.place, poll, write);
                }
            }
            _ => {}
        }
    }
}

impl Drop for BlockWatcher {
    fn drop(&mut self) {
        let Results { tally, footprint } = std::mem::take(&mut self.results);
        let mut all = self.launch.results();
        all.tally.absorb(tally);
        all.footprint.absorb(footprint);
    }
}
