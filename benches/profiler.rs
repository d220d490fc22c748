//! What profiling costs beside checking, on the suite's kernels at their small sizes.
//!
//! `cargo bench --bench profiler -- [KERNEL..]`, and with `--profile dev` for a debug build.

#[path = "suite/workload/mod.rs"]
#[expect(dead_code, unused_imports, reason = "some of it is for the suite")]
mod workload;

use std::time::Duration;

use cpu_time::ProcessTime;
use kernel_runtime::{Engine, Error, Gpu};
use workload::{CASES, Case, Size};

/// The sides take turns for at least this many rounds, and this long.
const ROUNDS: usize = 3;
const ALLOWANCE: Duration = Duration::from_secs(1);

fn main() -> Result<(), Error> {
    let names: Vec<_> = std::env::args()
        .skip(1)
        .filter(|word| !word.starts_with('-'))
        .collect();
    let is_wanted = |case: &&Case| names.is_empty() || names.iter().any(|name| name == case.name);
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build()
        .expect("a pool of one thread");

    println!("Best CPU time in ms on one core");
    println!(
        "{:<14}{:>10}{:>10}{:>10}{:>8}",
        "kernel", "neither", "checked", "profiled", "ratio"
    );
    let mut logarithms = Vec::new();
    for case in CASES.iter().filter(is_wanted) {
        let [neither, checked, profiled] = pool
            .install(|| best_times(case))?
            .map(|time| time.as_secs_f64() * 1e3);
        let ratio = profiled / checked;
        println!(
            "{:<14}{neither:>10.1}{checked:>10.1}{profiled:>10.1}{ratio:>8.2}",
            case.name
        );
        logarithms.push(ratio.ln());
    }
    let mean = logarithms.iter().sum::<f64>() / logarithms.len() as f64;
    println!("{:<44}{:>8.2}", "geometric mean", mean.exp());
    Ok(())
}

fn best_times(case: &'static Case) -> Result<[Duration; 3], Error> {
    let neither = || {
        Gpu::default()
            .checked(false)
            .profiled(false)
            .engine(Engine::Threads)
    };
    let sides = [neither(), neither().checked(true), neither().profiled(true)];
    let mut loaded = case.load(&(case.problem)(Size::Small))?;
    let (mut best, started) = ([Duration::MAX; 3], ProcessTime::now());
    for _ in (0..).take_while(|&round| round < ROUNDS || started.elapsed() < ALLOWANCE) {
        for (gpu, best) in sides.iter().zip(&mut best) {
            let start = ProcessTime::now();
            gpu.run(|| loaded.launch())?;
            *best = start.elapsed().min(*best);
        }
    }
    Ok(best)
}
