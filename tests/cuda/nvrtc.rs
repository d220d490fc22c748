//! Everything that is exported compiles.

use std::path::Path;

use cudarc::nvrtc::{CompileError, CompileOptions, compile_ptx_with_opts};
use rayon::prelude::*;

/// NVRTC's log, if it refuses the source.
fn errors(source: &str) -> Option<String> {
    let options = ["-arch=compute_90", "--fmad=false", "--device-int128"]
        .map(String::from)
        .into();
    match compile_ptx_with_opts(
        source,
        CompileOptions {
            options,
            ..CompileOptions::default()
        },
    ) {
        Ok(_) => None,
        Err(CompileError::CompileError { log, .. }) => Some(log.to_string_lossy().into_owned()),
        Err(other) => Some(other.to_string()),
    }
}

fn assert_all_compile(sources: &[(String, String)]) {
    let failure = |(name, source): &(String, String)| Some(format!("{name}: {}", errors(source)?));
    let failures: Vec<_> = sources.par_iter().filter_map(failure).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    println!("{} kernels compile", sources.len());
}

#[test]
#[ignore = "needs NVRTC"]
fn the_snapshots_compile() {
    assert!(errors("__global__ void k() { missing(); }").is_some());
    assert_all_compile(&crate::readable::sources().map(|(name, source)| (name.to_owned(), source)));
}

#[test]
#[ignore = "needs NVRTC, and the kernels that .ci/nvrtc exports"]
fn every_exported_kernel_compiles() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exported");
    let mut sources = Vec::new();
    for entry in folder.read_dir().expect("run .ci/nvrtc") {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "cu") {
            sources.push((
                path.display().to_string(),
                std::fs::read_to_string(path).unwrap(),
            ));
        }
    }
    assert!(!sources.is_empty());
    assert_all_compile(&sources);
}
