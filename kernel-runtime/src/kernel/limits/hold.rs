//! Holds the sizes of a launch to the rules of its kernel, in trait bounds.

use std::marker::PhantomData;

use super::message::Message;
use super::order::{AtMost, Digits, Past, Within};
use super::rules::{AnyBlock, AnyGrid, ArchBlock, ArchGrid, LaunchBounds, Limit, OnlyBlock, Rule};
use super::{Known, refuse};
use crate::card::Card;

/// The rules `L` of a kernel.
pub struct Rules<L>(pub(in crate::kernel) PhantomData<L>);

impl<B, G> Rules<(B, G, [(); 0])> {
    /// The rule for blocks.
    pub fn for_block(self) -> Held<B> {
        Held(PhantomData)
    }

    /// The rule for grids.
    pub fn for_grid(self) -> Held<G> {
        Held(PhantomData)
    }
}

/// What method lookup falls back on where the rules are hidden, as behind `impl Kernel`.
pub trait HiddenRules: Sized {
    /// No rule: the launch checks the block.
    fn for_block(self) -> Held<AnyBlock> {
        Held(PhantomData)
    }

    /// No rule: the launch checks the grid.
    fn for_grid(self) -> Held<AnyGrid> {
        Held(PhantomData)
    }
}

impl<L> HiddenRules for Rules<L> {}

/// The rule `R`. Its `hold` takes a size as const arguments, and fails to compile if that breaks it.
///
/// For a block they are its threads, their two digits, and its three axes. For a grid they are x
/// and z, each with its bits.
pub struct Held<R>(PhantomData<R>);

impl<R: Rule> Held<R> {
    /// Refuses a size that no device accepts or that breaks the rule. This is for `const` blocks,
    /// which infer `R` from the value that they hand to [`Self::judged`].
    pub const fn judge(size: Known) -> (Self, Message) {
        const fn card(arch: Option<(u32, u32)>) -> Option<Card> {
            match arch {
                Some(arch) => Card::of_capability(arch),
                None => None,
            }
        }
        let refusal = match R::LIMIT {
            Limit::Grid(arch) => refuse::grid(size, card(arch)),
            Limit::Block(arch) => refuse::block(size, card(arch)),
            _ if refuse::block(size, None).get().is_some() => refuse::block(size, None),
            Limit::Threads(most) => refuse::past_launch_bounds(size, Some(most)),
            Limit::Shape(shape) => refuse::other_shape(size, shape),
        };
        (Self(PhantomData), refusal)
    }

    /// See [`Self::judge`].
    pub fn judged(self, _: Self) {}
}

/// What method lookup falls back on for a rule on blocks that rules nothing out.
pub trait HoldAnyBlock: Sized {
    /// Accepts any block.
    fn hold_block<
        const N: usize,
        const H: usize,
        const L: usize,
        const X: usize,
        const Y: usize,
        const Z: usize,
    >(
        self,
    ) {
    }
}

impl<R> HoldAnyBlock for Held<R> {}

#[diagnostic::on_unimplemented(
    message = "the block has {THREADS} threads, and the kernel has `launch_bounds = {MOST}`",
    label = "use a block of at most {MOST} threads, or raise `launch_bounds`"
)]
pub trait WithinLaunchBounds<const THREADS: usize, const MOST: usize> {}

#[diagnostic::do_not_recommend]
impl<const THREADS: usize, const MOST: usize> WithinLaunchBounds<THREADS, MOST> for Within {}

impl<const MOST: usize, const HIGH: usize, const LOW: usize> Held<LaunchBounds<MOST, HIGH, LOW>> {
    /// Accepts a block of at most `MOST` threads.
    pub fn hold_block<
        const N: usize,
        const H: usize,
        const L: usize,
        const X: usize,
        const Y: usize,
        const Z: usize,
    >(
        self,
    ) where
        Digits<H, L>: AtMost<Digits<HIGH, LOW>, Verdict: WithinLaunchBounds<N, MOST>>,
    {
    }
}

