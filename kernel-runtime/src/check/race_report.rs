//! The words for two accesses of one launch that are not ordered, with the fix that suits them.

use super::explain::{Actor, Declared, participle, with_calls};
use super::guarded::Locking;
use super::record::Role;
use super::sites::{Site, is_in_branch};
use super::tally::{Distance, Mistake, Occurrence, Tally};
use crate::diagnostic::{Finding, FindingKind};
use crate::engine::observer::Memory;
use crate::engine::warp::WARP;
use crate::engine::{Means, Resident};

pub(super) struct Race {
    pub kind: FindingKind,
    pub memory: Memory,
    pub offset: usize,
    /// In the order in which they happened to run.
    pub earlier: Actor,
    pub later: Actor,
    pub last_barrier: Option<Site>,
    pub means: Means,
    pub locking: Option<Locking>,
}

impl Race {
    pub fn report(&self, tally: &mut Tally, block: &Resident<'_>) {
        let declared = Declared::of(block, self.memory);
        let mistake = Mistake {
            kind: self.kind,
            buffer: Some(declared.named),
            sites: [self.earlier.site, self.later.site],
        };
        let occurrence = Occurrence {
            block: self.later.block,
            thread: self.later.thread,
            offset: self.offset,
            distance: self.distance(),
            count: 1,
        };
        tally.note(mistake, occurrence, || {
            self.explain(block, &declared.element(self.offset))
        });
    }

    fn distance(&self) -> Distance {
        if self.earlier.block != self.later.block {
            Distance::Grid
        } else if self.earlier.thread / WARP != self.later.thread / WARP {
            Distance::Block
        } else {
            Distance::Warp
        }
    }

    fn is_one_expression(&self) -> bool {
        let (one, other) = (self.earlier.site, self.later.site);
        std::ptr::eq(one.spot, other.spot) && one.position() == other.position()
    }

    /// The two as the source means them to come: down from the last barrier, and round a loop.
    fn in_program_order(&self) -> [Actor; 2] {
        let mut both = [self.earlier, self.later];
        let barrier = self
            .last_barrier
            .filter(|_| self.distance() < Distance::Grid);
        if self.kind != FindingKind::MissingAcquireFence && !self.is_one_expression() {
            both.sort_by_key(|it| {
                let position = it.site.position();
                let next_turn = barrier.is_some_and(|barrier| position < barrier.position());
                (next_turn, position, it.role.writes())
            });
        }
        both
    }

    fn explain(&self, block: &Resident<'_>, element: &str) -> Finding {
        let ([first, second], kernel) = (self.in_program_order(), block.plan.kernel);
        let (message, lacking) = match (self.kind, self.distance()) {
            (FindingKind::SameValueRace, _) => (
                format!("unordered writes of one value to {element} in kernel `{kernel}`"),
                "with the same value",
            ),
            (FindingKind::MissingAcquireFence, _) => (
                format!("missing fence before the use of {element} in kernel `{kernel}`"),
                "with no fence since it saw the signal",
            ),
            (_, distance) => (
                format!("data race on {element} in kernel `{kernel}`"),
                match (self.locking, distance) {
                    (Some(_), _) => "with no lock in common",
                    (_, Distance::Grid) => "with nothing to order the blocks",
                    _ => "with no barrier between",
                },
            ),
        };
        let (one, other) = (first.id(block), second.id(block));
        let who = match self.distance() {
            Distance::Grid => other.to_string(),
            _ => format!("thread {}", other.thread),
        };
        let label = format!("{} by {who}, {lacking}", participle(second.how()));
        let finding = Finding::new(self.kind, message)
            .at(second.site.location(), Some(other), label)
            .also_at(
                first.site.location(),
                Some(one),
                format!("{} by {one}", participle(first.how())),
            );
        let finding = with_calls(finding, &[first.site, second.site]);
        match self.kind {
            FindingKind::SameValueRace => finding
                .note("CUDA counts this as a race, though it works on NVIDIA's cards")
                .help("write it with `atomicStore`, or from one thread only"),
            FindingKind::MissingAcquireFence => finding
                .note("the first thread fenced before its atomic, but without a fence here a stale value may be read")
                .help(format!(
                    "call `{}()` after the atomic that reads the signal, before line {}",
                    if self.distance() == Distance::Grid || !self.means.block_fence { "__threadfence" } else { "__threadfence_block" },
                    second.site.location().line
                )),
            _ => match self.locking {
                Some(locking) => self.advise_on_locks(finding, locking),
                None => self.advise(finding, first, second),
            },
        }
    }

    fn advise_on_locks(&self, finding: Finding, locking: Locking) -> Finding {
        let otherwise = match self.distance() {
            Distance::Grid => "make it in another launch",
            _ => "put a `__syncthreads()` between the two",
        };
        let outside = |it: Actor| {
            let line = it.site.location().line;
            format!("the access on line {line} is outside the lock: move it inside, or {otherwise}")
        };
        finding
            .note("threads take a lock in any order, so it protects only what they do while they hold it")
            .help(match locking {
                Locking::EarlierOnly => outside(self.later),
                Locking::LaterOnly => outside(self.earlier),
                Locking::Different => "the two hold different locks: take the same one for both".to_owned(),
                Locking::Neither => "both accesses are outside the lock: move them inside".to_owned(),
            })
    }

    fn advise(&self, finding: Finding, first: Actor, second: Actor) -> Finding {
        let (from, to) = (first.site.position(), second.site.position());
        if self.is_one_expression() {
            let reads = |it: Actor| it.role != Role::Write && it.role != Role::EarlierWrite;
            return finding.help(if reads(first) || reads(second) {
                "update it with an atomic, such as `atomicAdd`, or give each thread its own element"
            } else {
                "give each thread its own element, or let only one thread write it"
            });
        }
        let plain = [first, second].into_iter().find(|it| !it.how().atomic);
        let finding = match plain.filter(|_| first.how().atomic || second.how().atomic) {
            Some(plain) => finding.note(format!(
                "an atomic is safe only against other atomics, and the access on line {} is plain",
                plain.site.location().line
            )),
            None => finding,
        };
        let mixed = first.how().atomic != second.how().atomic;
        let or_atomic = if mixed {
            ", or make both accesses atomic"
        } else {
            ""
        };
        if self.distance() == Distance::Grid {
            let scope = if self.means.block_fence {
                "`__syncthreads()` and `__threadfence_block()` order"
            } else {
                "a block's barrier orders"
            };
            let fix = if from == to && !mixed {
                "write to a second buffer, so that no block changes what another reads".to_owned()
            } else {
                format!(
                    "split the kernel into two launches, use `grid_sync()`, or put `__threadfence()` on both sides of an atomic signal{or_atomic}"
                )
            };
            return finding
                .note(format!("{scope} nothing between blocks"))
                .help(fix);
        }
        let place = if from == to {
            "between the two: at the end of each turn of a loop, or after reading into a variable"
                .to_owned()
        } else {
            let one_call = from.line_in_kernel == to.line_in_kernel;
            let before = first
                .site
                .call
                .filter(|_| !one_call)
                .unwrap_or(first.site.spot);
            let outside = if is_in_branch(&before.location) {
                ", outside the branch"
            } else {
                ""
            };
            format!("after line {}{outside}", before.location.line)
        };
        let finding = finding.help(format!("call `__syncthreads()` {place}{or_atomic}"));
        match self.distance() {
            Distance::Warp => finding.note(
                "these threads share a warp, so `__syncwarp()` would do; its lanes don't run in lockstep, and shuffles order no memory",
            ),
            _ => finding,
        }
    }
}
