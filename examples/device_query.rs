//! Prints a card's limits, like CUDA's `deviceQuery`.
//!
//! `cargo run --example device_query -- gtx 460` names a card; without a name it is the current one.

use std::process::ExitCode;

use kernel_runtime::{Card, Error, Gpu};

fn main() -> ExitCode {
    let name = std::env::args().skip(1).collect::<Vec<_>>().join(" ");
    match query(&name) {
        Ok(text) => {
            println!("{text}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

pub fn query(name: &str) -> Result<String, Error> {
    let card: Card = if name.is_empty() {
        // This fails if `KERNEL_GPU` names no card.
        Gpu::current().synchronize()?;
        Gpu::current().card()
    } else {
        name.parse()?
    };
    let (major, minor) = card.compute_capability;
    let mut text = format!("{card}, compute capability {major}.{minor}");
    let mut section = |title: &str, rows: &[(&str, &dyn std::fmt::Display)]| {
        text += &format!("\n\n{title}");
        for (name, value) in rows {
            text += &format!("\n  {name:<34}{value}");
        }
    };
    section(
        "The card has",
        &[
            ("multiprocessors", &card.multiprocessors),
            (
                "ALUs",
                &(card.multiprocessors * card.alus_per_multiprocessor),
            ),
            ("MiB of memory", &(card.memory_bytes >> 20)),
            ("threads at once", &card.max_resident_threads()),
            ("kernels at once", &card.concurrent_kernels),
            (
                "cooperative launch",
                &if card.cooperative_launch { "yes" } else { "no" },
            ),
        ],
    );
    section(
        "A multiprocessor has",
        &[
            ("ALUs", &card.alus_per_multiprocessor),
            ("threads at once", &card.max_threads_per_multiprocessor),
            ("blocks at once", &card.max_blocks_per_multiprocessor),
            ("registers", &card.registers_per_multiprocessor),
            (
                "bytes of shared memory",
                &card.shared_bytes_per_multiprocessor,
            ),
            ("banks of shared memory", &card.shared_banks),
        ],
    );
    section(
        "A launch may have at most",
        &[
            ("a grid of", &card.max_grid_dim),
            ("a block of", &card.max_block_dim),
            ("threads in a block", &card.max_threads_per_block),
            ("registers in a block", &card.max_registers_per_block),
            ("registers in a thread", &card.max_registers_per_thread),
            ("shared bytes in a block", &card.max_shared_bytes_per_block),
            (
                "the same after opting in",
                &card.max_shared_bytes_per_block_opt_in,
            ),
        ],
    );
    Ok(text)
}
