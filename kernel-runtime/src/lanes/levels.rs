//! Choosing the processor's widest vectors at run time.
//!
//! A body is emitted once for each level, as a closure, since only a closure sees the generics of
//! an `impl` block around a device function.

use bumpalo::Bump;
use fearless_simd::Simd;

use super::WIDTH;
use super::block::Block;
use super::context::Context;
use super::eligibility::Needs;
use super::gang::Gang;
use super::moves::Moves;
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

    super::level!(Usual picks usual of usual wide);
    super::level!(Wide picks wide of usual wide);

    /// Repeats a closure for each level.
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __for_each_level {
        ($levels:path, $fixed:tt, [$($unused:tt)*], $($closure:tt)*) => { $levels($fixed, #[inline(always)] $($closure)*, #[inline(always)] $($closure)*) };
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

    super::level!(Usual picks usual of usual wide);

    /// Repeats a closure for each level.
    #[doc(hidden)]
    #[macro_export]
    macro_rules! __for_each_level {
        ($levels:path, $fixed:tt, [$($unused:tt)*], $($closure:tt)*) => { $levels($fixed, #[inline(always)] $($closure)*, $($unused)*) };
    }
}

pub use target::{Usual, Wide};

/// One of the levels. Each function runs that level's closure, compiled with its instructions.
#[allow(missing_docs, reason = "the trait says it once")]
pub trait Level: Moves {
    fn run_gang<Input>(
        gang: Gang<'_, Self>,
        input: Input,
        usual: &impl Fn(Gang<'_, Usual>, Input),
        wide: &impl Fn(Gang<'_, Wide>, Input),
    );

    fn run_block<Input>(
        context: Context<'_, Self>,
        input: Input,
        usual: &impl Fn(Context<'_, Usual>, Input),
        wide: &impl Fn(Context<'_, Wide>, Input),
    );
}

macro_rules! level {
    ($level:ident picks $own:ident of $usual:ident $wide:ident) => {
        #[allow(unused_variables, reason = "one closure is for the other level")]
        impl super::Level for $level {
            super::level!(@run always run_gang Gang $own $usual $wide);
            // Out of line, each level's code is a codegen unit, and they are compiled side by side.
            super::level!(@run never run_block Context $own $usual $wide);
        }
    };
    (@run $inline:ident $run:ident $handle:ident $own:ident $usual:ident $wide:ident) => {
        #[inline($inline)]
        fn $run<Input>(
            handle: super::$handle<'_, Self>,
            input: Input,
            $usual: &impl Fn(super::$handle<'_, Usual>, Input),
            $wide: &impl Fn(super::$handle<'_, Wide>, Input),
        ) {
            super::Simd::vectorize(handle.simd, #[inline(always)] move || $own(handle, input));
        }
    };
}
use level;

/// The level that a launch runs at.
#[derive(Clone, Copy)]
pub(super) enum Best {
    /// AVX2 or NEON.
    Usual(Usual),
    /// AVX-512.
    Wide(Wide),
}

impl Best {
    pub(super) fn for_launch(plan: &Plan<'_>) -> Self {
        let level = fearless_simd::Level::new();
        let suits_wide =
            plan.wide_vectors && (!Wide::FULL_GANGS || plan.block.x.is_multiple_of(WIDTH));
        match target::wide(level).filter(|_| suits_wide) {
            Some(wide) => Self::Wide(wide),
            None => Self::Usual(
                target::usual(level).expect("lanes are offered only where they are available"),
            ),
        }
    }
}

/// Whether this processor can run the lanes engine.
#[inline]
pub(super) fn lanes_available() -> bool {
    target::usual(fearless_simd::Level::new()).is_some()
}

/// Runs a kernel's lanes form, which takes block after block from its worker. It does nothing if its
/// needs aren't met, since then the kernel has another form or is never offered.
#[inline]
pub fn run_lanes<N: Needs>(
    (plan, _): (&Plan<'_>, N),
    usual: impl Fn(Context<'_, Usual>, ()) + Sync,
    wide: impl Fn(Context<'_, Wide>, ()) + Sync,
) -> Result<(), Finding> {
    if !N::MET {
        return Ok(());
    }
    on_each_worker(plan, &|best, block, arena| match best {
        Best::Usual(simd) => Usual::run_block(Context::new(simd, block, arena), (), &usual, &wide),
        Best::Wide(simd) => Wide::run_block(Context::new(simd, block, arena), (), &usual, &wide),
    })
}

type Body<'a> = dyn Fn(Best, &Block<'_>, &Bump) + Sync + 'a;

fn on_each_worker(plan: &Plan<'_>, body: &Body<'_>) -> Result<(), Finding> {
    let best = Best::for_launch(plan);
    run_workers(plan, &|worker| {
        body(best, &Block::new(worker), &Bump::new())
    })
}
