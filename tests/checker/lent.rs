//! A read-only parameter that is read by an iterator, a method or a plain function.

use std::ops::Range;

use kernel_runtime::FindingKind::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, FindingKind, Report};

use crate::checked::finds;

#[derive(Clone, Copy, Debug)]
enum By {
    Loop,
    Chain,
    Zip,
    Get,
    Device,
    Method,
    Function,
    Closure,
    NamedIterator,
}

const SEEN: [By; 5] = [By::Loop, By::Chain, By::Zip, By::Get, By::Device];
const UNSEEN: [By; 4] = [By::Method, By::Function, By::Closure, By::NamedIterator];

fn plain_sum(values: &[u32], count: usize) -> u32 {
    values[..count].iter().sum()
}

#[device]
fn device_sum(values: &[u32], count: usize) -> u32 {
    values.iter().take(count).sum()
}

/// Reads the first `count` elements.
#[kernel]
fn read(x: &[u32], by: By, count: usize) {
    let mut sum = 0;
    match by {
        By::Loop => {
            for value in &x[..count] {
                sum += value;
            }
        }
        By::Chain => sum = x.iter().take(count).map(|&value| value + 1).sum(),
        By::Zip => sum = (0..count).zip(x).map(|(_, value)| value).sum(),
        By::Get => sum = (0..count).filter_map(|i| x.get(i)).sum(),
        By::Device => sum = device_sum(x, count),
        By::Method => sum = x.chunks(1).take(count).map(|chunk| chunk[0]).sum(),
        By::Function => sum = plain_sum(x, count),
        By::Closure => sum = (0..1).map(|_| plain_sum(x, count)).sum(),
        By::NamedIterator => {
            let values: std::slice::Iter<'_, u32> = x.iter();
            sum = values.take(count).sum();
        }
    }
    std::hint::black_box(sum);
}

#[kernel]
fn write(x: &mut [u32]) {
    x[threadIdx.x] = 1;
}

fn fill(x: &mut DeviceBuffer<u32>, part: Range<usize>, stream: &Stream) -> Result<Report, Error> {
    launch!(write<<<1, part.len(), 0, stream>>>(x.slice_mut(part)))
}

/// Reads `count` of eight elements, of which the `spoiled` are unwritten, or written unordered.
#[track_caller]
fn judge(by: By, count: usize, spoiled: Range<usize>, is_found: bool) {
    let expect = |kind: FindingKind| Vec::from_iter(is_found.then_some(kind));
    Gpu::new(Card::H100).run(|| {
        finds(&expect(UninitializedRead), || {
            let mut x = DeviceBuffer::uninit(8)?;
            if spoiled.start > 0 {
                launch!(write<<<1, spoiled.start>>>(&mut x))?;
            }
            launch!(read<<<1, 2>>>(&x, by, count))
        });
        finds(&expect(StreamRace), || {
            let mut x = DeviceBuffer::zeroed(8)?;
            fill(&mut x, spoiled.clone(), &Stream::new()?)?;
            launch!(read<<<1, 2>>>(&x, by, count))
        });
        finds(&expect(StreamRace), || {
            let (mut x, stream) = (DeviceBuffer::zeroed(8)?, Stream::new()?);
            launch!(read<<<1, 2, 0, &stream>>>(&x, by, count))?;
            fill(&mut x, spoiled.clone(), &Stream::new()?)
        });
    });
}

#[test]
fn iterators_and_get_are_judged_by_the_elements_that_they_reach() {
    for by in SEEN {
        judge(by, 5, 4..8, true);
        judge(by, 4, 4..8, false);
        judge(by, 0, 0..8, false);
    }
}

#[test]
fn other_code_is_judged_by_all_that_it_is_lent() {
    for by in UNSEEN {
        judge(by, 4, 0..8, true);
        judge(by, 4, 4..8, false);
    }
}
