//! Twenty mistakes from public bug reports, and their fixes, under the checker.

use kernel_runtime::FindingKind::*;
use kernel_runtime::prelude::*;

use crate::checked::{finds, is_clean};
use crate::computes;

#[kernel]
fn nothing() {}

#[test]
fn block_too_large() {
    let side = std::hint::black_box(40);
    let found = finds(
        &[InvalidConfiguration],
        || launch!(nothing<<<1, (side, side)>>>()),
    );
    assert!(found[0].message().contains("1600") && found[0].message().contains("1024"));
    is_clean(|| launch!(nothing<<<1, (32, 32)>>>()));
}

#[test]
fn empty_grid() {
    let input: Vec<f32> = Vec::new();
    finds(
        &[InvalidConfiguration],
        || launch!(nothing<<<input.len().div_ceil(256), 256>>>()),
    );
    is_clean(|| launch!(nothing<<<input.len().div_ceil(256).max(1), 256>>>()));
}

#[test]
fn static_and_dynamic_shared_memory_add_up() {
    macro_rules! both {
        ($name:ident $($option:tt)*) => {
            #[kernel($($option)*)]
            fn $name(out: &mut u32) {
                #[shared]
                let mut one: u32;
                #[shared]
                let mut many: [u32];
                one = 1;
                many[0] = 2;
                *out = one + many[0];
            }
        };
    }
    both!(plain);
    both!(opted_in max_dynamic_shared = 49_152);
    let bytes = std::hint::black_box(49_152);
    finds(
        &[OutOfResources],
        || launch!(plain<<<1, 1, bytes>>>(&mut 0)),
    );
    computes(&[], 0, 3, |out| launch!(plain<<<1, 1, bytes - 4>>>(out)));
    computes(&[], 0, 3, |out| launch!(opted_in<<<1, 1, bytes>>>(out)));
}

#[test]
fn registers_round_up() {
    #[kernel(registers = 162)]
    fn heavy() {}
    let threads = std::hint::black_box(385);
    Gpu::new(Card::RTX_4090).run(|| {
        finds(&[OutOfResources], || launch!(heavy<<<1, threads>>>()));
        is_clean(|| launch!(heavy<<<1, threads - 1>>>()));
    });
}

#[test]
fn dynamic_size_is_in_bytes() {
    #[kernel]
    fn fill() {
        #[shared]
        let mut s: [f32];
        s[threadIdx.x] = 1.0;
    }
    for bytes in [0, 64] {
        let found = finds(&[OutOfBounds], || launch!(fill<<<1, 64, bytes>>>()));
        assert!(found[0].to_string().contains("size in bytes"));
    }
    is_clean(|| launch!(fill<<<1, 64, 256>>>()));
}

#[test]
fn barrier_in_each_arm() {
    #[kernel]
    fn split(fixed: bool) {
        #[shared]
        let mut s: [usize; 64];
        let t = threadIdx.x;
        if t < 32 {
            s[t] = t;
        }
        if t < 32 || fixed {
            __syncthreads();
        } else {
            __syncthreads();
        }
    }
    let found = finds(&[BarrierDivergence], || launch!(split<<<1, 64>>>(false)));
    assert_eq!(
        found[0].sites()[0].line.abs_diff(found[0].sites()[1].line),
        2
    );
    is_clean(|| launch!(split<<<1, 64>>>(true)));
}

#[test]
fn return_inside_a_reduction() {
    #[kernel]
    fn sum(out: &mut u32, returns: bool) {
        #[shared]
        let mut s: [u32; 64];
        let t = threadIdx.x;
        s[t] = 1;
        __syncthreads();
        for d in [32, 16, 8, 4, 2, 1] {
            if t < d {
                s[t] += s[t + d];
            } else if returns {
                return;
            }
            __syncthreads();
        }
        if t == 0 {
            *out = s[0];
        }
    }
    let found = computes(
        &[ExitBeforeBarrier],
        0,
        64,
        |out| launch!(sum<<<1, 64>>>(out, true)),
    );
    assert_eq!((found.len(), found[0].count()), (1, 63));
    computes(&[], 0, 64, |out| launch!(sum<<<1, 64>>>(out, false)));
}

