//! When a launch has a profile, and what else it may be doing.

use std::process::Command;

use kernel_runtime::prelude::*;
use kernel_runtime::{Engine, FindingKind};

#[kernel]
fn fill(out: &mut [usize], shift: usize) {
    for _ in 0..2 {
        out[(blockIdx.x * blockDim.x + threadIdx.x) >> shift] = threadIdx.x;
        __syncthreads();
    }
}

#[test]
fn only_a_profiled_launch_has_a_profile() {
    let run = |gpu: Gpu| {
        gpu.run(|| launch!(fill<<<2, 32>>>(&mut [0; 64], 0)))
            .unwrap()
    };
    let gpu = || Gpu::new(Card::H100).checked(false);
    assert!(run(gpu().profiled(false)).profile().is_none());
    assert!(
        run(gpu().profiled(true).engine(Engine::Lanes))
            .profile()
            .is_none()
    );
    let report = run(gpu().engine(Engine::Lanes).profiled(true));
    assert_eq!(
        (report.engine(), report.profile().unwrap().kernel()),
        (Engine::Threads, "fill")
    );
}

#[test]
fn a_profiled_launch_is_still_checked_and_the_next_starts_clean() {
    let gpu = Gpu::new(Card::H100).checked(true).profiled(true);
    let run = |len, shift| gpu.run(|| launch!(fill<<<2, 32>>>(&mut vec![0; len], shift)));
    assert_eq!(run(64, 1).unwrap_err().kind(), FindingKind::DataRace);
    assert_eq!(run(50, 0).unwrap_err().kind(), FindingKind::OutOfBounds);
    assert_eq!(
        run(64, 0)
            .unwrap()
            .profile()
            .unwrap()
            .totals()
            .global_store_requests,
        4
    );
}

#[test]
fn a_profile_is_the_same_on_any_pool() {
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| {
            crate::profile(|| launch!(fill<<<300, 40>>>(&mut vec![0; 12_000], 0))).to_json()
        })
    };
    assert_eq!(run(1), run(16));
}

#[test]
fn only_the_variable_prints_the_table() {
    const CHILD: &str = "PROFILE_TEST_CHILD";
    if std::env::var_os(CHILD).is_some() {
        launch!(fill<<<2, 32>>>(&mut [0; 64], 0)).unwrap();
        crate::profile(|| launch!(fill<<<1, 64>>>(&mut [0; 64], 0)));
        return;
    }
    let stderr = |value| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args([
            "--exact",
            "settings::only_the_variable_prints_the_table",
            "--nocapture",
        ]);
        let output = child
            .env(CHILD, "1")
            .env("KERNEL_PROFILE", value)
            .output()
            .unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("ok. 1 passed"));
        String::from_utf8(output.stderr).unwrap()
    };
    assert_eq!(stderr("0"), "");
    let printed = stderr(" On ");
    assert!(
        printed.starts_with("profile of `fill<<<2, 32>>>`")
            && printed.contains("profile of `fill<<<1, 64>>>`"),
        "{printed}"
    );
}
