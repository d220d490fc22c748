//! Every limit on a launch, at and just past it.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, FindingKind, Mut, Report};

use crate::table::{Row, rows};

/// A kernel that sets its flag. In a grid too long for a test it then panics, which ends the launch.
macro_rules! flag_kernel {
    ($name:ident($($options:tt)*) $(, $static_bytes:literal)?) => {
        #[kernel($($options)*)]
        fn $name(ran: &mut u32) {
            $(
                #[shared]
                let mut bytes: [u8; $static_bytes];
                bytes[threadIdx.x] = 1;
            )?
            if threadIdx.x == 0 {
                atomicAdd(ran, 1);
            }
            assert!(gridDim.x < 1 << 20, "accepted");
        }
    };
}

flag_kernel!(plain(registers = 8));
flag_kernel!(opt_in_1k(max_dynamic_shared = 1024));
flag_kernel!(opt_in_64k(max_dynamic_shared = 65_536));
flag_kernel!(opt_in_all(max_dynamic_shared = 232_448));
flag_kernel!(opt_in_too_much(max_dynamic_shared = 232_449));
flag_kernel!(static_4(), 4);
flag_kernel!(static_4_opt_in(max_dynamic_shared = 49_152), 4);
flag_kernel!(static_16k(), 16_384);
flag_kernel!(static_48k(), 49_152);
flag_kernel!(static_16k_opt_in_all(max_dynamic_shared = 216_064), 16_384);
flag_kernel!(
    static_16k_opt_in_too_much(max_dynamic_shared = 216_065),
    16_384
);
flag_kernel!(bounds_100(launch_bounds = 100));
flag_kernel!(bounds_256(launch_bounds = 256));
flag_kernel!(registers_64(registers = 64));
flag_kernel!(registers_65(registers = 65));
flag_kernel!(registers_80(registers = 80));
flag_kernel!(registers_128(registers = 128));
flag_kernel!(registers_162(registers = 162));
flag_kernel!(registers_255(registers = 255));
flag_kernel!(together(cooperative, registers = 8));
flag_kernel!(together_registers_128(cooperative, registers = 128));
flag_kernel!(square(block = (16, 16)));
flag_kernel!(old(arch = "sm_13"));

/// A kernel of `flag_kernel!`.
trait FlagKernel: Kernel<Params = (Mut<u32>,)> {}
impl<K: Kernel<Params = (Mut<u32>,)>> FlagKernel for K {}

/// Launches, and checks that the kernel ran exactly if the launch was accepted.
fn attempt(
    kernel: impl FlagKernel,
    grid: impl Into<Dim3>,
    block: impl Into<Dim3>,
    shared: usize,
) -> Result<Report, Error> {
    let (grid, block) = (grid.into(), block.into());
    let mut ran = 0;
    let result = launch!(kernel<<<grid, block, shared>>>(&mut ran));
    match &result {
        Ok(_) => assert_eq!(ran as usize, grid.volume() * block.y * block.z),
        Err(error) => assert_eq!(ran > 0, error.kind() == FindingKind::Panic, "{error}"),
    }
    result
}

#[track_caller]
fn assert_refused(result: Result<Report, Error>, kind: FindingKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    assert_eq!(error.findings().len(), 1, "{error}");
    let text = error.to_string();
    for word in words.iter().chain(&["= help: ", file!()]) {
        assert!(text.contains(word), "no {word:?} in\n{text}");
    }
}

fn replay(row: &Row) -> Result<Report, Error> {
    let size = |what: &str| {
        let [x, y, z] = ["x", "y", "z"].map(|axis| row.number(&format!("{what}_{axis}")));
        Dim3::new(x, y, z)
    };
    let (grid, block, shared) = (
        size("grid"),
        size("block"),
        row.number("dynamic_shared_bytes"),
    );
    let kernel = [
        "cooperative",
        "registers_per_thread",
        "launch_bound",
        "static_shared_bytes",
        "opt_in_bytes",
    ];
    match kernel.map(|column| row.optional(column).unwrap_or(0)) {
        [0, 8, 0, 0, 0] => attempt(plain, grid, block, shared),
        [0, 8, 0, 0, 1024] => attempt(opt_in_1k, grid, block, shared),
        [0, 8, 0, 0, 65_536] => attempt(opt_in_64k, grid, block, shared),
        [0, 8, 0, 0, 232_448] => attempt(opt_in_all, grid, block, shared),
        [0, 8, 0, 0, 232_449] => attempt(opt_in_too_much, grid, block, shared),
        [0, 8, 0, 16_384, 0] => attempt(static_16k, grid, block, shared),
        [0, 8, 0, 49_152, 0] => attempt(static_48k, grid, block, shared),
        [0, 8, 0, 16_384, 216_064] => attempt(static_16k_opt_in_all, grid, block, shared),
        [0, 8, 0, 16_384, 216_065] => attempt(static_16k_opt_in_too_much, grid, block, shared),
        [0, 8, 100, 0, 0] => attempt(bounds_100, grid, block, shared),
        [0, 8, 256, 0, 0] => attempt(bounds_256, grid, block, shared),
        [0, 64, 0, 0, 0] => attempt(registers_64, grid, block, shared),
        [0, 65, 0, 0, 0] => attempt(registers_65, grid, block, shared),
        [0, 80, 0, 0, 0] => attempt(registers_80, grid, block, shared),
        [0, 128, 0, 0, 0] => attempt(registers_128, grid, block, shared),
        [0, 255, 0, 0, 0] => attempt(registers_255, grid, block, shared),
        [1, 8, 0, 0, 0] => attempt(together, grid, block, shared),
        [1, 128, 0, 0, 0] => attempt(together_registers_128, grid, block, shared),
        _ => panic!("no kernel for {row:?}"),
    }
}