#[test]
fn out_of_bounds_before_a_barrier() {
    #[kernel]
    fn copy(input: &[u32], out: &mut [u32]) {
        out[threadIdx.x] = input[threadIdx.x];
        __syncthreads();
    }
    let found = finds(
        &[OutOfBounds],
        || launch!(copy<<<1, 32>>>(&[1; 16], &mut [0; 16])),
    );
    assert_eq!(found.len(), 1);
    computes(
        &[],
        [0; 16],
        [1; 16],
        |out| launch!(copy<<<1, 16>>>(&[1; 16], out)),
    );
}

#[test]
fn mask_leaves_out_callers() {
    #[kernel]
    fn broadcast(out: &mut [usize], mask: u32) {
        out[threadIdx.x] = __shfl_sync(mask, threadIdx.x, 0);
    }
    finds(
        &[InvalidMask],
        || launch!(broadcast<<<1, 64>>>(&mut [0; 64], 0xffff)),
    );
    let expected = std::array::from_fn(|t| t / 32 * 32);
    computes(
        &[],
        [1; 64],
        expected,
        |out| launch!(broadcast<<<1, 64>>>(out, FULL_MASK)),
    );
}

#[test]
fn shuffle_in_a_partial_warp() {
    #[kernel]
    fn maximum(out: &mut i32, guards_value: bool, guards_lane: bool) {
        let t = threadIdx.x;
        let mut top = -(t as i32 + 1);
        for d in [16, 8, 4, 2, 1] {
            let inside = t + d < 20;
            let other =
                __shfl_down_sync(FULL_MASK, top, if guards_lane && !inside { 0 } else { d });
            if inside || !guards_value {
                top = top.max(other);
            }
        }
        if t == 0 {
            *out = top;
        }
    }
    finds(
        &[InactiveLane],
        || launch!(maximum<<<1, 20>>>(&mut 0, false, false)),
    );
    computes(
        &[InactiveLane],
        0,
        -1,
        |out| launch!(maximum<<<1, 20>>>(out, true, false)),
    );
    computes(
        &[],
        0,
        -1,
        |out| launch!(maximum<<<1, 20>>>(out, true, true)),
    );
}

#[test]
fn shuffle_past_the_end_of_a_warp() {
    #[kernel]
    fn down(out: &mut [usize]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i] = __shfl_down_sync(FULL_MASK, i, 16);
    }
    let expected = (0..1024).map(|i| i | 16).collect();
    computes(
        &[],
        vec![0; 1024],
        expected,
        |out| launch!(down<<<4, 256>>>(out)),
    );
}

#[test]
fn scratch_reused_without_a_barrier() {
    #[kernel]
    fn reuse(out: &mut [usize], fixed: bool) {
        #[shared]
        let mut s: [usize; 2];
        let (warp, lane) = (threadIdx.x / 32, threadIdx.x % 32);
        if lane == 0 {
            s[warp] = warp + 1;
        }
        __syncthreads();
        let m = s[0].max(s[1]);
        if fixed {
            __syncthreads();
        }
        if lane == 0 {
            s[warp] = 10 * m;
        }
        __syncthreads();
        out[threadIdx.x] = s[0] + s[1];
    }
    let found = finds(
        &[DataRace],
        || launch!(reuse<<<1, 64>>>(&mut [0; 64], false)),
    );
    assert_eq!(found.len(), 1);
    assert_eq!(found[0].sites()[0].line - found[0].sites()[1].line, 5);
    computes(
        &[],
        [0; 64],
        [40; 64],
        |out| launch!(reuse<<<1, 64>>>(out, true)),
    );
}

#[test]
fn tail_of_a_tree_sum_is_unwritten() {
    #[kernel]
    fn sum(input: &[u32], out: &mut u32, pads: bool) {
        #[shared]
        let mut s: [u32; 128];
        let t = threadIdx.x;
        if t >= input.len() && !pads {
            return;
        }
        s[t] = if t < input.len() { input[t] } else { 0 };
        for d in [64, 32, 16, 8, 4, 2, 1] {
            __syncthreads();
            if t < d {
                s[t] += s[t + d];
            }
        }
        if t == 0 {
            *out = s[0];
        }
    }
    let found = finds(
        &[UninitializedRead, ExitBeforeBarrier],
        || launch!(sum<<<1, 128>>>(&[1; 100], &mut 0, false)),
    );
    assert!(found[0].message().contains("`s[100]`"));
    assert_eq!(found[0].count(), 28);
    computes(
        &[],
        0,
        100,
        |out| launch!(sum<<<1, 128>>>(&[1; 100], out, true)),
    );
}

