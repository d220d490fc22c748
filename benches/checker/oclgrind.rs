//! Times a case under `oclgrind --data-races`, in a child process.

use std::env;
use std::io::ErrorKind;
use std::process::{Command, Stdio};
use std::time::Duration;

use crate::Result;
use crate::opencl::Runtime;
use crate::timing::time;
use crate::workload::{Case, Size};

/// The first argument of a child; the second is a kernel's name.
pub const SERVE: &str = "--under-oclgrind";

/// Oclgrind preloads its runtime, which the OpenCL bindings must be told to open.
const WITH_ITS_RUNTIME: &str = r#"OPENCL_DYLIB_PATH="${LD_PRELOAD%%:*}" exec "$@""#;

/// The best of two runs, or `None` if Oclgrind is not installed.
pub fn best_time(case: &Case) -> Result<Option<Duration>> {
    let child = Command::new("oclgrind")
        .args(["--data-races", "sh", "-c", WITH_ITS_RUNTIME, "sh"])
        .arg(env::current_exe()?)
        .args([SERVE, case.name])
        .stderr(Stdio::inherit())
        .output();
    match child {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error.into()),
        Ok(child) if child.status.success() => {
            let nanoseconds = str::from_utf8(&child.stdout)?.trim().parse()?;
            Ok(Some(Duration::from_nanos(nanoseconds)))
        }
        Ok(child) => Err(format!("oclgrind failed on {} ({})", case.name, child.status).into()),
    }
}

/// The child's side.
pub fn serve(case: &Case) -> Result<()> {
    let (runtime, problem) = (Runtime::open()?, (case.problem)(Size::Small));
    if !runtime.version.contains("Oclgrind") {
        return Err(format!("the OpenCL runtime is {}, not Oclgrind", runtime.version).into());
    }
    let expected = case.expected(&problem);
    let (loaded, output) = runtime.first_run(case, problem)?;
    case.fused_tolerance.check(&output, &expected)?;
    let run = || time(1, || loaded.run());
    println!("{}", run()?.min(run()?).as_nanos());
    Ok(())
}