#[test]
fn launches_are_accepted_and_refused_as_on_a_real_h100() {
    let rows = rows(include_str!("../data/launches.csv"));
    assert_eq!(rows.len(), 76);
    for row in rows {
        let expected = match row.text("launch_error") {
            "cudaSuccess" if row.number("grid_x") >= 1 << 20 => Some(FindingKind::Panic),
            "cudaSuccess" => None,
            // The driver has one code for bad shapes and for too much shared memory.
            "cudaErrorInvalidValue" if row.number("dynamic_shared_bytes") == 0 => {
                Some(FindingKind::InvalidConfiguration)
            }
            _ => Some(FindingKind::OutOfResources),
        };
        let error = Gpu::new(Card::H100).run(|| replay(&row)).err();
        assert_eq!(
            error.as_ref().map(Error::kind),
            expected,
            "{}: {error:?}",
            row.text("case")
        );
    }
}

#[test]
fn a_geforce_8600_gt_runs_512_threads_and_not_513() {
    Gpu::new(Card::GEFORCE_8600_GT).run(|| {
        attempt(plain, 1, 512, 0).unwrap();
        assert_refused(
            attempt(plain, 1, 513, 0),
            FindingKind::InvalidConfiguration,
            &[
                "kernel `plain`",
                "513 threads",
                "GeForce 8600 GT allows at most 512",
            ],
        );
    });
}

#[test]
fn old_cards_have_small_grids_and_little_shared_memory() {
    let invalid = FindingKind::InvalidConfiguration;
    Gpu::new(Card::GTX_280).run(|| {
        attempt(plain, 65_535, 1, 16_384).unwrap();
        assert_refused(
            attempt(plain, 65_536, 1, 0),
            invalid,
            &["65536 on axis x", "65535"],
        );
        assert_refused(
            attempt(plain, (1, 1, 2), 1, 0),
            invalid,
            &["2 on axis z", "at most 1"],
        );
        assert_refused(
            attempt(opt_in_64k, 1, 1, 16_385),
            FindingKind::OutOfResources,
            &["16385", "16384"],
        );
        assert_refused(
            attempt(static_48k, 1, 1, 0),
            FindingKind::OutOfResources,
            &["49152 bytes of static", "16384"],
        );
    });
    Gpu::new(Card::GTX_460).run(|| {
        attempt(plain, (1, 1, 2), 1024, 0).unwrap();
        assert_refused(
            attempt(registers_64, 1, 1, 0),
            FindingKind::OutOfResources,
            &["64 registers", "at most 63"],
        );
        assert_refused(
            attempt(together, 1, 1, 0),
            FindingKind::Unsupported,
            &["`cooperative`", "2.1"],
        );
    });
}

#[test]
fn a_block_taken_from_data_is_checked_at_its_launch() {
    let side = std::hint::black_box(40);
    let line = line!() + 1;
    let error = launch!(plain<<<1, (side, side)>>>(&mut 0)).unwrap_err();
    let site = &error.findings()[0].sites()[0];
    assert_eq!((site.file, site.line, site.thread), (file!(), line, None));
    assert_refused(
        Err(error),
        FindingKind::InvalidConfiguration,
        &[
            "40 × 40 is 1600 threads",
            "at most 1024",
            "such as (32, 32)",
        ],
    );
    attempt(plain, 1, (32, 32), 0).unwrap();
}

#[test]
fn empty_input_gives_a_grid_of_zero() {
    let input: Vec<f32> = Vec::new();
    assert_refused(
        attempt(plain, input.len().div_ceil(256), 256, 0),
        FindingKind::InvalidConfiguration,
        &["the grid is 0 on axis x", "skip the launch"],
    );
}

#[test]
fn static_and_dynamic_shared_memory_count_together() {
    assert_refused(
        attempt(static_4, 1, 1, 49_152),
        FindingKind::OutOfResources,
        &[
            "4 static + 49152 dynamic",
            "at most 49148 dynamic",
            "max_dynamic_shared = 49152",
        ],
    );
    attempt(static_4, 1, 1, 49_148).unwrap();
    attempt(static_4_opt_in, 1, 1, 49_152).unwrap();
}

