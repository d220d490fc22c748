//! Which loads and stores are counted, and at which addresses.

use kernel_runtime::prelude::*;

use crate::{profile, profile_on, unchecked};

#[test]
fn addresses_count_from_the_start_of_a_buffer() {
    #[kernel]
    fn fill(out: &mut [f32]) {
        out[threadIdx.x] = 1.0;
    }
    let (mut host, mut device) = (vec![0.0; 64], DeviceBuffer::<f32>::zeroed(64).unwrap());
    for start in 0..9 {
        let of_host = profile(|| launch!(fill<<<1, 32>>>(&mut host[start..])));
        assert_eq!(of_host.totals().global_store_sectors, 4);
        let of_device = profile(|| launch!(fill<<<1, 32>>>(&mut device.slice_mut(start..))));
        assert_eq!(
            of_device.totals().global_store_sectors,
            if start % 8 == 0 { 4 } else { 5 }
        );
    }
}

#[test]
fn one_request_can_span_two_buffers() {
    #[kernel]
    fn either(a: &mut [f32], b: &mut [f32]) {
        let chosen = if threadIdx.x < 16 { a } else { b };
        chosen[threadIdx.x % 16] = 1.0;
    }
    let totals = profile(|| launch!(either<<<1, 32>>>(&mut [0.0; 16], &mut [0.0; 16]))).totals();
    assert_eq!(
        (totals.global_store_requests, totals.global_store_sectors),
        (1, 4)
    );
}

#[test]
fn a_value_moves_in_pieces_as_wide_as_its_alignment() {
    #[kernel]
    fn copy<T: DeviceCopy>(from: &[T], to: &mut [T]) {
        to[threadIdx.x] = from[threadIdx.x];
    }
    fn loads<T: DeviceCopy>(value: T) -> (u64, u64) {
        let totals =
            profile(|| launch!(copy::<T><<<1, 32>>>(&[value; 32], &mut [value; 32]))).totals();
        (totals.global_load_requests, totals.global_load_sectors)
    }
    assert_eq!(loads(make_float4(0.0, 0.0, 0.0, 0.0)), (1, 16));
    assert_eq!(loads(make_float3(0.0, 0.0, 0.0)), (3, 3 * 12));
    assert_eq!(loads([0.0f32; 4]), (4, 4 * 16));
    assert_eq!(loads([0u8; 0]), (0, 0));
}

#[test]
fn a_slice_method_makes_a_request_for_each_element() {
    #[kernel]
    fn rows(out: &mut [u32]) {
        let row = &mut out[threadIdx.x * 8..][..threadIdx.x % 8 + 1];
        row.fill(1);
    }
    let totals = profile(|| launch!(rows<<<1, 32>>>(&mut [0; 256]))).totals();
    assert_eq!(
        (totals.global_store_requests, totals.global_store_sectors),
        (8, 4 * 36)
    );
}

#[test]
fn sixteen_banks_serve_half_a_warp_at_a_time() {
    #[kernel]
    fn strided(stride: usize) {
        #[shared]
        let mut words: [u32; 512];
        words[threadIdx.x * stride] = 0;
    }
    let wavefronts = |stride| {
        let profile = profile_on(
            unchecked(Card::GTX_280),
            || launch!(strided<<<1, 32>>>(stride)),
        );
        assert!(
            profile
                .to_string()
                .contains("has 1.3, so they are only a guide")
        );
        profile.totals().shared_store_wavefronts
    };
    assert_eq!([1, 2, 3, 16].map(wavefronts), [2, 4, 2, 32]);
}

#[test]
fn one_access_in_the_source_may_reach_any_memory() {
    #[device]
    fn first(values: &[u32]) -> u32 {
        values[0]
    }
    #[kernel]
    fn mixed(data: &mut [u32]) {
        #[shared]
        let mut cells: [u32; 1];
        let (global, shared) = (&data[..1], &cells[..1]);
        first(if threadIdx.x < 8 { global } else { shared });
        first(&[1, 2]);
    }
    let totals = profile(|| launch!(mixed<<<1, 32>>>(&mut [0]))).totals();
    assert_eq!(
        (totals.global_load_requests, totals.shared_load_requests),
        (1, 1)
    );
}

#[test]
fn an_iterator_over_a_read_only_parameter_counts_as_indexing_does() {
    #[kernel]
    fn sums(data: &[u32], out: &mut [u32]) {
        let row = &data[threadIdx.x * 8..][..3];
        let mut sum = data[threadIdx.x..].iter().step_by(32).take(2).sum::<u32>();
        for value in row {
            sum += value;
        }
        out[threadIdx.x] = sum + data.get(threadIdx.x + 248).unwrap_or(&0);
    }
    let profile = profile(|| launch!(sums<<<1, 32>>>(&[1; 256], &mut [0; 32])));
    let totals = profile.totals();
    assert!(profile.is_exact(), "{profile}");
    assert_eq!(
        (totals.global_load_requests, totals.global_load_sectors),
        (2 + 3 + 1, 2 * 4 + 3 * 32 + 1)
    );
}

#[test]
fn loads_that_cannot_be_seen_are_owned_up_to() {
    fn total(values: &[u32]) -> u32 {
        values.iter().sum()
    }
    const FIRST_LINE: u32 = line!();
    #[kernel]
    fn sums(data: &[u32], out: &mut [u32]) {
        let mut sum = data[0] + data.len() as u32;
        sum += u32::from(data.contains(&2));
        sum += total(&data[1..]);
        out[threadIdx.x] = sum;
    }
    let profile = profile(|| launch!(sums<<<1, 32>>>(&[1; 32], &mut [0; 32])));
    let places = format!(
        "at {0}:{1}, {0}:{2}",
        file!(),
        FIRST_LINE + 4,
        FIRST_LINE + 5
    );
    assert!(
        !profile.is_exact() && profile.notes()[0].ends_with(&places),
        "{profile}"
    );
    assert_eq!(profile.totals().global_load_requests, 1);
}
