//! The text of each report. `INSTA_UPDATE=always cargo test --test checker` accepts a change.

use insta::assert_snapshot;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Report};

fn text(launch: impl Fn() -> Result<Report, Error> + Sync) -> String {
    let found = crate::checked::on_every_schedule(launch);
    let text = Vec::from_iter(found.iter().map(ToString::to_string)).join("\n\n");
    assert!(!text.contains('\x1b'), "colour is for terminals");
    text
}

#[test]
fn missing_barrier() {
    #[kernel]
    fn transpose(input: &[f32], out: &mut [f32]) {
        #[shared]
        let mut tile: [[f32; 17]; 16];
        let (x, y) = (threadIdx.x, threadIdx.y);
        tile[y][x] = input[y * 16 + x];
        out[y * 16 + x] = tile[x][y];
    }
    assert_snapshot!(text(
        || launch!(transpose<<<1, (16, 16)>>>(&[1.0; 256], &mut [0.0; 256]))
    ));
}

#[test]
fn missing_barrier_at_the_end_of_a_loop() {
    #[kernel]
    fn tiled(out: &mut [usize]) {
        #[shared]
        let mut tile: [usize; 64];
        for step in 0..2 {
            tile[threadIdx.x] = step;
            __syncthreads();
            out[threadIdx.x] += tile[63 - threadIdx.x];
        }
    }
    assert_snapshot!(text(|| launch!(tiled<<<1, 64>>>(&mut [0; 64]))));
}

#[test]
fn lanes_of_a_warp_in_device_functions() {
    #[device]
    fn publish(slots: &mut [u32], value: u32) {
        slots[threadIdx.x] = value;
    }
    #[device]
    fn neighbour(slots: &[u32]) -> u32 {
        slots[threadIdx.x ^ 1]
    }
    #[kernel]
    fn pairs(out: &mut [u32]) {
        #[shared]
        let mut values: [u32];
        publish(&mut values, 1);
        out[threadIdx.x] = neighbour(&values);
    }
    assert_snapshot!(text(|| launch!(pairs<<<1, 32, 128>>>(&mut [0; 32]))));
}

#[test]
fn between_blocks() {
    #[kernel]
    fn mirror(x: &mut [u32], out: &mut [u32]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        x[i] = 1;
        __syncthreads();
        out[i] = x[x.len() - 1 - i];
    }
    assert_snapshot!(text(
        || launch!(mirror<<<2, 32>>>(&mut [0; 64], &mut [0; 64]))
    ));
}

#[test]
fn in_place() {
    #[kernel]
    fn smooth(x: &mut [f32]) {
        let i = 1 + blockIdx.x * blockDim.x + threadIdx.x;
        x[i] = x[i - 1] + x[i + 1];
    }
    assert_snapshot!(text(|| launch!(smooth<<<2, 32>>>(&mut [1.0; 66]))));
}

#[test]
fn unprotected_updates() {
    #[kernel]
    fn tally(bins: &mut [u32; 4], last: &mut usize) {
        bins[threadIdx.x % 4] += 1;
        *last = threadIdx.x;
    }
    assert_snapshot!(text(|| launch!(tally<<<4, 32>>>(&mut [0; 4], &mut 0))));
}

#[test]
fn plain_against_atomic() {
    #[kernel]
    fn count(total: &mut u32) {
        if threadIdx.x == 0 {
            *total = 0;
        }
        atomicAdd(total, 1);
    }
    assert_snapshot!(text(|| launch!(count<<<1, 64>>>(&mut 0))));
}

#[test]
fn uninitialized() {
    #[kernel]
    fn accumulate(sums: &mut [[f32; 2]], out: &mut f32) {
        #[shared]
        let mut total: f32;
        sums[3][1] += 1.0;
        *out = total;
    }
    assert_snapshot!(text(
        || launch!(accumulate<<<1, 1>>>(&mut DeviceBuffer::uninit(4)?, &mut 0.0))
    ));
}

#[test]
fn between_streams() {
    #[kernel]
    fn produce(x: &mut [u32]) {
        x[4 + threadIdx.x] = 1;
    }
    #[kernel]
    fn consume(input: &[u32], out: &mut [u32]) {
        out[threadIdx.x] = input[threadIdx.x];
    }
    assert_snapshot!(text(|| {
        let (first, second, mut x) = (Stream::new()?, Stream::new()?, DeviceBuffer::zeroed(8)?);
        launch!(produce<<<1, 4, 0, &first>>>(&mut x))?;
        launch!(consume<<<1, 8, 0, &second>>>(&x, &mut [0; 8]))
    }));
}

#[test]
fn warnings_within_a_block() {
    #[kernel(deny(inactive_lane))]
    fn search(found: &mut bool) {
        if threadIdx.x >= 20 {
            return;
        }
        __syncthreads();
        __shfl_down_sync(FULL_MASK, 0, 1);
        *found = true;
    }
    assert_snapshot!(text(|| launch!(search<<<1, 32>>>(&mut false))));
}

#[test]
fn warnings_between_blocks() {
    #[kernel]
    fn hand_over(data: &mut u32, ready: &mut u32) {
        if blockIdx.x == 0 {
            *data = 1;
            __threadfence();
            atomicStore(ready, 1);
        } else {
            while atomicLoad(ready) == 0 {}
            assert_eq!(*data, 1);
        }
    }
    assert_snapshot!(text(|| launch!(hand_over<<<2, 1>>>(&mut 0, &mut 0))));
}

#[test]
fn every_kind_has_an_example_in_the_manual() {
    let source = include_str!("../../kernel-runtime/src/diagnostic/kind.rs");
    let kinds = source
        .lines()
        .filter_map(|line| line.trim().split_once(" = \""));
    let sections = include_str!("../../docs/findings.md")
        .split("\n## ")
        .skip(1);
    assert_eq!(kinds.clone().count(), sections.clone().count());
    for ((kind, _), section) in kinds.zip(sections) {
        assert!(
            section.starts_with(&format!("`{kind}`"))
                && section.contains(&format!(".kind(), {kind})")),
            "{kind}"
        );
    }
}
