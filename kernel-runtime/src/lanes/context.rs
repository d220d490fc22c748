//! What a body that runs for a whole block works with: the gangs, and room for what they keep.

use bumpalo::Bump;
use fearless_simd::Simd;

use super::WIDTH;
use super::block::{Block, Row};
use super::gang::Gang;
use super::masks::Masks;
use super::moves::Moves;
use super::op::{self, Op};
use super::slot::Proof;
use super::store::{Keep, Store};
use super::value::{Uniform, widened};

/// Every store and mask that it makes is as long as `rows`, which lets the compiler drop their
/// bounds checks.
#[derive(Clone, Copy)]
pub struct Context<'b, S> {
    pub(super) simd: S,
    /// The block.
    pub block: &'b Block<'b>,
    rows: &'b [Row],
    /// How many gangs a phase visits whatever `threadIdx.x` is: all, if it starts again in each row.
    fewest_gangs: usize,
    arena: &'b Bump,
}

impl<'b, S: Moves> Context<'b, S> {
    #[inline(always)]
    pub(super) fn new(simd: S, block: &'b Block<'b>, arena: &'b Bump) -> Self {
        let is_one_row = block.block_dim().y == 1 && block.block_dim().z == 1;
        Self {
            simd,
            block,
            rows: &block.rows,
            fewest_gangs: if is_one_row { 0 } else { usize::MAX },
            arena,
        }
    }

    /// Room for one variable.
    #[inline(always)]
    pub fn store<X: Keep>(self) -> Store<'b, X> {
        Store::new(self.arena, self.rows.len())
    }

    /// Masks with no active lane.
    #[inline(always)]
    pub fn masks(self) -> Masks<'b> {
        self.adopt(Masks::new(self.arena, self.rows.len()))
    }

    /// Masks that were made elsewhere for this block.
    #[inline(always)]
    pub fn adopt(self, masks: Masks<'_>) -> Masks<'_> {
        Masks(&masks.0[..self.rows.len()])
    }

    /// The gangs, each with its lanes in `masks`.
    #[inline(always)]
    pub fn gangs(self, masks: Masks<'b>) -> Gangs<'b, S> {
        Gangs {
            context: self,
            masks,
            are_full: false,
            next: 0,
            end: self.rows.len(),
        }
    }

    /// The same where `masks` hold every thread.
    #[inline(always)]
    pub fn all_gangs(self, masks: Masks<'b>) -> Gangs<'b, S> {
        Gangs {
            are_full: S::FULL_GANGS,
            ..self.gangs(masks)
        }
    }

    /// A gang with an active lane, which stands for the block in code that runs once for all.
    #[inline(always)]
    pub fn leader(self, masks: Masks<'_>) -> Gang<'b, S> {
        let (number, bits) = masks.first_active();
        Gang::new(self.simd, self.block, number, Row::default(), bits)
    }

    /// The same where every thread is active.
    #[inline(always)]
    pub fn first_gang(self) -> Gang<'b, S> {
        Gang::new(self.simd, self.block, 0, Row::default(), 1)
    }

    /// Compiles `code` with the level's instructions, which the body of a future doesn't inherit.
    #[inline(always)]
    pub fn vectorized(self, code: impl FnOnce()) {
        self.simd.vectorize(code);
    }
}

/// See [`Context::gangs`].
pub struct Gangs<'b, S> {
    context: Context<'b, S>,
    masks: Masks<'b>,
    are_full: bool,
    next: usize,
    end: usize,
}

impl<S> Gangs<'_, S> {
    /// Leaves out some in which `threadIdx.x` is too large to compare so with `limit`.
    #[inline(always)]
    #[must_use]
    pub fn up_to<O: Op, T, P: Proof<T>>(self, _: O, limit: &Uniform<T, P>) -> Self {
        let last = widened::<T, P>(limit.get()).wrapping_sub((O::CODE == op::LT).into());
        let gangs = (last / WIDTH as u64 + 1) | self.context.fewest_gangs as u64;
        let end = gangs.min(self.end as u64) as usize;
        Self { end, ..self }
    }
}

impl<'b, S: Simd> Iterator for Gangs<'b, S> {
    type Item = Gang<'b, S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Gang<'b, S>> {
        let (number, context) = (self.next, self.context);
        if number >= self.end {
            return None;
        }
        self.next = number.wrapping_add(1);
        let bits = if self.are_full {
            u16::MAX
        } else {
            self.masks.of(number)
        };
        let row = context.rows[number];
        Some(Gang::new(context.simd, context.block, number, row, bits))
    }
}