#[test]
fn two_threads_increment_a_cell() {
    #[kernel]
    fn count(out: &mut u32, atomic: bool) {
        #[shared]
        let mut c: u32;
        if threadIdx.x == 0 {
            c = 0;
        }
        __syncthreads();
        if atomic {
            atomicAdd(&mut c, 1);
        } else {
            c += 1;
        }
        __syncthreads();
        if threadIdx.x == 0 {
            *out = c;
        }
    }
    finds(&[DataRace], || launch!(count<<<1, 2>>>(&mut 0, false)));
    computes(&[], 0, 2, |out| launch!(count<<<1, 2>>>(out, true)));
}

#[test]
fn index_past_the_end_of_a_row() {
    #[kernel]
    fn pick(a: &[[f32; 4]], out: &mut f32, column: usize) {
        *out = a[0][column];
    }
    finds(
        &[OutOfBounds],
        || launch!(pick<<<1, 1>>>(&[[1.0; 4]; 4], &mut 0.0, 4)),
    );
    computes(
        &[],
        0.0,
        1.0,
        |out| launch!(pick<<<1, 1>>>(&[[1.0; 4]; 4], out, 3)),
    );
}

#[test]
fn atomic_returns_the_old_value() {
    #[kernel]
    fn take(x: &mut [u32]) {
        x[1] = atomicAdd(&mut x[0], 1);
    }
    computes(&[], [10, 0], [11, 10], |x| launch!(take<<<1, 1>>>(x)));
}

#[test]
fn float_add_by_compare_and_swap() {
    #[kernel]
    fn add(out: &mut f32) {
        #[shared]
        let mut bits: u32;
        if threadIdx.x == 0 {
            bits = 0;
        }
        __syncthreads();
        loop {
            let old = atomicLoad(&bits);
            if atomicCAS(&mut bits, old, (f32::from_bits(old) + 1.0).to_bits()) == old {
                break;
            }
        }
        __syncthreads();
        if threadIdx.x == 0 {
            *out = f32::from_bits(bits);
        }
    }
    computes(&[], 0.0, 64.0, |out| launch!(add<<<1, 64>>>(out)));
}

#[test]
fn last_block_sums_the_parts() {
    #[kernel]
    fn sum(part: &mut [usize], tickets: &mut usize, out: &mut usize, fences: u32) {
        if threadIdx.x == 0 {
            part[blockIdx.x] = blockIdx.x + 1;
            if fences >= 1 {
                __threadfence();
            }
            if atomicAdd(tickets, 1) == gridDim.x - 1 {
                if fences >= 2 {
                    __threadfence();
                }
                *out = part.iter().sum();
            }
        }
    }
    for (fences, kinds) in [(0, &[DataRace][..]), (1, &[MissingAcquireFence]), (2, &[])] {
        computes(
            kinds,
            0,
            36,
            |out| launch!(sum<<<8, 32>>>(&mut [0; 8], &mut 0, out, fences)),
        );
    }
}

#[test]
fn grid_barrier_made_of_a_counter() {
    #[kernel]
    fn meet(counter: &mut usize) {
        if threadIdx.x == 0 {
            atomicAdd(counter, 1);
            while atomicLoad(counter) != gridDim.x {}
        }
    }
    Gpu::new(Card::T4).run(|| {
        computes(
            &[UnportableWait],
            0,
            40,
            |counter| launch!(meet<<<40, 1024>>>(counter)),
        );
        let found = finds(&[Deadlock], || launch!(meet<<<41, 1024>>>(&mut 0)));
        assert!(found[0].message().contains("40 resident, 1 never started"));
    });
}

#[test]
fn one_stream_reads_what_another_fills() {
    #[kernel]
    fn fill(x: &mut [u32]) {
        x[threadIdx.x] = 7;
    }
    #[kernel]
    fn copy(x: &[u32], out: &mut [u32]) {
        out[threadIdx.x] = x[threadIdx.x];
    }
    for (event, kinds) in [(false, &[StreamRace][..]), (true, &[])] {
        computes(kinds, [0; 32], [7; 32], |out| {
            let (first, second, mut x) =
                (Stream::new()?, Stream::new()?, DeviceBuffer::zeroed(32)?);
            launch!(fill<<<1, 32, 0, &first>>>(&mut x))?;
            if event {
                second.wait(&first.record()?)?;
            }
            launch!(copy<<<1, 32, 0, &second>>>(&x, out))
        });
    }
}
