//! Bad indices and panics come back as errors that say where, and who.

use kernel_runtime::FindingKind::{Misaligned, OutOfBounds, Panic};
use kernel_runtime::prelude::*;

use crate::engines::{fails_on_both, on_both};
use crate::{assert_says, marked};

#[test]
fn a_bad_index_reads_like_an_error_of_rustc() {
    #[kernel]
    fn fill(out: &mut [u32]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i] = 1;
    }
    let line = line!() - 2;
    let error = fails_on_both(|| launch!(fill<<<3, 4>>>(&mut [0; 11])));
    let expected = format!(
        "\
error: index 11 is out of bounds for `out` of length 11 in kernel `fill`
  --> {}:{line}:9
   |
{line} |         out[i] = 1;
   |         ^^^^^^ by thread (3, 0, 0) of block (2, 0, 0)
   |
   = help: a grid often has more threads than there are elements: guard the access, as in `if i < out.len()`",
        file!()
    );
    assert_eq!(error.to_string(), expected);
    let site = &error.findings()[0].sites()[0];
    assert_eq!(site.block, Some(Dim3::new(2, 0, 0)));
    assert_eq!(site.thread, Some(Dim3::new(3, 0, 0)));
}

#[test]
fn each_axis_is_checked_on_its_own() {
    #[kernel]
    fn read(a: &[[f32; 4]], row: usize, column: usize, out: &mut f32) {
        *out = a[row][column];
    }
    let a = [[0.0; 4], [1.0; 4], [2.0; 4], [3.0; 4]];
    let error = fails_on_both(|| launch!(read<<<1, 1>>>(&a, 0, 4, &mut 0.0)));
    assert_eq!(error.kind(), OutOfBounds);
    assert_says(
        &error,
        &["index 4 is out of bounds for `a[row]` of length 4"],
    );
    assert_eq!(
        on_both(0.0, |out| launch!(read<<<1, 1>>>(&a, 1, 0, out))),
        1.0
    );
}

#[test]
fn dynamic_shared_memory_is_sized_in_bytes() {
    #[kernel]
    fn stage(out: &mut [f32]) {
        #[shared]
        let mut s: [f32];
        s[threadIdx.x] = threadIdx.x as f32;
        __syncthreads();
        out[threadIdx.x] = s[63 - threadIdx.x];
    }
    let left_out = fails_on_both(|| launch!(stage<<<1, 64>>>(&mut [0.0; 64])));
    let in_elements = fails_on_both(|| launch!(stage<<<1, 64, 64>>>(&mut [0.0; 64])));
    for (error, gave) in [
        (left_out, "gave it 0 bytes"),
        (in_elements, "gave it 64 bytes"),
    ] {
        assert_eq!(error.kind(), OutOfBounds);
        assert_says(&error, &[gave, "a size in bytes"]);
    }
    assert_eq!(
        on_both([0.0; 64], |out| launch!(stage<<<1, 64, 256>>>(out)))[1],
        62.0
    );
}

#[test]
fn negative_and_huge_indices_and_ranges_do_not_wrap() {
    #[kernel]
    fn at(index: i64, a: &mut [u8]) {
        a[index] = 1;
    }
    #[kernel]
    fn between(start: i32, end: u128, a: &mut [u8]) {
        a[start..][..=end].fill(1);
    }
    for index in [-1, i64::MIN, 4, 1 << 32, i64::MAX] {
        let error = fails_on_both(|| launch!(at<<<1, 1>>>(index, &mut [0; 4])));
        assert_says(&error, &[&format!("index {index} is out of bounds")]);
    }
    for (start, end) in [
        (-1, 0),
        (5, 0),
        (4, 0),
        (0, 4),
        (0, 1 << 64),
        (0, u128::MAX),
    ] {
        let error = fails_on_both(|| launch!(between<<<1, 1>>>(start, end, &mut [0; 4])));
        assert_eq!(error.kind(), OutOfBounds);
    }
    assert_eq!(
        on_both([0; 4], |a| launch!(between<<<1, 1>>>(1, 1, a))),
        [0, 1, 1, 0]
    );
}

