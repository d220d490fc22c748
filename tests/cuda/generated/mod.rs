//! A thousand random kernels give the same bits on a real GPU as on the virtual one.

mod kernel;

use std::fs;
use std::path::Path;
use std::process::Command;

const KERNELS: u64 = 1000;

fn program() -> String {
    let kernels: String = (0..KERNELS).map(kernel::kernel).collect();
    let launches: String = (0..KERNELS)
        .map(|seed| format!("|input, out| launch!(k{seed}<<<2, 64>>>(input, out)),\n"))
        .collect();
    format!(
        "{}\n{kernels}\nconst KERNELS: &[Launch] = &[\n{launches}];\n",
        include_str!("driver.rs")
    )
}

#[test]
#[ignore = "needs a GPU, and minutes to build"]
fn a_thousand_kernels_agree() {
    let (root, folder) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("generated"),
    );
    let manifest = format!(
        "[workspace]\n[package]\nname = \"generated\"\nedition = \"2024\"\n\
         [dependencies]\nkernel-runtime = {{ path = {:?}, features = [\"cuda\"] }}\n\
         [profile.dev]\ndebug = false\nincremental = false\noverflow-checks = false\n",
        root.join("kernel-runtime"),
    );
    fs::create_dir_all(folder.join("src")).unwrap();
    fs::write(folder.join("Cargo.toml"), manifest).unwrap();
    fs::write(folder.join("src/main.rs"), program()).unwrap();
    fs::copy(root.join("Cargo.lock"), folder.join("Cargo.lock")).unwrap();
    let status = Command::new(env!("CARGO"))
        .args(["run", "--target-dir", "target"])
        .current_dir(folder)
        .status();
    assert!(status.unwrap().success());
}
