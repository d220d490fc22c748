//! A block as gangs.

use std::cell::{Cell, OnceCell, RefCell};

use fearless_simd::Simd;

use super::WIDTH;
use super::debts::Debts;
use super::gang::Gang;
use super::store::Masks;
use super::warp::Seats;
use crate::diagnostic::Spot;
use crate::dim3::Dim3;
use crate::engine::{Resident, Trail, Worker};
use crate::memory::{DeviceCopy, View, Writable};

/// Where a gang lies in its block.
#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    /// `threadIdx` of its first lane.
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) z: u32,
    pub(super) first_thread: u32,
    pub(super) gangs_in_block: u32,
}

/// The block that a worker is running.
pub struct Block<'a, S> {
    pub(super) simd: S,
    pub(super) resident: Resident<'a>,
    pub(super) rows: Vec<Row>,
    pub(super) everyone: Masks,
    pub(super) seats: OnceCell<Seats>,
    /// The calls in progress, for reports.
    pub(super) trail: Cell<Trail>,
    pub(super) in_debt: Cell<bool>,
    pub(super) debts: RefCell<Debts>,
}

/// Cuts each row of a block into gangs.
fn gangs(shape: Dim3) -> (Vec<Row>, Masks) {
    let gangs_in_block = shape.x.div_ceil(WIDTH) * shape.y * shape.z;
    let (mut rows, mut masks) = (
        Vec::with_capacity(gangs_in_block),
        Vec::with_capacity(gangs_in_block),
    );
    for (z, y) in (0..shape.z).flat_map(|z| (0..shape.y).map(move |y| (z, y))) {
        for x in (0..shape.x).step_by(WIDTH) {
            let first_thread = ((z * shape.y + y) * shape.x + x) as u32;
            rows.push(Row {
                x: x as u32,
                y: y as u32,
                z: z as u32,
                first_thread,
                gangs_in_block: gangs_in_block as u32,
            });
            masks.push(u16::MAX >> WIDTH.saturating_sub(shape.x - x));
        }
    }
    (rows, Masks(masks))
}

impl<'a, S: Simd> Block<'a, S> {
    pub(super) fn new(simd: S, worker: &'a Worker<'a>) -> Self {
        let (rows, everyone) = gangs(worker.plan().block);
        Self {
            simd,
            resident: Resident::new(worker),
            rows,
            everyone,
            seats: OnceCell::new(),
            trail: Cell::new(Trail::START),
            in_debt: Cell::new(false),
            debts: RefCell::default(),
        }
    }

    /// Moves on to the worker's next block, if there is one.
    #[inline]
    pub fn advance(&self) -> bool {
        if self.in_debt.take() {
            self.debts.take();
        }
        self.resident
            .worker
            .next_block()
            .map(|id| self.resident.id.set(id))
            .is_some()
    }

    /// `blockIdx`.
    #[inline(always)]
    pub fn block_idx(&self) -> Dim3 {
        self.resident.id.get().index
    }

    /// `blockDim`.
    #[inline(always)]
    pub fn block_dim(&self) -> Dim3 {
        self.resident.plan.block
    }

    /// `gridDim`.
    #[inline(always)]
    pub fn grid_dim(&self) -> Dim3 {
        self.resident.plan.grid
    }

    /// Every thread of the block.
    #[inline(always)]
    pub fn everyone(&self) -> &Masks {
        &self.everyone
    }

    /// The gangs, each with its lanes in `masks`.
    #[inline(always)]
    pub fn gangs<'b>(&'b self, masks: &'b Masks) -> Gangs<'b, S> {
        Gangs {
            block: self,
            rows: &self.rows[..masks.0.len()],
            masks: &masks.0,
            next: 0,
        }
    }

    /// The gangs, for a phase that changes its masks and so can't borrow them.
    #[inline(always)]
    pub fn all_gangs(&self) -> Gangs<'_, S> {
        self.gangs(&self.everyone)
    }

    /// A gang with an active lane, which stands for the block in code that runs once for all.
    #[inline(always)]
    pub fn leader<'b>(&'b self, masks: &Masks) -> Gang<'b, S> {
        let number = masks.0.iter().position(|&bits| bits != 0).unwrap_or(0);
        Gang::new(self, number, self.rows[number], masks.of(number))
    }

    /// A static `#[shared]` declaration in the function instance of that name.
    #[inline(always)]
    pub fn shared<T: DeviceCopy>(
        &self,
        declaration: &'static Spot,
        instance: &'static str,
    ) -> View<'_, T, Writable> {
        self.resident.shared.fixed(declaration, instance)
    }

    /// The kernel's dynamic `#[shared]` declaration.
    #[inline(always)]
    pub fn dynamic_shared<T: DeviceCopy>(
        &self,
        declaration: &'static Spot,
    ) -> View<'_, [T], Writable> {
        self.resident.dynamic_shared(declaration)
    }
}

/// See [`Block::gangs`].
pub struct Gangs<'b, S> {
    block: &'b Block<'b, S>,
    rows: &'b [Row],
    masks: &'b [u16],
    next: usize,
}

impl<'b, S: Simd> Iterator for Gangs<'b, S> {
    type Item = Gang<'b, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Gang<'b, S>> {
        let number = self.next;
        self.next = number.wrapping_add(1);
        Some(Gang::new(
            self.block,
            number,
            *self.rows.get(number)?,
            *self.masks.get(number)?,
        ))
    }
}