#[diagnostic::on_unimplemented(
    message = "the block is ({X}, {Y}, {Z}), and the kernel has `block = ({ONLY_X}, {ONLY_Y}, {ONLY_Z})`",
    label = "launch it with a block of ({ONLY_X}, {ONLY_Y}, {ONLY_Z})"
)]
pub trait IsShape<
    const X: usize,
    const Y: usize,
    const Z: usize,
    const ONLY_X: usize,
    const ONLY_Y: usize,
    const ONLY_Z: usize,
>
{
}

/// A block of at most no threads, which is an unknown one.
#[diagnostic::do_not_recommend]
impl<const X: usize, const Y: usize, const Z: usize> IsShape<0, 0, 0, X, Y, Z> for Within {}

#[diagnostic::do_not_recommend]
impl<const X: usize, const Y: usize, const Z: usize> IsShape<X, Y, Z, X, Y, Z> for Past {}

impl<const ONLY_X: usize, const ONLY_Y: usize, const ONLY_Z: usize>
    Held<OnlyBlock<true, ONLY_X, ONLY_Y, ONLY_Z>>
{
    /// Accepts a block of the one shape.
    pub fn hold_block<
        const N: usize,
        const H: usize,
        const L: usize,
        const X: usize,
        const Y: usize,
        const Z: usize,
    >(
        self,
    ) where
        Digits<H, L>: AtMost<Digits<0, 0>, Verdict: IsShape<X, Y, Z, ONLY_X, ONLY_Y, ONLY_Z>>,
    {
    }
}

#[diagnostic::on_unimplemented(
    message = "the block has {THREADS} threads, and the kernel's `arch`, sm_{SM}, allows no more than {MOST}",
    label = "use a block of at most {MOST} threads and more blocks, or a later `arch`"
)]
pub trait WithinArchBlock<const SM: u32, const THREADS: usize, const MOST: usize> {}

#[diagnostic::do_not_recommend]
impl<const SM: u32, const THREADS: usize, const MOST: usize> WithinArchBlock<SM, THREADS, MOST>
    for Within
{
}

impl<const SM: u32, const MOST: usize, const HIGH: usize, const LOW: usize>
    Held<ArchBlock<SM, MOST, HIGH, LOW>>
{
    /// Accepts a block of at most `MOST` threads.
    pub fn hold_block<
        const N: usize,
        const H: usize,
        const L: usize,
        const X: usize,
        const Y: usize,
        const Z: usize,
    >(
        self,
    ) where
        Digits<H, L>: AtMost<Digits<HIGH, LOW>, Verdict: WithinArchBlock<SM, N, MOST>>,
    {
    }
}

#[diagnostic::on_unimplemented(
    message = "the grid is {BLOCKS} along {AXIS}, and the kernel's `arch`, sm_{SM}, allows no more than {MOST}",
    label = "spread the blocks over other axes, or use a later `arch`"
)]
pub trait WithinArchGrid<const SM: u32, const AXIS: char, const BLOCKS: usize, const MOST: usize> {}

#[diagnostic::do_not_recommend]
impl<const SM: u32, const AXIS: char, const BLOCKS: usize, const MOST: usize>
    WithinArchGrid<SM, AXIS, BLOCKS, MOST> for Within
{
}

impl Held<AnyGrid> {
    /// Accepts any grid.
    pub fn hold_grid<const X: usize, const XB: usize, const Z: usize, const ZB: usize>(self) {}
}

impl<
    const SM: u32,
    const MOST_X: usize,
    const X_BITS: usize,
    const MOST_Z: usize,
    const Z_BITS: usize,
> Held<ArchGrid<SM, MOST_X, X_BITS, MOST_Z, Z_BITS>>
{
    /// Accepts a grid that the `arch` does.
    pub fn hold_grid<const X: usize, const XB: usize, const Z: usize, const ZB: usize>(self)
    where
        Digits<0, XB>: AtMost<Digits<0, X_BITS>, Verdict: WithinArchGrid<SM, 'x', X, MOST_X>>,
        Digits<0, ZB>: AtMost<Digits<0, Z_BITS>, Verdict: WithinArchGrid<SM, 'z', Z, MOST_Z>>,
    {
    }
}
