//! The build script, which writes the kernels that `tests/random/main.rs` compiles and runs.
//!
//! Kernel `k17` depends on its size and the seed 17 alone, so `RANDOM_SEED=17 RANDOM_KERNELS=1`
//! repeats it.

mod expression;
mod statement;
mod writer;

use std::path::Path;
use std::{env, fs};

fn setting(name: &str, default: u64) -> u64 {
    println!("cargo::rerun-if-env-changed={name}");
    env::var(name).map_or(default, |text| {
        let number = text.trim().parse();
        number.unwrap_or_else(|_| panic!("{name} is `{text}`, which is not a whole number"))
    })
}

fn main() {
    let (first, count) = (setting("RANDOM_SEED", 0), setting("RANDOM_KERNELS", 16));
    let seeds = (0..count).map(|number| first.wrapping_add(number));
    let statements = setting("RANDOM_STATEMENTS", 16) as usize;
    let kernels: String = seeds
        .clone()
        .map(|seed| writer::kernel(seed, statements))
        .collect();
    let cases: String = seeds.map(|seed| format!("case!(k{seed}), ")).collect();
    let path = Path::new(&env::var_os("OUT_DIR").unwrap()).join("random_kernels.rs");
    let source = format!("{kernels}pub const CASES: &[Case] = &[{cases}];\n");
    fs::write(path, source).unwrap();
}
