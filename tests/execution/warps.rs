//! Warp functions, against recordings from an H100 and CUDA's rules.

use kernel_runtime::FindingKind::InvalidMask;
use kernel_runtime::prelude::*;

use crate::engines::{fails_on_both, on_both};
use crate::table::{Row, rows};
use crate::{assert_says, marked};

const NOT_CALLING: i64 = i64::MIN;

/// Declares `fn $name(..)`, which makes the call that `op` names in the lanes of `mask`.
macro_rules! recorded {
    ($name:ident, $type:ty, |$mask:ident, $value:ident, $argument:ident, $width:ident| $($op:literal => $call:expr,)*) => {
        fn $name(op: &str, threads: usize, mask: u32, width: u32, inputs: &[i64], arguments: &[i64]) -> Vec<i64> {
            match op {
                $($op => {
                    #[kernel]
                    fn call($mask: u32, $width: u32, inputs: &[i64], arguments: &[i64], results: &mut [i64]) {
                        let lane = threadIdx.x % warpSize;
                        if threadIdx.x / warpSize < (blockDim.x - 1) / warpSize || $mask >> lane & 1 == 0 {
                            return;
                        }
                        let $value = inputs[lane] as $type;
                        let $argument = arguments[lane] as i32;
                        let _ = ($argument, $width);
                        results[lane] = i64::from($call);
                    }
                    on_both(vec![NOT_CALLING; 32], |results| {
                        launch!(call<<<1, threads>>>(mask, width, inputs, arguments, results))
                    })
                })*
                _ => panic!("no kernel for {op}"),
            }
        }
    };
}

recorded!(on_i32, i32, |mask, value, argument, width|
    "__shfl_sync" => __shfl_sync(mask, value, argument, width),
    "__shfl_up_sync" => __shfl_up_sync(mask, value, argument, width),
    "__shfl_down_sync" => __shfl_down_sync(mask, value, argument, width),
    "__shfl_xor_sync" => __shfl_xor_sync(mask, value, argument, width),
    "__ballot_sync" => __ballot_sync(mask, value != 0),
    "__any_sync" => __any_sync(mask, value != 0),
    "__all_sync" => __all_sync(mask, value != 0),
    "__match_any_sync" => __match_any_sync(mask, value),
    "__match_all_sync" => __match_all_sync(mask, value),
    "__match_all_sync.pred" => __match_all_sync(mask, value) != 0,
    "__reduce_add_sync" => __reduce_add_sync(mask, value),
    "__reduce_min_sync" => __reduce_min_sync(mask, value),
    "__reduce_max_sync" => __reduce_max_sync(mask, value),
);

recorded!(on_u32, u32, |mask, value, argument, width|
    "__reduce_add_sync" => __reduce_add_sync(mask, value),
    "__reduce_min_sync" => __reduce_min_sync(mask, value),
    "__reduce_max_sync" => __reduce_max_sync(mask, value),
    "__reduce_and_sync" => __reduce_and_sync(mask, value),
    "__reduce_or_sync" => __reduce_or_sync(mask, value),
    "__reduce_xor_sync" => __reduce_xor_sync(mask, value),
);

recorded!(on_i64, i64, |mask, value, argument, width|
    "__shfl_xor_sync" => __shfl_xor_sync(mask, value, argument, width),
    "__match_any_sync" => __match_any_sync(mask, value),
);

#[kernel]
fn counting_barriers(inputs: &[i64], count: &mut [i64], and: &mut [i64], or: &mut [i64]) {
    let t = threadIdx.x;
    count[t] = __syncthreads_count(inputs[t] != 0) as i64;
    and[t] = i64::from(__syncthreads_and(inputs[t] != 0));
    or[t] = i64::from(__syncthreads_or(inputs[t] != 0));
}

fn numbers(row: &Row, column: &str) -> Vec<i64> {
    let words = row.text(column).split_whitespace();
    let number = |word: &str| match word {
        "-" => NOT_CALLING,
        _ => word.parse().unwrap(),
    };
    words.map(number).collect()
}

fn mask_in(row: &Row, column: &str) -> u32 {
    u32::from_str_radix(&row.text(column)[2..], 16).unwrap()
}

