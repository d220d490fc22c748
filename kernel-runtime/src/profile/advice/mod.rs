//! Plain advice where a figure is poor.

mod code;
mod shape;

use std::fmt;

use super::instruction::Direction;
use super::measured::{AccessSite, Measured};
use crate::diagnostic::Location;

/// A poor figure, with its line and what to do about it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Advice {
    /// What sort of thing is poor.
    pub kind: AdviceKind,
    /// What was measured.
    pub message: String,
    /// What to change.
    pub help: String,
    /// The file, as `file!()` gives it.
    pub file: &'static str,
    /// The line of the access or branch, or of the `launch!` if its shape is at fault.
    pub line: u32,
    /// Of the accesses that it is about.
    pub(super) directions: Vec<Direction>,
}

/// What an [`Advice`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum AdviceKind {
    /// A global load or store touches at least twice the sectors that its bytes would fill.
    UncoalescedAccess,
    /// A shared load or store takes at least half as many wavefronts again as it needs.
    BankConflicts,
    /// A branch splits most of the warps that reach it, and the kernel leaves a quarter of its lanes idle.
    DivergentBranch,
    /// The block is no multiple of 32 threads.
    PartialWarp,
    /// The grid has fewer blocks than the card has multiprocessors.
    TooFewBlocks,
    /// A multiprocessor gets less than half the warps that it could hold.
    TooFewWarps,
    /// A last wave that is mostly empty takes a fifth or more of the card's time.
    IdleTail,
}

impl AdviceKind {
    /// In snake case.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::UncoalescedAccess => "uncoalesced_access",
            Self::BankConflicts => "bank_conflicts",
            Self::DivergentBranch => "divergent_branch",
            Self::PartialWarp => "partial_warp",
            Self::TooFewBlocks => "too_few_blocks",
            Self::TooFewWarps => "too_few_warps",
            Self::IdleTail => "idle_tail",
        }
    }
}

impl Advice {
    fn new(kind: AdviceKind, at: &Location, message: String, help: String) -> Self {
        Self {
            kind,
            message,
            help,
            file: at.source.file,
            line: at.line,
            directions: Vec::new(),
        }
    }

    fn on_access(kind: AdviceKind, site: &AccessSite<'_>, message: String, help: String) -> Self {
        Self {
            directions: vec![site.worst.transfer.direction],
            ..Self::new(kind, site.location, message, help)
        }
    }
}

impl fmt::Display for Advice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            message,
            help,
            file,
            line,
            ..
        } = self;
        write!(
            f,
            "advice: {message}\n  --> {file}:{line}\n   = help: {help}"
        )
    }
}

pub(super) fn advise(measured: &Measured) -> Vec<Advice> {
    let mut all = Vec::new();
    let candidates = code::uncoalesced(measured)
        .chain(code::bank_conflicts(measured))
        .chain(code::divergence(measured))
        .chain(shape::advise(measured));
    for advice in candidates {
        // `a[i] += b[i]` needs saying once.
        let says_the_same = |other: &&mut Advice| {
            (other.file, other.line, &other.help) == (advice.file, advice.line, &advice.help)
        };
        match all.iter_mut().find(says_the_same) {
            Some(said) => said.directions.extend(advice.directions),
            None => all.push(advice),
        }
    }
    all
}
