//! `DeviceBuffer`, `Stream` and `Event`.

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, FindingKind};

#[kernel]
fn add(from: &[u32], to: &mut [u32]) {
    let i = blockIdx.x * blockDim.x + threadIdx.x;
    if i < from.len() && i < to.len() {
        to[i] += from[i];
    }
}

#[kernel]
fn weigh(weight: &u32, values: &[u32; 4], total: &mut u32, each: &mut [u32; 4]) {
    each[threadIdx.x] = *weight * values[threadIdx.x];
    atomicAdd(total, each[threadIdx.x]);
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(result: Result<T, Error>, kind: FindingKind, words: &[&str]) {
    let error = result.unwrap_err();
    assert_eq!(error.kind(), kind, "{error}");
    for word in words {
        assert!(error.to_string().contains(word), "no {word:?} in\n{error}");
    }
}

#[test]
fn data_goes_to_the_device_and_back() -> Result<(), Error> {
    let mut first = DeviceBuffer::from_slice(&[1.5, 2.5, 3.5])?;
    let mut second = DeviceBuffer::<f64>::zeroed(3)?;
    assert_eq!((second.len(), second.to_vec()?), (3, vec![0.0; 3]));
    second.copy_from(&first)?;
    first.fill(7.0)?;
    assert_eq!(first.to_vec()?, [7.0; 3]);
    let mut host = [0.0; 3];
    second.copy_to_slice(&mut host)?;
    assert_eq!(host, [1.5, 2.5, 3.5]);
    first.copy_from_slice(&host)?;
    assert_eq!(first.to_vec()?, host);
    assert_eq!(DeviceBuffer::<bool>::uninit(5)?.to_vec()?.len(), 5);
    Ok(())
}

#[test]
fn a_copy_between_unequal_lengths_fails_and_changes_nothing() -> Result<(), Error> {
    let mut buffer = DeviceBuffer::from_slice(&[1, 2, 3])?;
    let kind = FindingKind::OutOfBounds;
    assert_fails(
        buffer.copy_from_slice(&[9; 2]),
        kind,
        &["`copy_from_slice`", "2 elements into 3"],
    );
    assert_fails(
        buffer.copy_from(&DeviceBuffer::zeroed(4)?),
        kind,
        &["4 elements into 3"],
    );
    assert_fails(buffer.copy_to_slice(&mut []), kind, &["3 elements into 0"]);
    assert_eq!(buffer.to_vec()?, [1, 2, 3]);
    Ok(())
}

#[test]
fn buffers_and_their_slices_are_launch_arguments() -> Result<(), Error> {
    let from = DeviceBuffer::from_slice(&[1, 2, 3, 4])?;
    let mut to = DeviceBuffer::zeroed(4)?;
    launch!(add<<<1, 4>>>(&from, &mut to))?;
    launch!(add<<<1, 4>>>(from.slice(2..), to.slice_mut(..=1)))?;
    launch!(add<<<1, 4>>>(&from.slice(..1), &mut to.slice_mut(3..4)))?;
    launch!(add<<<1, 4>>>(from.slice(4..), to.slice_mut(..)))?;
    assert_eq!(to.to_vec()?, [4, 6, 3, 5]);

    let mut host = [0; 4];
    launch!(add<<<1, 4>>>(&mut to, &mut host))?;
    launch!(add<<<1, 4>>>(to.slice_mut(3..), &mut host))?;
    assert_eq!(host, [9, 6, 3, 5]);
    Ok(())
}

#[test]
fn references_to_buffers_are_reborrowed() -> Result<(), Error> {
    fn add_four_times(
        from: &DeviceBuffer<u32>,
        mut to: &mut DeviceBuffer<u32>,
    ) -> Result<(), Error> {
        launch!(add<<<1, 2>>>(from, to))?;
        launch!(add<<<1, 2>>>(&from, &mut to))?;
        let (from, mut part) = (from.slice(..), to.slice_mut(..));
        launch!(add<<<1, 2>>>(from, &mut part))?;
        launch!(add<<<1, 2>>>(from, part))?;
        Ok(())
    }
    let mut to = DeviceBuffer::zeroed(2)?;
    add_four_times(&DeviceBuffer::from_slice(&[1, 2])?, &mut to)?;
    assert_eq!(to.to_vec()?, [4, 8]);
    Ok(())
}

#[test]
fn a_buffer_of_the_right_length_fits_a_value_or_an_array() -> Result<(), Error> {
    let values = DeviceBuffer::from_slice(&[1_u32, 2, 3, 4])?;
    let (mut total, mut each) = (
        DeviceBuffer::<u32>::zeroed(1)?,
        DeviceBuffer::<u32>::zeroed(4)?,
    );
    launch!(weigh<<<1, 4>>>(values.slice(2..3), &values, &mut total, &mut each))?;
    assert_eq!(
        (total.to_vec()?, each.to_vec()?),
        (vec![30], vec![3, 6, 9, 12])
    );

    let kind = FindingKind::InvalidConfiguration;
    let result = launch!(weigh<<<1, 4>>>(&values, &values, &mut total, &mut each));
    assert_fails(result, kind, &["`weight`", "length of 4", "exactly 1"]);
    let result = launch!(weigh<<<1, 4>>>(&1, &values, &mut total, each.slice_mut(1..)));
    assert_fails(result, kind, &["`each`", "length of 3", "exactly 4"]);
    assert_eq!(total.to_vec()?, [30]);
    Ok(())
}

#[test]
fn a_bad_range_fails_at_the_launch() -> Result<(), Error> {
    let from = DeviceBuffer::from_slice(&[1, 2, 3, 4])?;
    let mut to = DeviceBuffer::zeroed(4)?;
    let (kind, three) = (FindingKind::OutOfBounds, 3);
    assert_fails(
        launch!(add<<<1, 4>>>(from.slice(2..5), &mut to)),
        kind,
        &["`from`", "2..5", "length 4"],
    );
    assert_fails(
        launch!(add<<<1, 4>>>(&from, to.slice_mut(three..1))),
        kind,
        &["`to`", "3..1"],
    );
    assert_fails(
        launch!(add<<<1, 4>>>(&from, to.slice_mut(5..))),
        kind,
        &["starts at 5"],
    );
    assert_fails(
        launch!(add<<<1, 4>>>(from.slice(..=usize::MAX), &mut to)),
        kind,
        &["length 4"],
    );
    assert_eq!(to.to_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn buffers_are_aligned_to_256_bytes() -> Result<(), Error> {
    #[kernel]
    fn address(data: &[u8], found: &mut usize) {
        *found = data.as_ptr().addr();
    }
    let buffers: Vec<_> = (1..20)
        .map(DeviceBuffer::<u8>::zeroed)
        .collect::<Result<_, _>>()?;
    for buffer in &buffers {
        let mut found = 1;
        launch!(address<<<1, 1>>>(buffer, &mut found))?;
        assert_eq!(found % 256, 0);
    }
    Ok(())
}

#[test]
fn a_slice_keeps_its_alignment_within_the_buffer() -> Result<(), Error> {
    #[kernel]
    fn copy_four(from: &[f32], to: &mut [f32]) {
        to.cast::<float4>()[0] = from.cast::<float4>()[0];
    }
    let from = DeviceBuffer::from_slice(&[1.0; 8])?;
    let mut to = DeviceBuffer::zeroed(8)?;
    launch!(copy_four<<<1, 1>>>(from.slice(4..), to.slice_mut(4..)))?;
    let kind = FindingKind::Misaligned;
    assert_fails(
        launch!(copy_four<<<1, 1>>>(from.slice(1..5), &mut to)),
        kind,
        &[],
    );
    assert_fails(
        launch!(copy_four<<<1, 1>>>(&from, to.slice_mut(1..5))),
        kind,
        &[],
    );
    assert_eq!(to.to_vec()?, [0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]);
    Ok(())
}

#[test]
fn empty_buffers_and_empty_elements_work() -> Result<(), Error> {
    let mut empty = DeviceBuffer::from_slice(&[])?;
    launch!(add<<<1, 4>>>(&[1, 2], &mut empty))?;
    empty.fill(1)?;
    assert!(empty.is_empty() && empty.to_vec()?.is_empty());
    let nothings = DeviceBuffer::<[u64; 0]>::zeroed(usize::MAX)?;
    assert_eq!(nothings.to_vec()?.len(), usize::MAX);
    Ok(())
}

#[test]
fn live_buffers_share_the_cards_memory() -> Result<(), Error> {
    const MIB: usize = 1 << 20;
    let gpu = Gpu::new(Card::GEFORCE_8600_GT);
    let allocate = |bytes| {
        gpu.clone()
            .checked(true)
            .run(|| DeviceBuffer::<u8>::uninit(bytes))
    };
    let most = allocate(200 * MIB)?;
    let words = ["58720257 bytes", "GeForce 8600 GT", "58720256 of 268435456"];
    assert_fails(allocate(56 * MIB + 1), FindingKind::OutOfResources, &words);
    allocate(56 * MIB)?;
    drop(most);
    allocate(256 * MIB)?;
    Ok(())
}

#[test]
fn an_allocation_that_cant_be_had_is_an_error() {
    let kind = FindingKind::OutOfResources;
    assert_fails(
        DeviceBuffer::<[f64; 4]>::zeroed(usize::MAX),
        kind,
        &["H100"],
    );
    let mut card = Card::H100;
    card.memory_bytes = u64::MAX;
    Gpu::new(card).run(|| {
        for len in [isize::MAX as usize - 4096, usize::MAX / 2, usize::MAX] {
            assert_fails(
                DeviceBuffer::<u8>::zeroed(len),
                kind,
                &["the host has no room"],
            );
        }
    });
}

#[test]
#[cfg(target_os = "linux")]
fn a_large_buffer_costs_nothing_until_it_is_touched() -> Result<(), Error> {
    let mut buffer = DeviceBuffer::zeroed(1 << 28)?;
    launch!(add<<<1, 2>>>(&[1, 2], buffer.slice_mut(1 << 27..)))?;
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let resident = status
        .split("VmRSS:")
        .nth(1)
        .unwrap()
        .split_whitespace()
        .next();
    let resident_kib: usize = resident.unwrap().parse().unwrap();
    assert!(resident_kib < 256 * 1024, "{resident_kib} KiB are resident");
    Ok(())
}

#[test]
fn events_order_streams_and_time_launches() -> Result<(), Error> {
    let (producer, consumer) = (Stream::new()?, Stream::new()?);
    let (mut middle, mut last) = (DeviceBuffer::zeroed(2)?, DeviceBuffer::zeroed(2)?);
    let start = producer.record()?;
    let report = launch!(add<<<1000, 32, 0, &producer>>>(&[5, 6], &mut middle))?;
    let done = producer.record()?;
    consumer.wait(&done)?;
    launch!(add<<<1, 2, 0, &consumer>>>(&middle, &mut last))?;
    consumer.synchronize()?;
    Gpu::current().synchronize()?;

    assert_eq!(last.to_vec()?, [5, 6]);
    assert!(done.elapsed_since(&start)? >= report.elapsed());
    assert_fails(
        start.elapsed_since(&done),
        FindingKind::InvalidConfiguration,
        &["swap"],
    );
    Ok(())
}
