//! The suite on a real GPU, beside the same kernels written directly in CUDA.
//!
//! `cargo bench --features cuda --bench cuda`

mod direct;
#[allow(
    dead_code,
    unused_imports,
    reason = "the other benchmark uses the rest"
)]
#[path = "../suite/workload/mod.rs"]
mod workload;

use std::time::Duration;

use direct::Direct;
use kernel_runtime::Gpu;
use workload::{Argument, CASES, Case, Host, Problem, Size, Tolerance};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Launches that are timed, after as many that are not.
const LAUNCHES: usize = 15;

/// One side's result after its first launch, and its median time.
struct Outcome {
    output: Argument<Host>,
    time: Duration,
}

fn median(mut launch: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let times = (0..2 * LAUNCHES)
        .map(|_| launch())
        .collect::<Result<Vec<_>>>()?;
    let mut times = times[LAUNCHES..].to_vec();
    times.sort();
    Ok(times[LAUNCHES / 2])
}

fn exported(gpu: &Gpu, case: &Case, problem: &Problem) -> Result<Outcome> {
    gpu.run(|| {
        let mut loaded = case.load(problem)?;
        loaded.launch()?;
        let output = loaded.output()?;
        let time = median(|| Ok(loaded.launch()?.elapsed()))?;
        Ok(Outcome { output, time })
    })
}

fn run() -> Result {
    let checked = Gpu::cuda(0)?;
    let direct = Direct::new(checked.card().compute_capability)?;
    // SAFETY: each problem runs with the checks first, and no index depends on a kernel's output.
    let unchecked = unsafe { checked.clone().without_bounds_checks() };
    println!("{}, median of {LAUNCHES} launches\n", checked.card().name);
    println!("| Kernel | CUDA, ms | Unchecked, ms | Speed | Checked, ms | Speed |");
    println!("| --- | ---: | ---: | ---: | ---: | ---: |");
    let mut products = [1.0; 2];
    for case in &CASES {
        let problem = (case.problem)(Size::Gpu);
        let reference = direct.run(case, &problem)?;
        let with_checks = exported(&checked, case, &problem)?;
        let sides = [exported(&unchecked, case, &problem)?, with_checks];
        print!(
            "| {} | {:.3} |",
            case.name,
            reference.time.as_secs_f64() * 1e3
        );
        for (side, product) in sides.iter().zip(&mut products) {
            Tolerance::Exact.check(&side.output, &reference.output)?;
            let speed = reference.time.div_duration_f64(side.time);
            print!(" {:.3} | {speed:.2} |", side.time.as_secs_f64() * 1e3);
            *product *= speed;
        }
        println!();
    }
    let [unchecked, checked] = products.map(|product| product.powf(1.0 / CASES.len() as f64));
    println!("| **geometric mean** | | | **{unchecked:.2}** | | **{checked:.2}** |");
    Ok(())
}

fn main() -> std::process::ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("{error}");
            std::process::ExitCode::FAILURE
        },
        |()| std::process::ExitCode::SUCCESS,
    )
}
