//! Takes one access through the cells that it covers.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::cell::{Cell, SPILLED, Step, Visitor};
use super::chains::Place;
use super::history::{Conflict, History};
use super::order::{Accessor, Order};
use super::page::{PAGE, Page, Signal};
use super::record::{Packing, Record, Role, Word};
use super::storage::Storage;
use super::waits::Waits;
use crate::engine::observer::{Access, Memory};

/// An access that has just been made.
#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub access: &'a Access,
    pub site: u32,
    pub role: Role,
    /// Whether it changed the value.
    pub changed: bool,
    /// Whether it reads memory that may be uninitialized.
    pub wants_written: bool,
}

/// What the shadow had to say about the access being made. Empty between accesses.
#[derive(Default)]
pub(super) struct Remarks {
    /// With the offset at which it was met.
    pub conflict: Option<(Conflict, usize)>,
    /// The bytes that were read and that this launch had not written.
    pub unwritten: Vec<Range<usize>>,
}

pub(super) struct Inspector {
    pub order: Order,
    pub waits: Option<Waits>,
    pub remarks: Remarks,
    /// Whether atomics can carry order or end a wait.
    signals: bool,
    /// Saves an allocation for each history that is unpacked.
    spare: Option<Box<History>>,
}

impl Inspector {
    pub fn new(order: Order, waits: Option<Waits>) -> Self {
        Self {
            signals: order.means.has_fence() || waits.is_some(),
            order,
            waits,
            remarks: Remarks::default(),
            spare: None,
        }
    }

    /// Deals with an access that is one whole cell and leaves nothing to remark on or pass on, as
    /// nearly all do. Otherwise it does nothing, and returns false.
    #[inline(always)]
    pub fn glance(&self, page: &mut Page<impl Storage>, visit: Visit<'_>, settled: Word) -> bool {
        let (offset, bytes) = (visit.access.offset, visit.access.bytes);
        if bytes != 1 << page.shift || offset & (bytes - 1) != 0 {
            return false;
        }
        if self.signals
            && (visit.role != Role::Read && (visit.role != Role::Write || !page.signals.is_empty()))
        {
            return false;
        }
        let number = (offset % PAGE) >> page.shift;
        let cell = page.get(number);
        !(visit.wants_written && cell.write == 0) && self.step(page, number, cell, visit, settled)
    }

    /// Records the access in a cell, unless that takes its history.
    #[inline(always)]
    fn step(
        &self,
        page: &mut Page<impl Storage>,
        number: usize,
        cell: Cell,
        visit: Visit<'_>,
        settled: Word,
    ) -> bool {
        let (order, role) = (&self.order, visit.role);
        let word = Packing::complete(order.moment, visit.access.by.thread, visit.site, role);
        if word == 0 || cell.write == SPILLED {
            return false;
        }
        let visitor = Visitor {
            word,
            order,
            settled,
        };
        let step = match role {
            Role::Write => visitor.write(cell, visit.changed),
            _ => visitor.share(cell),
        };
        match step {
            Step::Unchanged => {}
            Step::To(next) => page.set(number, next),
            Step::Declined => return false,
        }
        true
    }

    /// Inspects the bytes of the access from `start` to the end of `page`, and returns that end.
    #[inline(never)]
    pub fn inspect(
        &mut self,
        page: &mut Page<impl Storage>,
        visit: Visit<'_>,
        start: usize,
        tickets_drawn: &AtomicU64,
    ) -> usize {
        let access = visit.access;
        let end = (access.offset + access.bytes).min((start / PAGE + 1) * PAGE);
        page.cut_at(start, end);
        let settled = match access.memory {
            Memory::Shared(_) => self.order.barrier_word,
            Memory::Global(_) => self.order.grid_sync_word,
        };
        let (mut offset, bytes) = (start, 1 << page.shift);
        while offset < end {
            let number = (offset % PAGE) >> page.shift;
            let cell = page.get(number);
            let written = if self.step(page, number, cell, visit, settled) {
                cell.write != 0
            } else {
                self.consult_history(page, cell, visit, offset)
            };
            if visit.wants_written && !written {
                self.remarks.unwritten.push(offset..offset + bytes);
            }
            offset += bytes;
        }
        if self.signals && visit.role == Role::Write {
            page.signals
                .extract_if(start..end, |_, _| true)
                .for_each(drop);
        } else if self.signals && visit.role != Role::Read && start == access.offset {
            self.signal(&mut page.signals, visit, tickets_drawn);
        }
        end
    }

    /// Returns whether the cell had been written.
    #[inline(never)]
    fn consult_history(
        &mut self,
        page: &mut Page<impl Storage>,
        cell: Cell,
        visit: Visit<'_>,
        offset: usize,
    ) -> bool {
        let (number, packing) = ((offset % PAGE) >> page.shift, &self.order.packing);
        let mut history = if cell.write == SPILLED {
            page.unspill(number)
        } else {
            let mut history = self.spare.take().unwrap_or_default();
            history.unpack(cell, packing);
            history
        };
        let written = history.written;
        let me = Accessor {
            record: self.record(visit),
            order: &self.order,
            cell: Place {
                memory: visit.access.memory,
                offset,
                bytes: 1 << page.shift,
            },
        };
        if let Some(conflict) = history.add(&me, visit.changed) {
            let known = self.remarks.conflict;
            if known.is_none_or(|(known, _)| known.kind.is_warning() && !conflict.kind.is_warning())
            {
                self.remarks.conflict = Some((conflict, offset));
            }
        }
        match history.pack(packing) {
            Some(cell) => {
                page.set(number, cell);
                self.spare = Some(history);
            }
            None => page.spill(number, history),
        }
        written
    }

    pub fn record(&self, visit: Visit<'_>) -> Record {
        self.order
            .record(visit.access.by.thread, visit.site, visit.role)
    }

    /// Passes on what an atomic means for other threads.
    fn signal(
        &mut self,
        signals: &mut BTreeMap<usize, Signal>,
        visit: Visit<'_>,
        tickets_drawn: &AtomicU64,
    ) {
        let &Access {
            kind,
            memory,
            offset,
            bytes,
            ..
        } = visit.access;
        let (me, mut unkept) = (self.record(visit), None);
        let place = Place {
            memory,
            offset,
            bytes,
        };
        let signal = match signals.get_mut(&offset) {
            Some(signal) => signal,
            None => unkept.insert(Signal::default()),
        };
        self.order.atomic(&me, kind, place, &mut signal.published);
        if let Some(waits) = &mut self.waits {
            signal.setter = waits.atomic(
                &me,
                kind,
                place,
                visit.changed,
                signal.setter,
                tickets_drawn,
            );
        }
        if let Some(new) = unkept.filter(|it| it.setter.is_some() || !it.published.is_empty()) {
            signals.insert(offset, new);
        }
    }
}
