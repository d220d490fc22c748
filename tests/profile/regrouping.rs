//! Threads run one after another, and the counters must be those of warps in lockstep.

use std::collections::{BTreeMap, BTreeSet};

use kernel_runtime::prelude::*;

use crate::{line, profile, profile_on, unchecked};

fn dice(seed: usize, at: [usize; 4]) -> usize {
    let mix = |hash: u64, part: usize| {
        (hash.rotate_left(23) ^ part as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    };
    (at.into_iter().fold(mix(1, seed), mix) >> 40) as usize
}

#[device]
fn fetch(data: &[u32], seed: usize, at: [usize; 4]) -> u32 {
    data[dice(seed, at) % data.len()]
}

#[kernel]
fn wander(seed: usize, data: &[u32], out: &mut [u32]) {
    let (t, mut sum) = (blockIdx.x * blockDim.x + threadIdx.x, 0);
    let at = |i: usize, j: usize, site: usize| data[dice(seed, [t, i, j, site]) % data.len()];
    'outer: for i in 0..dice(seed, [t, 0, 0, 9]) % 7 {
        if dice(seed, [t, i, 0, 8]).is_multiple_of(3) {
            sum += fetch(data, seed, [t, i, 0, 0]);
        } else {
            sum += fetch(data, seed, [t, i, 0, 1]);
        }
        let mut j = 0;
        while j < dice(seed, [t, i, 0, 7]) % 5 {
            j += 1;
            match dice(seed, [t, i, j, 6]) % 12 {
                0 => break 'outer,
                1 => continue 'outer,
                2 => return,
                3..6 => continue,
                _ => sum += at(i, j, 2),
            }
        }
        sum += data[dice(seed, [t, i, 0, 3]) % data.len()];
    }
    out[t] = sum + data[dice(seed, [t, 0, 0, 4]) % data.len()];
}

/// The loads of one thread of `wander`, as the turns of both loops and the place.
fn loads_of(seed: usize, t: usize) -> Vec<[usize; 3]> {
    let mut loads = Vec::new();
    'outer: for i in 0..dice(seed, [t, 0, 0, 9]) % 7 {
        loads.push([
            i,
            0,
            usize::from(!dice(seed, [t, i, 0, 8]).is_multiple_of(3)),
        ]);
        for j in 1..=dice(seed, [t, i, 0, 7]) % 5 {
            match dice(seed, [t, i, j, 6]) % 12 {
                0 => break 'outer,
                1 => continue 'outer,
                2 => return loads,
                3..6 => {}
                _ => loads.push([i, j, 2]),
            }
        }
        loads.push([i, 0, 3]);
    }
    loads.push([0, 0, 4]);
    loads
}

#[test]
fn random_divergent_loops_match_a_lockstep_model_in_any_order() {
    let data = vec![1; 200];
    for seed in 0..60 {
        let (blocks, block) = (3, [1, 32, 33, 70, 128][seed % 5]);
        let mut requests = BTreeMap::<_, BTreeSet<_>>::new();
        for t in 0..blocks * block {
            for [i, j, site] in loads_of(seed, t) {
                let sector = dice(seed, [t, i, j, site]) % data.len() / 8;
                requests
                    .entry([t / block, t % block / 32, i, j, site])
                    .or_default()
                    .insert(sector);
            }
        }
        let expected = [requests.len(), requests.values().map(BTreeSet::len).sum()];

        let run = |gpu| {
            profile_on(
                gpu,
                || launch!(wander<<<blocks, block>>>(seed, &data, &mut vec![0; blocks * block])),
            )
        };
        let totals = run(unchecked(Card::H100)).totals();
        assert_eq!(
            [totals.global_load_requests, totals.global_load_sectors],
            expected.map(|n| n as u64),
            "seed {seed}"
        );
        assert_eq!(
            run(unchecked(Card::H100).seed(seed as u64)).totals(),
            totals
        );
        assert_eq!(run(Gpu::new(Card::H100).checked(true)).totals(), totals);
    }
}

#[test]
fn lanes_that_hardly_ever_go_the_same_way_are_counted_exactly() {
    #[kernel]
    fn scatter(turns: usize, data: &[u32]) {
        for turn in 0..turns {
            let t = threadIdx.x;
            std::hint::black_box(match dice(0, [t, turn, 0, 0]) % 40 {
                0 => data[t],
                1..10 => data[t / 2],
                10..20 => 1,
                20..30 => 2,
                _ => 3,
            });
        }
    }
    let (turns, mut requests) = (400, BTreeMap::<_, BTreeSet<_>>::new());
    for (t, turn) in (0..128).flat_map(|t| (0..turns).map(move |turn| (t, turn))) {
        let way = dice(0, [t, turn, 0, 0]) % 40;
        if way < 10 {
            let sectors = requests.entry((t / 32, turn, way == 0)).or_default();
            sectors.insert(if way == 0 { t / 8 } else { t / 16 });
        }
    }
    let expected = [requests.len(), requests.values().map(BTreeSet::len).sum()];
    for gpu in [unchecked(Card::H100), unchecked(Card::H100).seed(1)] {
        let totals = profile_on(gpu, || launch!(scatter<<<1, 128>>>(turns, &[0; 128]))).totals();
        assert_eq!(
            [totals.global_load_requests, totals.global_load_sectors],
            expected.map(|n| n as u64)
        );
    }
}

