//! The checker against a simple vector-clock model, on random programs. They agree both ways.
//!
//! `RACE_MODEL_PROGRAMS=100000` runs more of them.

#[path = "../common/checked.rs"]
mod checked;
mod model;
mod program;

use std::collections::{HashMap, HashSet};

use fastrand::Rng;
use kernel_runtime::FindingKind::{self, DataRace, UninitializedRead};
use program::{BUFFERS, Program};

/// What is said of one buffer. A race may hide the lesser findings on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Verdict {
    Clean,
    Uninitialized,
    Warning,
    Race,
}

impl Verdict {
    /// Only whole accesses are compared for one value, so with `mixed` widths a warning may
    /// be given as a race.
    fn of(kinds: &HashSet<FindingKind>, mixed: bool) -> Self {
        let warns = kinds.iter().any(|kind| kind.is_warning());
        match () {
            () if kinds.contains(&DataRace) || (warns && mixed) => Self::Race,
            () if warns => Self::Warning,
            () if kinds.contains(&UninitializedRead) => Self::Uninitialized,
            () => Self::Clean,
        }
    }
}

#[test]
fn the_checker_agrees_with_the_model() {
    let programs = std::env::var("RACE_MODEL_PROGRAMS").map_or(3000, |it| it.parse().unwrap());
    let mut seen = HashMap::<_, u64>::new();
    for seed in 0..programs {
        let program = Program::random(&mut Rng::with_seed(seed));
        let (outcome, trace) = program.run(seed);
        let (findings, expected) = (checked::findings(outcome), model::judge(&program, &trace));
        let mut accounted = 0;
        for (name, expected) in BUFFERS.into_iter().zip(&expected) {
            let about_it =
                (findings.iter()).filter(|it| it.message().contains(&format!("`{name}[")));
            let found: HashSet<_> = about_it
                .inspect(|_| accounted += 1)
                .map(|it| it.kind())
                .collect();
            let verdict = Verdict::of(expected, program.mixed);
            assert!(
                Verdict::of(&found, program.mixed) == verdict
                    && (verdict == Verdict::Race || found.is_subset(expected)),
                "seed {seed}: the model finds {expected:?} on `{name}` in {program:#x?}\nand the checker {findings:#?}"
            );
            *seen.entry(verdict).or_default() += 1;
        }
        assert_eq!(accounted, findings.len(), "seed {seed}: {findings:#?}");
    }
    assert!(
        seen.len() == 4 && seen.values().all(|&it| it > programs / 100),
        "{seen:?}"
    );
}
