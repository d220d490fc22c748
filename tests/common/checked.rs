//! Runs a launch under the checker on many schedules, and requires one verdict of them all.

#![allow(dead_code, reason = "each test binary uses a part")]

use std::sync::LazyLock;

use kernel_runtime::{Error, Finding, FindingKind, Gpu, Report};
use rayon::{ThreadPool, ThreadPoolBuilder};

const SEEDS: u64 = 4;

static POOLS: LazyLock<[ThreadPool; 2]> = LazyLock::new(|| {
    [1, 5].map(|size| ThreadPoolBuilder::new().num_threads(size).build().unwrap())
});

/// What a launch found, whether or not it failed.
pub fn findings(outcome: Result<Report, Error>) -> Vec<Finding> {
    match outcome {
        Ok(report) => report.warnings().to_vec(),
        Err(error) => error.findings().to_vec(),
    }
}

/// Calls `launch` on pools of two sizes and with several seeds, and returns the findings on the
/// pool of one thread. Each schedule must find the same kinds, in the same order.
#[track_caller]
pub fn on_every_schedule(launch: impl Fn() -> Result<Report, Error> + Sync) -> Vec<Finding> {
    let gpu = Gpu::current().checked(true);
    let [first, second] =
        (POOLS.each_ref()).map(|pool| findings(pool.install(|| gpu.run(&launch))));
    let seeded = (0..SEEDS).map(|seed| findings(gpu.clone().seed(seed).run(&launch)));
    for other in seeded.chain([second]) {
        assert!(
            kinds(&other) == kinds(&first),
            "on one schedule:\n{first:#?}\n\non another:\n{other:#?}"
        );
    }
    first
}

/// The kinds, with those that repeat given once.
pub fn kinds(findings: &[Finding]) -> Vec<FindingKind> {
    let mut kinds: Vec<_> = findings.iter().map(Finding::kind).collect();
    kinds.dedup();
    kinds
}

/// Requires that every schedule finds exactly these kinds.
#[track_caller]
pub fn finds(
    expected: &[FindingKind],
    launch: impl Fn() -> Result<Report, Error> + Sync,
) -> Vec<Finding> {
    let found = on_every_schedule(launch);
    assert!(
        kinds(&found) == expected,
        "expected {expected:?}, found {found:#?}"
    );
    found
}

#[track_caller]
pub fn is_clean(launch: impl Fn() -> Result<Report, Error> + Sync) {
    finds(&[], launch);
}