#[test]
fn branches_diverge_only_within_a_warp() {
    #[kernel]
    fn branching(out: &mut [u32]) {
        let (t, mut n) = (threadIdx.x, 0);
        if t < 32 {
            n += 1;
        }
        if t < 40 {
            n += 1;
        }
        match t % 3 {
            0 => n += 1,
            _ => n += 2,
        }
        if let Some(more) = t.checked_sub(8) {
            n += more as u32;
        }
        for _ in 0..t / 16 {
            n += 1;
        }
        let mut left = t / 16;
        while left > 0 {
            left -= 1;
        }
        out[t] = n;
    }
    let profile = profile(|| launch!(branching<<<1, 64>>>(&mut [0; 64])));
    let branches = |code| {
        (
            line(&profile, code).branches,
            line(&profile, code).divergent_branches,
        )
    };
    assert_eq!(branches("t < 32"), (2, 0));
    assert_eq!(branches("t < 40"), (2, 1));
    assert_eq!(branches("match"), (2, 2));
    assert_eq!(branches("if let"), (2, 1));
    assert_eq!(branches("for _"), (1 + 3, 2));
    assert_eq!(branches("while"), (2 + 4, 2));
    assert_eq!(line(&profile, "for _").active_lanes(), Some(24.0));
    assert_eq!(line(&profile, "out[t]").active_lanes(), Some(32.0));
}

#[test]
fn barriers_and_atomics_are_counted() {
    #[kernel]
    fn histogram(bins: &mut [u32]) {
        #[shared]
        let mut mine: [u32; 4];
        if threadIdx.x < 4 {
            mine[threadIdx.x] = 0;
        }
        for _ in 0..3 {
            __syncthreads();
            atomicAdd(&mut mine[threadIdx.x % 4], 1);
        }
        if threadIdx.x >= 40 {
            return;
        }
        __syncthreads_count(true);
        if threadIdx.x < 4 {
            atomicAdd(&mut bins[threadIdx.x], atomicLoad(&mine[threadIdx.x]));
        }
    }
    let mut bins = [0; 4];
    let profile = profile(|| launch!(histogram<<<5, 96>>>(&mut bins)));
    assert_eq!(bins, [5 * 3 * 24; 4]);
    assert_eq!(line(&profile, "__syncthreads()").barriers, 5 * 3);
    assert_eq!(line(&profile, "__syncthreads_count").barriers, 5);
    let (shared, global) = (line(&profile, "&mut mine"), line(&profile, "&mut bins"));
    assert_eq!(
        (shared.atomic_requests, shared.shared_atomics),
        (5 * 3 * 3, 5 * 3 * 96)
    );
    assert_eq!(
        (
            global.atomic_requests,
            global.global_atomics,
            global.shared_load_requests
        ),
        (5, 20, 5)
    );
}

#[kernel]
fn long_loop(turns: usize, shuffles: bool, data: &[u32], out: &mut [u32]) {
    let mut sum = 0;
    for turn in 0..turns {
        sum += data[turn % 2 * 64 + threadIdx.x * 2];
        if shuffles {
            sum = __shfl_xor_sync(FULL_MASK, sum, 1);
        }
    }
    out[threadIdx.x] = sum;
}

#[test]
fn a_loop_too_long_to_hold_is_estimated_and_says_so() {
    let profile = profile(|| launch!(long_loop<<<1, 32>>>(60_000, false, &[0; 128], &mut [0; 32])));
    assert!(!profile.is_exact());
    assert!(profile.to_string().contains("note: a loop was too long"));
    let totals = profile.totals();
    assert_eq!(
        (totals.global_load_requests, totals.global_load_sectors),
        (60_000, 8 * 60_000)
    );
    assert_eq!(
        (totals.global_store_requests, totals.global_store_sectors),
        (1, 4)
    );
}

#[test]
fn a_loop_whose_lanes_meet_is_exact_at_any_length() {
    let profile = profile(|| launch!(long_loop<<<1, 32>>>(60_000, true, &[0; 128], &mut [0; 32])));
    assert!(profile.is_exact());
    assert_eq!(profile.totals().global_load_sectors, 8 * 60_000);
    assert_eq!(profile.totals().divergent_branches, 0);
}

#[test]
fn recursion_and_waits_between_blocks_are_followed() {
    #[device(recursive)]
    fn tree(data: &[u32], node: usize) -> u32 {
        if node >= 8 {
            data[node * 32 + threadIdx.x]
        } else {
            tree(data, 2 * node) + tree(data, 2 * node + 1)
        }
    }
    #[kernel(cooperative)]
    fn twice(data: &[u32], out: &mut [u32]) {
        for _ in 0..2 {
            out[blockIdx.x * 32 + threadIdx.x] = tree(data, 1);
            grid_sync();
        }
    }
    let totals = profile(|| launch!(twice<<<20, 32>>>(&[1; 512], &mut [0; 640]))).totals();
    assert_eq!(
        (totals.global_load_requests, totals.global_load_sectors),
        (20 * 2 * 8, 20 * 2 * 8 * 4)
    );
    assert_eq!((totals.barriers, totals.divergent_branches), (40, 0));
}