#[test]
fn an_opt_in_that_the_card_turns_down_is_named() {
    Gpu::new(Card::T4).run(|| {
        attempt(opt_in_64k, 1, 1, 60_000).unwrap();
        assert_refused(
            attempt(opt_in_all, 1, 1, 60_000),
            FindingKind::OutOfResources,
            &["turns down `max_dynamic_shared = 232448`", "65536 or less"],
        );
    });
}

#[test]
fn registers_are_rounded_up_by_warp_and_partition() {
    Gpu::new(Card::RTX_4090).run(|| {
        attempt(registers_162, 1, 384, 0).unwrap();
        assert_refused(
            attempt(registers_162, 1, 385, 0),
            FindingKind::OutOfResources,
            &[
                "385 threads",
                "162 registers",
                "RTX 4090 allows at most 384",
            ],
        );
    });
}

#[test]
fn options_hold_for_sizes_known_only_at_launch() {
    let invalid = FindingKind::InvalidConfiguration;
    attempt(square, 1, (16, 16), 0).unwrap();
    assert_refused(
        attempt(square, 1, 256, 0),
        invalid,
        &["(256, 1, 1)", "only (16, 16, 1)"],
    );
    assert_refused(
        attempt(bounds_100, 1, 101, 0),
        invalid,
        &["101 threads", "`launch_bounds = 100`"],
    );
    attempt(old, 1, 512, 16_384).unwrap();
    assert_refused(
        attempt(old, 1, 513, 0),
        invalid,
        &["`arch = \"sm_13\"` allows at most 512"],
    );
    assert_refused(attempt(old, 65_536, 1, 0), invalid, &["sm_13", "65535"]);
    assert_refused(
        attempt(old, 1, 1, 16_385),
        FindingKind::OutOfResources,
        &["sm_13", "16384"],
    );
}

#[test]
fn sizes_may_be_of_any_integer_types() {
    let mut ran = 0;
    let (byte, wide, signed) = (2_u8, 3_u128, 5_i64);
    launch!(plain<<<(byte, wide, signed), (1_i16, byte), byte>>>(&mut ran)).unwrap();
    assert_eq!(ran, 60);
    for blocks in &[1, 3] {
        launch!(plain<<<blocks, signed>>>(&mut ran)).unwrap();
    }
    assert_eq!(ran, 64);
}

#[test]
fn no_size_wraps_around() {
    let invalid = FindingKind::InvalidConfiguration;
    let (negative, past_32_bits, past_64_bits) = (-1_i32, (1_u64 << 32) + 1, (1_u128 << 64) + 1);
    let huge = u128::MAX;
    let mut ran = 0;
    assert_refused(
        launch!(plain<<<negative, 1>>>(&mut ran)),
        invalid,
        &["grid is -1 on axis x"],
    );
    assert_refused(
        launch!(plain<<<1, (1, negative, negative)>>>(&mut ran)),
        invalid,
        &["block is -1 on axis y"],
    );
    assert_refused(
        launch!(plain<<<1, 1, negative>>>(&mut ran)),
        invalid,
        &["-1 bytes"],
    );
    assert_refused(
        launch!(plain<<<past_32_bits, 1>>>(&mut ran)),
        invalid,
        &["4294967297"],
    );
    assert_refused(
        launch!(plain<<<1, past_64_bits>>>(&mut ran)),
        invalid,
        &["18446744073709551617"],
    );
    assert_refused(
        launch!(plain<<<1, (huge, huge, huge)>>>(&mut ran)),
        invalid,
        &["too many threads"],
    );
    assert_refused(
        launch!(static_4<<<1, 1, huge>>>(&mut ran)),
        FindingKind::OutOfResources,
        &["232448"],
    );
    assert_eq!(ran, 0);
}

#[test]
fn a_made_up_card_is_held_to_its_own_limits() {
    let on = |change: fn(&mut Card), grid: Dim3, block: usize| {
        let mut card = Card::H100;
        change(&mut card);
        Gpu::new(card).run(|| attempt(plain, grid, block, 0))
    };
    let one = Dim3::from(1);
    let no_limits = |card: &mut Card| {
        card.max_threads_per_block = usize::MAX;
        card.max_block_dim.x = usize::MAX;
        card.max_grid_dim = Dim3::new(usize::MAX, usize::MAX, usize::MAX);
    };
    let (invalid, no_room) = (
        FindingKind::InvalidConfiguration,
        FindingKind::OutOfResources,
    );
    on(no_limits, one, 2048).unwrap();
    assert_refused(on(no_limits, one, 2049), no_room, &["limited by warps"]);
    assert_refused(on(no_limits, one, 1 << 30), invalid, &["65536"]);
    assert_refused(
        on(no_limits, (usize::MAX, 2).into(), 1),
        invalid,
        &["`usize`"],
    );
    assert_refused(
        on(|card| card.multiprocessors = 0, one, 1),
        no_room,
        &["0 multiprocessors"],
    );
    assert_refused(
        on(|card| card.max_threads_per_block = 0, one, 1),
        invalid,
        &["at most 0"],
    );
    on(|card| card.multiprocessors = usize::MAX, 9.into(), 1).unwrap();
}
