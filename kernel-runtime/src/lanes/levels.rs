//! Choosing the processor's widest vectors at run time.
//!
//! A body is emitted once for each level, as a closure, since only a closure sees the generics of
//! an `impl` block around a device function.

use fearless_simd::{Level, Simd};

use super::block::Block;
use super::eligibility::Needs;
use crate::diagnostic::Finding;
use crate::engine::{Plan, run_workers};

#[cfg(all(any(target_arch = "x86", target_arch = "x86_64"), not(kernel_portable)))]
mod target {
    use fearless_simd::Level;

    pub type Usual = fearless_simd::Avx2;
    pub type Wide = fearless_simd::Avx512;

    /// Without AVX2 the lanes engine is not used.
    pub(super) fn usual(level: Level) -> Option<Usual> {
        level.as_avx2()
    }

    pub(super) fn wide(level: Level) -> Option<Wide> {
        level.as_avx512()
    }

    /// Repeats a closure for each level.
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __for_each_level {
        ($levels:path, $fixed:tt, $($closure:tt)*) => { $levels($fixed, #[inline(always)] $($closure)*, #[inline(always)] $($closure)*) };
    }
}

#[cfg(not(all(any(target_arch = "x86", target_arch = "x86_64"), not(kernel_portable))))]
mod target {
    use fearless_simd::Level;

    #[cfg(target_arch = "aarch64")]
    pub type Usual = fearless_simd::Neon;
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    pub type Usual = fearless_simd::Sse2;
    #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
    pub type Usual = fearless_simd::WasmSimd128;
    #[cfg(not(any(
        target_arch = "aarch64",
        target_arch = "x86",
        target_arch = "x86_64",
        all(target_arch = "wasm32", target_feature = "simd128")
    )))]
    pub type Usual = fearless_simd::Fallback;
    pub type Wide = Usual;

    pub(super) fn usual(level: Level) -> Option<Usual> {
        #[cfg(target_arch = "aarch64")]
        return level.as_neon();
        #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
        return level.as_sse2();
        #[cfg(all(target_arch = "wasm32", target_feature = "simd128"))]
        return level.as_wasm_simd128();
        #[cfg(not(any(
            target_arch = "aarch64",
            target_arch = "x86",
            target_arch = "x86_64",
            all(target_arch = "wasm32", target_feature = "simd128")
        )))]
        return Some(level).map(|_| Usual::new());
    }

    pub(super) fn wide(_: Level) -> Option<Wide> {
        None
    }

    /// Repeats a closure for each level.
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __for_each_level {
        ($levels:path, $fixed:tt, $($closure:tt)*) => { $levels($fixed, #[inline(always)] $($closure)*, |_, _| ()) };
    }
}

pub use target::{Usual, Wide};

/// A block at one of the levels.
#[derive(Clone, Copy)]
pub enum AnyBlock<'b> {
    /// AVX2 or NEON.
    Usual(&'b Block<'b, Usual>),
    /// AVX-512.
    Wide(&'b Block<'b, Wide>),
}

/// Whether this processor can run the lanes engine.
#[inline]
pub(super) fn lanes_available() -> bool {
    target::usual(Level::new()).is_some()
}

/// What a body's closure is given: the block, and the same block for the functions that it calls.
#[derive(Clone, Copy)]
pub struct Context<'b, S> {
    /// The block.
    pub block: &'b Block<'b, S>,
    /// For calls.
    pub any: AnyBlock<'b>,
}

/// Runs the closure for the block's level, compiled with that level's instructions.
#[inline(always)]
pub(super) fn dispatch<N: Needs, Input>(
    any: AnyBlock<'_>,
    input: Input,
    usual: &impl Fn(Context<'_, Usual>, Input),
    wide: &impl Fn(Context<'_, Wide>, Input),
) {
    // A body whose needs aren't met is never offered, so it isn't compiled either.
    if N::MET {
        match any {
            AnyBlock::Usual(block) => block.simd.vectorize(
                #[inline(always)]
                || usual(Context { block, any }, input),
            ),
            AnyBlock::Wide(block) => block.simd.vectorize(
                #[inline(always)]
                || wide(Context { block, any }, input),
            ),
        }
    }
}

/// Runs a kernel's lanes form, which takes block after block from its worker.
#[inline]
pub fn run_lanes<N: Needs>(
    (plan, _): (&Plan<'_>, N),
    usual: impl Fn(Context<'_, Usual>, ()) + Sync,
    wide: impl Fn(Context<'_, Wide>, ()) + Sync,
) -> Result<(), Finding> {
    run_at_best_level(plan, &|block| dispatch::<N, ()>(block, (), &usual, &wide))
}

fn run_at_best_level(plan: &Plan<'_>, body: &(dyn Fn(AnyBlock<'_>) + Sync)) -> Result<(), Finding> {
    let level = Level::new();
    run_workers(plan, &|worker| match (
        target::wide(level).filter(|_| plan.wide_vectors),
        target::usual(level),
    ) {
        (Some(wide), _) => body(AnyBlock::Wide(&Block::new(wide, worker))),
        (None, Some(usual)) => body(AnyBlock::Usual(&Block::new(usual, worker))),
        (None, None) => unreachable!("lanes are offered only where they are available"),
    })
}
