//! A block as gangs.

use std::cell::{Cell, OnceCell, RefCell};

use bumpalo::Bump;

use super::WIDTH;
use super::debts::Debts;
use super::masks::Masks;
use super::seats::Warp;
use crate::diagnostic::Spot;
use crate::dim3::Dim3;
use crate::engine::{Arrival, Resident, Trail, Worker};
use crate::memory::{DeviceCopy, View, Writable};

/// Where a gang lies in its block.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Row {
    /// `threadIdx` of its first lane.
    pub(super) x: u32,
    pub(super) y: u32,
    pub(super) z: u32,
    pub(super) first_thread: u32,
}

/// The block that a worker is running.
pub struct Block<'a> {
    pub(super) resident: Resident<'a>,
    /// The [`rank`] of the card's, which every atomic tests.
    pub(super) capability: u64,
    pub(super) rows: Vec<Row>,
    everyone: Vec<Cell<u16>>,
    pub(super) warps: OnceCell<Vec<Warp>>,
    /// The calls in progress, for reports.
    pub(super) trail: Cell<Trail>,
    pub(super) in_debt: Cell<bool>,
    pub(super) debts: RefCell<Debts>,
    /// One of its threads, while it waits at `grid_sync()`.
    pub(super) at_grid_sync: Cell<Option<Arrival>>,
    /// The device functions' count of their loops' turns, which goes on from call to call.
    pub turns: Cell<u16>,
    /// Kept from calls that have returned.
    spare_arenas: RefCell<Vec<Bump>>,
}

/// A compute capability as one number that orders the same.
#[inline(always)]
pub(super) fn rank((major, minor): (u32, u32)) -> u64 {
    u64::from(major) << 32 | u64::from(minor)
}

impl<'a> Block<'a> {
    /// Cuts each row of the launch's blocks into gangs.
    pub(super) fn new(worker: &'a Worker<'a>) -> Self {
        let shape = worker.plan().block;
        let gangs = shape.x.div_ceil(WIDTH) * shape.y * shape.z;
        let (mut rows, mut everyone) = (Vec::with_capacity(gangs), Vec::with_capacity(gangs));
        for (z, y) in (0..shape.z).flat_map(|z| (0..shape.y).map(move |y| (z, y))) {
            for x in (0..shape.x).step_by(WIDTH) {
                rows.push(Row {
                    x: x as u32,
                    y: y as u32,
                    z: z as u32,
                    first_thread: ((z * shape.y + y) * shape.x + x) as u32,
                });
                everyone.push(Cell::new(u16::MAX >> WIDTH.saturating_sub(shape.x - x)));
            }
        }
        Self {
            resident: Resident::new(worker),
            capability: rank(worker.plan().card.compute_capability),
            rows,
            everyone,
            warps: OnceCell::new(),
            trail: Cell::new(Trail::START),
            in_debt: Cell::new(false),
            debts: RefCell::default(),
            at_grid_sync: Cell::new(None),
            turns: Cell::new(0),
            spare_arenas: RefCell::default(),
        }
    }

    /// Moves on to the worker's next block, if there is one.
    #[inline(never)]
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
    pub fn everyone(&self) -> Masks<'_> {
        Masks(&self.everyone)
    }

    /// An empty arena, for a call.
    pub(super) fn borrow_arena(&self) -> Bump {
        self.spare_arenas.borrow_mut().pop().unwrap_or_default()
    }

    pub(super) fn return_arena(&self, mut arena: Bump) {
        arena.reset();
        self.spare_arenas.borrow_mut().push(arena);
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