#[test]
fn every_recorded_call_is_reproduced() {
    let rows = rows(include_str!("../data/warp.csv"));
    assert_eq!(rows.len(), 953);
    for row in rows {
        let (op, threads) = (row.text("op"), row.number("block_threads"));
        let inputs = numbers(&row, "inputs");
        let results = if let Some(barrier) = op.strip_prefix("__syncthreads_") {
            let blank = vec![NOT_CALLING; threads];
            let (count, and, or) = on_both(
                (blank.clone(), blank.clone(), blank),
                |(c, a, o)| launch!(counting_barriers<<<1, threads>>>(&inputs, c, a, o)),
            );
            match barrier {
                "count" => count,
                "and" => and,
                _ => or,
            }
        } else {
            let mut arguments = numbers(&row, "argument");
            arguments.resize(32, arguments.first().copied().unwrap_or(0));
            let run = match row.text("type") {
                "i32" => on_i32,
                "u32" => on_u32,
                _ => on_i64,
            };
            let (mask, width) = (mask_in(&row, "mask"), row.optional("width").unwrap_or(32));
            run(op, threads, mask, width, &inputs, &arguments)
        };
        assert_eq!(results, numbers(&row, "results"), "{row:?}");
    }
}

#[kernel]
fn numbering(out: &mut [[usize; 6]]) {
    let t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    let own = __match_any_sync(FULL_MASK, t);
    out[t][0] = own.trailing_zeros() as usize;
    out[t][1] = __shfl_sync(FULL_MASK, threadIdx.x, 0);
    out[t][2] = __shfl_sync(FULL_MASK, threadIdx.y, 0);
    out[t][3] = __shfl_sync(FULL_MASK, threadIdx.z, 0);
    out[t][4] = __ballot_sync(FULL_MASK, true) as usize;
    out[t][5] = __activemask() as usize;
}

#[test]
fn threads_form_warps_as_recorded() {
    let rows = rows(include_str!("../data/warp-numbering.csv"));
    assert!(rows.len() > 300);
    for row in rows {
        let point = |name| ["x", "y", "z"].map(|axis| row.number(&format!("{name}_{axis}")));
        let ([width, height, depth], [x, y, z]) = (point("block"), point("thread"));
        let out = on_both(
            vec![[0; 6]; width * height * depth],
            |out| launch!(numbering<<<1, (width, height, depth)>>>(out)),
        );
        let ([x0, y0, z0], members) = (point("lane0"), mask_in(&row, "warp_members") as usize);
        let expected = [row.number("lane"), x0, y0, z0, members, members];
        assert_eq!(out[(z * height + y) * width + x], expected, "{row:?}");
    }
}

#[test]
fn a_mask_must_name_every_caller() {
    #[kernel]
    fn broadcast(mask: u32, out: &mut [usize]) {
        out[threadIdx.x] = __shfl_sync(mask, threadIdx.x, 0); // half a mask
    }
    let error = fails_on_both(|| launch!(broadcast<<<1, 64>>>(0xffff, &mut [0; 64])));
    assert_eq!(error.kind(), InvalidMask);
    assert_eq!(marked(&error), ["half a mask"]);
    assert_says(&error, &["leaves out lanes 16 to 31", "0x0000ffff"]);
    let out = on_both([9; 64], |out| launch!(broadcast<<<1, 64>>>(FULL_MASK, out)));
    assert_eq!(out, std::array::from_fn(|t| t / 32 * 32));
}

#[test]
fn a_lane_that_is_absent_reads_as_nan() {
    #[kernel]
    fn maximum(guarded: bool, out: &mut [f32; 2]) {
        let t = threadIdx.x;
        let mut best = -(t as f32 + 1.0);
        for d in [16, 8, 4, 2, 1] {
            let other = __shfl_down_sync(FULL_MASK, best, d);
            if t == 19 && d == 1 {
                out[1] = other;
            }
            if !guarded || t + d < 20 {
                best = if best > other { best } else { other };
            }
        }
        if t == 0 {
            out[0] = best;
        }
    }
    let run = |guarded| on_both([0.0; 2], |out| launch!(maximum<<<1, 20>>>(guarded, out)));
    assert!(run(false).iter().all(|value| value.is_nan()));
    assert_eq!(run(true)[0], -1.0);
}

