//! The built-ins that the macros replace.

use std::ops::RangeInclusive;

use syn::visit::{self, Visit};
use syn::{Block, Error, Expr, ExprCall, Ident, Item};

use super::unwrapped;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Position {
    ThreadIdx,
    BlockIdx,
    BlockDim,
    GridDim,
}

impl Position {
    pub(crate) const ALL: [Self; 4] = [
        Self::ThreadIdx,
        Self::BlockIdx,
        Self::BlockDim,
        Self::GridDim,
    ];

    pub(crate) fn named(name: &Ident) -> Option<Self> {
        Self::ALL
            .into_iter()
            .find(|position| name == position.name())
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::ThreadIdx => "threadIdx",
            Self::BlockIdx => "blockIdx",
            Self::BlockDim => "blockDim",
            Self::GridDim => "gridDim",
        }
    }

    /// The runtime's method that gives it.
    pub(crate) fn method(self) -> &'static str {
        match self {
            Self::ThreadIdx => "thread_idx",
            Self::BlockIdx => "block_idx",
            Self::BlockDim => "block_dim",
            Self::GridDim => "grid_dim",
        }
    }
}

/// A built-in function. The strings are the runtime's names for the variants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Builtin {
    SyncThreads,
    /// Holds the runtime's method.
    CountingBarrier(&'static str),
    GridSync,
    SyncWarp,
    ActiveMask,
    Shuffle(&'static str),
    Ballot,
    Vote(&'static str),
    Match(&'static str),
    Reduce(&'static str),
    /// A read-modify-write with this many operands; the runtime has a type of the same name.
    Atomic(usize),
    AtomicLoad,
    AtomicStore,
    FenceDevice,
    FenceBlock,
    Nanosleep,
}

impl Builtin {
    pub(crate) fn named(name: &Ident) -> Option<Self> {
        Some(match name.to_string().as_str() {
            "__syncthreads" => Self::SyncThreads,
            "__syncthreads_count" => Self::CountingBarrier("syncthreads_count"),
            "__syncthreads_and" => Self::CountingBarrier("syncthreads_and"),
            "__syncthreads_or" => Self::CountingBarrier("syncthreads_or"),
            "grid_sync" => Self::GridSync,
            "__syncwarp" => Self::SyncWarp,
            "__activemask" => Self::ActiveMask,
            "__shfl_sync" => Self::Shuffle("Indexed"),
            "__shfl_up_sync" => Self::Shuffle("Up"),
            "__shfl_down_sync" => Self::Shuffle("Down"),
            "__shfl_xor_sync" => Self::Shuffle("Xor"),
            "__ballot_sync" => Self::Ballot,
            "__any_sync" => Self::Vote("Any"),
            "__all_sync" => Self::Vote("All"),
            "__match_any_sync" => Self::Match("MatchAny"),
            "__match_all_sync" => Self::Match("MatchAll"),
            "__reduce_add_sync" => Self::Reduce("Add"),
            "__reduce_min_sync" => Self::Reduce("Min"),
            "__reduce_max_sync" => Self::Reduce("Max"),
            "__reduce_and_sync" => Self::Reduce("And"),
            "__reduce_or_sync" => Self::Reduce("Or"),
            "__reduce_xor_sync" => Self::Reduce("Xor"),
            "atomicAdd" | "atomicSub" | "atomicExch" | "atomicMin" | "atomicMax" | "atomicInc"
            | "atomicDec" | "atomicAnd" | "atomicOr" | "atomicXor" => Self::Atomic(1),
            "atomicCAS" => Self::Atomic(2),
            "atomicLoad" => Self::AtomicLoad,
            "atomicStore" => Self::AtomicStore,
            "__threadfence" => Self::FenceDevice,
            "__threadfence_block" => Self::FenceBlock,
            "__nanosleep" => Self::Nanosleep,
            _ => return None,
        })
    }

    /// The built-in that a call's callee names, with that name.
    pub(crate) fn called(callee: &Expr) -> Option<(Self, &Ident)> {
        let name = last_name(callee)?;
        Some((Self::named(name)?, name))
    }

    /// Its parameters, as a message shows them, and how many arguments it takes.
    pub(crate) fn parameters(self) -> (&'static str, RangeInclusive<usize>) {
        match self {
            Self::SyncThreads
            | Self::GridSync
            | Self::ActiveMask
            | Self::FenceDevice
            | Self::FenceBlock => ("", 0..=0),
            Self::CountingBarrier(_) => ("predicate", 1..=1),
            Self::SyncWarp => ("[mask]", 0..=1),
            Self::Shuffle(_) => ("mask, value, lane[, width]", 3..=4),
            Self::Ballot | Self::Vote(_) => ("mask, predicate", 2..=2),
            Self::Match(_) | Self::Reduce(_) => ("mask, value", 2..=2),
            Self::Atomic(1) | Self::AtomicStore => ("&mut place, value", 2..=2),
            Self::Atomic(_) => ("&mut place, expected, value", 3..=3),
            Self::AtomicLoad => ("&place", 1..=1),
            Self::Nanosleep => ("nanoseconds", 1..=1),
        }
    }

    /// Whether it waits for other threads.
    pub(crate) fn suspends(self) -> bool {
        !self.takes_place()
            && !matches!(self, Self::FenceDevice | Self::FenceBlock | Self::Nanosleep)
    }

    /// Whether its first argument is a place in memory.
    pub(crate) fn takes_place(self) -> bool {
        matches!(self, Self::Atomic(_) | Self::AtomicLoad | Self::AtomicStore)
    }
}

/// The last segment of a path.
pub(crate) fn last_name(expr: &Expr) -> Option<&Ident> {
    match unwrapped(expr) {
        Expr::Path(path) if path.qself.is_none() => Some(&path.path.segments.last()?.ident),
        _ => None,
    }
}

/// The fix for a warp function that CUDA has removed.
pub(crate) fn removed_from_cuda(name: &Ident) -> Option<String> {
    let removed = [
        "__shfl",
        "__shfl_up",
        "__shfl_down",
        "__shfl_xor",
        "__ballot",
        "__any",
        "__all",
    ];
    removed
        .iter()
        .any(|old| name == old)
        .then(|| format!("CUDA has removed `{name}`; call `{name}_sync(FULL_MASK, ..)`"))
}

/// Refuses `grid_sync()` in the body of a kernel that is not cooperative.
pub(crate) fn refuse_grid_sync(body: &Block) -> syn::Result<()> {
    struct Finder<'a>(Option<&'a ExprCall>);
    impl<'a> Visit<'a> for Finder<'a> {
        fn visit_expr_call(&mut self, call: &'a ExprCall) {
            if matches!(Builtin::called(&call.func), Some((Builtin::GridSync, _))) {
                self.0.get_or_insert(call);
            }
            visit::visit_expr_call(self, call);
        }

        fn visit_item(&mut self, _: &'a Item) {}
    }
    let mut finder = Finder(None);
    finder.visit_block(body);
    let message =
        "`grid_sync()` needs all blocks to be resident together; write `#[kernel(cooperative)]`";
    finder
        .0
        .map_or(Ok(()), |call| Err(Error::new_spanned(call, message)))
}
