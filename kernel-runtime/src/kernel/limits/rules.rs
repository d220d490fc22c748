//! A kernel's limits as a type, so that `cargo check` holds a launch to them.
//!
//! The `L` of a `Definition` holds a rule for blocks and a rule for grids. A size that
//! is unknown, or already refused for all devices, stands as zeros, which break no rule.

use super::order::BASE;
use super::{Known, refuse};
use crate::card::Card;
use crate::dim3::Dim3;

const UNKNOWN: Dim3 = Dim3::new(0, 0, 0);

/// `size` as a block, for a rule.
pub const fn block(size: Known) -> Dim3 {
    match size.dim3() {
        Some(block) if refuse::block(size, None).get().is_none() => block,
        _ => UNKNOWN,
    }
}

/// `size` as a grid, for a rule.
pub const fn grid(size: Known) -> Dim3 {
    match size.dim3() {
        Some(grid) if refuse::grid(size, None).get().is_none() => grid,
        _ => UNKNOWN,
    }
}

/// `launch_bounds` for a rule. One that is refused rules nothing out.
pub const fn launch_bounds(threads: Known) -> usize {
    match block(threads).volume() {
        0 => BASE * BASE - 1,
        threads => threads,
    }
}

/// The limits of `arch` for a rule. One that is refused rules nothing out.
pub const fn arch(arch: &str) -> Card {
    match refuse::capability(arch) {
        Some(card) => card,
        None => refuse::MOST_GENEROUS,
    }
}

/// The number in the name of a compute capability.
pub const fn sm(arch: Card) -> u32 {
    arch.compute_capability.0 * 10 + arch.compute_capability.1
}

/// The high digit of a number of threads.
pub const fn high(threads: usize) -> usize {
    threads / BASE
}

/// The low digit of a number of threads.
pub const fn low(threads: usize) -> usize {
    threads % BASE
}

/// The bits in the length of a grid. Every limit on it is 2ⁿ - 1, so this one digit decides.
pub const fn bits(blocks: usize) -> usize {
    (usize::BITS - blocks.leading_zeros()) as usize
}

/// The rule of a kernel that has no option on blocks.
pub struct AnyBlock;

/// `launch_bounds = MOST`, with its digits.
pub struct LaunchBounds<const MOST: usize, const HIGH: usize, const LOW: usize>;

/// `block = (X, Y, Z)`, which rules nothing out if it is itself refused.
pub struct OnlyBlock<const VALID: bool, const X: usize, const Y: usize, const Z: usize>;

/// The blocks of an `arch`, which have at most `MOST` threads, with its digits.
pub struct ArchBlock<const SM: u32, const MOST: usize, const HIGH: usize, const LOW: usize>;

/// The rule of a kernel that has no `arch`.
pub struct AnyGrid;

/// The grids of an `arch`: its limits on x and z, each with its bits. That on y is universal.
pub struct ArchGrid<
    const SM: u32,
    const X: usize,
    const X_BITS: usize,
    const Z: usize,
    const Z_BITS: usize,
>;

/// A limit on blocks or on grids.
pub trait Rule {
    /// The limit as a value, for sizes that are known only once generics are.
    const LIMIT: Limit;
}

/// What `judge` needs of a [`Rule`].
#[derive(Clone, Copy)]
pub enum Limit {
    /// Those of an `arch`, or of all devices, on a block.
    Block(Option<(u32, u32)>),
    /// Those of an `arch`, or of all devices, on a grid.
    Grid(Option<(u32, u32)>),
    /// `launch_bounds`.
    Threads(usize),
    /// `block`.
    Shape([usize; 3]),
}

impl Rule for AnyBlock {
    const LIMIT: Limit = Limit::Block(None);
}

impl<const MOST: usize, const HIGH: usize, const LOW: usize> Rule
    for LaunchBounds<MOST, HIGH, LOW>
{
    const LIMIT: Limit = Limit::Threads(MOST);
}

impl<const VALID: bool, const X: usize, const Y: usize, const Z: usize> Rule
    for OnlyBlock<VALID, X, Y, Z>
{
    const LIMIT: Limit = Limit::Shape([X, Y, Z]);
}

impl<const SM: u32, const MOST: usize, const HIGH: usize, const LOW: usize> Rule
    for ArchBlock<SM, MOST, HIGH, LOW>
{
    const LIMIT: Limit = Limit::Block(Some((SM / 10, SM % 10)));
}

impl Rule for AnyGrid {
    const LIMIT: Limit = Limit::Grid(None);
}

impl<const SM: u32, const X: usize, const X_BITS: usize, const Z: usize, const Z_BITS: usize> Rule
    for ArchGrid<SM, X, X_BITS, Z, Z_BITS>
{
    const LIMIT: Limit = Limit::Grid(Some((SM / 10, SM % 10)));
}