#[test]
fn a_shuffle_stays_within_its_warp() {
    #[kernel]
    fn down(out: &mut [usize]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        out[i] = __shfl_down_sync(FULL_MASK, i, 16);
    }
    let out = on_both([0; 1024], |out| launch!(down<<<4, 256>>>(out)));
    assert_eq!(out, std::array::from_fn(|i| i | 16));
}

#[test]
fn masks_that_disagree_and_lanes_that_never_come_are_invalid() {
    #[kernel]
    fn disagree() {
        let mask = if threadIdx.x < 8 { 0xffff } else { FULL_MASK };
        __syncwarp(mask); // two masks
    }
    #[kernel]
    fn elsewhere() {
        if threadIdx.x < 8 {
            __ballot_sync(FULL_MASK, true); // vote
        }
        __syncthreads(); // barrier
    }
    #[kernel]
    fn width(width: i32) {
        __shfl_sync(FULL_MASK, 1.0, 0, width);
    }
    let error = fails_on_both(|| launch!(disagree<<<1, 32>>>()));
    assert_eq!(error.kind(), InvalidMask);
    assert_says(&error, &["lanes 8 to 15", "0xffffffff", "0x0000ffff"]);
    let error = fails_on_both(|| launch!(elsewhere<<<1, 32>>>()));
    assert_eq!(error.kind(), InvalidMask);
    assert_eq!(marked(&error), ["vote", "barrier"]);
    for bad in [0, 3, 64, -1] {
        let error = fails_on_both(|| launch!(width<<<1, 32>>>(bad)));
        assert_eq!(error.kind(), InvalidMask);
    }
}

#[test]
fn lanes_meet_across_a_branch_only_from_volta_on() {
    #[kernel]
    fn arms(out: &mut [usize]) {
        let t = threadIdx.x;
        out[t] = if t < 16 {
            __shfl_xor_sync(FULL_MASK, t, 16)
        } else {
            __shfl_xor_sync(FULL_MASK, 100 + t, 16)
        };
    }
    let out = on_both([0; 32], |out| launch!(arms<<<1, 32>>>(out)));
    assert_eq!((out[1], out[17]), (117, 1));
    let error =
        Gpu::new(Card::GTX_1080).run(|| fails_on_both(|| launch!(arms<<<1, 32>>>(&mut [0; 32]))));
    assert_eq!(error.kind(), InvalidMask);
}

#[test]
fn disjoint_masks_are_in_flight_together() {
    #[kernel]
    fn groups(out: &mut [[u32; 2]]) {
        let t = threadIdx.x as u32;
        let peers = __match_any_sync(FULL_MASK, t % 3);
        out[t][0] = __reduce_add_sync(peers, t);
        if t % 4 == 1 {
            out[t][1] = __activemask();
        }
    }
    let out = on_both([[0; 2]; 32], |out| launch!(groups<<<1, 32>>>(out)));
    for (t, [sum, inside]) in (0..).zip(out) {
        assert_eq!(sum, (0..32).filter(|other| other % 3 == t % 3).sum());
        assert_eq!(inside, if t % 4 == 1 { 0x2222_2222 } else { 0 });
    }
}

#[test]
fn syncwarp_orders_shared_memory_and_shuffles_move_any_type() {
    #[kernel]
    fn rotate(out: &mut [float4], pairs: &mut [[u8; 2]]) {
        #[shared]
        let mut ring: [f32; 64];
        let t = threadIdx.x;
        ring[t] = t as f32;
        __syncwarp();
        let own = make_float4(ring[t ^ 1], 1.0, 2.0, t as f32);
        out[t] = __shfl_up_sync(FULL_MASK, own, 1u8);
        pairs[t] = __shfl_sync(FULL_MASK, [t as u8, 7], -1i64);
    }
    let (out, pairs) = on_both(
        ([float4::default(); 64], [[0; 2]; 64]),
        |(out, pairs)| launch!(rotate<<<1, 64>>>(out, pairs)),
    );
    assert_eq!(out[35], make_float4(35.0, 1.0, 2.0, 34.0));
    assert_eq!((pairs[0], pairs[40]), ([31, 7], [63, 7]));
}