#[test]
fn a_fault_in_a_device_function_points_into_it() {
    #[device]
    fn get(row: &[u32], at: usize) -> u32 {
        let share = 100 / (at as u32 ^ 9); // divides
        row[at] + share // reads
    }
    #[kernel]
    fn caller(input: &[u32], first: usize, out: &mut [u32]) {
        out[threadIdx.x] = get(&input[2..], first + threadIdx.x);
    }
    let error = fails_on_both(|| launch!(caller<<<1, 3>>>(&[0; 4], 0, &mut [0; 3])));
    assert_eq!(marked(&error), ["reads"]);
    assert_says(&error, &["`row` of length 2 in kernel `caller`"]);
    let error = fails_on_both(|| launch!(caller<<<1, 1>>>(&[0; 40], 9, &mut [0; 3])));
    assert_eq!(marked(&error), ["divides"]);
    assert_says(&error, &["attempt to divide by zero"]);
}

#[test]
fn a_panic_names_its_kernel_line_block_and_thread() {
    fn helper(bad: bool) -> usize {
        assert!(!bad, "in a helper");
        0
    }
    #[kernel]
    fn fragile(way: u32, out: &mut [u8]) {
        let culprit = blockIdx.y == 2 && threadIdx.x == 5 && threadIdx.y == 1;
        __syncthreads();
        let local = [1u8; 2];
        if !culprit {
            return;
        }
        match way {
            0 => assert!(out[0] > 7),                      // asserts
            1 => panic!("thread {} gave up", threadIdx.x), // panics
            2 => out[helper(culprit)] = 1,                 // calls
            3 => out[0] = local[threadIdx.x],              // indexes
            4 => out[0] -= 1,                              // overflows
            _ => std::panic::panic_any(3),                 // throws
        }
    }
    let cases = [
        ("asserts", "assertion failed: out[0] > 7"),
        ("panics", "thread 5 gave up"),
        ("calls", "in a helper"),
        ("indexes", "the len is 2 but the index is 5"),
        ("overflows", "attempt to subtract with overflow"),
        ("throws", "the payload is not text"),
    ];
    let reached = cases.iter().zip(0..);
    for (&(mark, message), way) in reached.filter(|&(_, way)| way != 4 || cfg!(debug_assertions)) {
        let error = fails_on_both(|| launch!(fragile<<<(1, 4), (8, 2)>>>(way, &mut [0])));
        assert_eq!((error.kind(), marked(&error)), (Panic, vec![mark.into()]));
        let who = "thread (5, 1, 0) of block (0, 2, 0)";
        assert_says(&error, &["panic in kernel `fragile`", message, who]);
    }
}

#[test]
fn a_fault_ends_a_huge_grid_and_its_endless_loops() {
    #[kernel]
    fn first_fails(out: &mut [u32]) {
        if blockIdx.x == 0 && blockIdx.y == 0 {
            out[1] = 1;
        }
        let mut state = 1u32;
        while state != 0 {
            state = state.rotate_left(1);
        }
    }
    let error = fails_on_both(|| launch!(first_fails<<<(i32::MAX, 65_535), 1024>>>(&mut [0])));
    assert_eq!(error.kind(), OutOfBounds);
}

#[test]
fn a_cast_must_start_aligned_and_leave_nothing_over() {
    #[kernel]
    fn global(start: usize, end: usize, input: &[f32], out: &mut [f32]) {
        out[4..].cast::<float4>()[0] = input[start..end].cast::<float4>()[0];
    }
    #[kernel]
    fn shared(start: usize) {
        #[shared]
        let mut s: [u8; 32];
        s[start..start + 16].cast::<uint4>()[0] = uint4::default();
    }
    let input: Vec<f32> = (0..13u8).map(f32::from).collect();
    let run = |start, end, out: &mut [f32]| launch!(global<<<1, 1>>>(start, end, &input[1..], out));
    assert_eq!(
        on_both([0.0; 9], |out| run(4, 12, &mut out[1..]))[5..],
        [5.0, 6.0, 7.0, 8.0]
    );
    let error = fails_on_both(|| run(1, 5, &mut [0.0; 8]));
    assert_eq!(error.kind(), Misaligned);
    assert_says(&error, &["starts 4 bytes into its buffer", "aligned to 16"]);
    assert_says(&fails_on_both(|| run(0, 6, &mut [0.0; 8])), &["24 bytes"]);
    assert_eq!(
        fails_on_both(|| run(0, 4, &mut [0.0; 9])).kind(),
        Misaligned
    );
    assert_eq!(
        fails_on_both(|| launch!(shared<<<1, 1>>>(8))).kind(),
        Misaligned
    );
    on_both(0, |_| launch!(shared<<<1, 1>>>(16)));
}
