//! Takes one access through the cells that it covers.

use std::ops::Range;
use std::sync::atomic::AtomicU64;

use super::cell::{Cell, SPILLED, Step, Visitor};
use super::chains::Place;
use super::history::{Conflict, History};
use super::order::{Accessor, Order};
use super::page::{PAGE, Page, Signal};
use super::record::{Packing, Record, Role};
use super::waits::Waits;
use crate::engine::observer::{Access, Memory};

/// An access that has just been made.
pub(super) struct Visit<'a> {
    pub access: &'a Access,
    pub site: u32,
    pub role: Role,
    /// Whether it changed the value.
    pub changed: bool,
}

/// What the shadow had to say about the access being made. Empty between accesses.
#[derive(Default)]
pub(super) struct Remarks {
    /// Whether either of the others holds anything.
    pub any: bool,
    /// With the offset at which it was met.
    pub conflict: Option<(Conflict, usize)>,
    /// The bytes that were read and that this launch had not written, if that was asked for.
    pub unwritten: Vec<Range<usize>>,
}

pub(super) struct Inspector {
    pub order: Order,
    pub waits: Option<Waits>,
    pub remarks: Remarks,
    /// Saves an allocation for each history that is unpacked.
    spare: Option<Box<History>>,
}

impl Inspector {
    pub fn new(order: Order, waits: Option<Waits>) -> Self {
        Self {
            order,
            waits,
            remarks: Remarks::default(),
            spare: None,
        }
    }

    /// Inspects the bytes `start..end` of the buffer, which lie in `page`.
    #[inline(always)]
    pub fn inspect(
        &mut self,
        page: &mut Page,
        visit: &Visit<'_>,
        (start, end): (usize, usize),
        wants_written: bool,
    ) {
        page.cut_at(start, end);
        let (thread, bytes) = (visit.access.by.thread, 1 << page.shift);
        let word = Packing::complete(self.order.moment, thread, visit.site, visit.role);
        let settled = match visit.access.memory {
            Memory::Shared(_) => self.order.barrier_word,
            Memory::Global(_) => self.order.grid_sync_word,
        };
        let mut offset = start;
        while offset < end {
            let number = (offset % PAGE) >> page.shift;
            let cell = page.get(number);
            let visitor = Visitor {
                word,
                order: &self.order,
                settled,
            };
            let step = match visit.role {
                _ if word == 0 || cell.write == SPILLED => Step::Declined,
                Role::Write => visitor.write(cell, visit.changed),
                _ => visitor.share(cell),
            };
            let written = match step {
                Step::Unchanged => cell.write != 0,
                Step::To(next) => {
                    page.set(number, next);
                    cell.write != 0
                }
                Step::Declined => self.consult_history(page, cell, visit, offset),
            };
            if wants_written && !written {
                self.note_unwritten(offset..offset + bytes);
            }
            offset += bytes;
        }
    }

    #[cold]
    fn note_unwritten(&mut self, bytes: Range<usize>) {
        self.remarks.any = true;
        self.remarks.unwritten.push(bytes);
    }

    /// Returns whether the cell had been written.
    #[inline(never)]
    fn consult_history(
        &mut self,
        page: &mut Page,
        cell: Cell,
        visit: &Visit<'_>,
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
                (self.remarks.any, self.remarks.conflict) = (true, Some((conflict, offset)));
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

    pub fn record(&self, visit: &Visit<'_>) -> Record {
        self.order
            .record(visit.access.by.thread, visit.site, visit.role)
    }

    /// Passes on what the access means for other threads, in a kernel with fences or waits.
    /// `page` holds its first byte.
    #[inline(never)]
    pub fn signal(&mut self, page: &mut Page, visit: &Visit<'_>, tickets_drawn: &AtomicU64) {
        let &Access {
            kind,
            memory,
            offset,
            bytes,
            ..
        } = visit.access;
        if let Role::Read | Role::Write = visit.role {
            if visit.role == Role::Write && !page.signals.is_empty() {
                let overwritten = page.signals.extract_if(offset..offset + bytes, |_, _| true);
                overwritten.for_each(drop);
            }
            return;
        }
        let (me, mut unkept) = (self.record(visit), None);
        let place = Place {
            memory,
            offset,
            bytes,
        };
        let signal = match page.signals.get_mut(&offset) {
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
            page.signals.insert(offset, new);
        }
    }
}
