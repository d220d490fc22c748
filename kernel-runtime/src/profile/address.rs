//! Addresses as a device has them: counted from the start of a buffer or a shared array.

use super::instruction::Space;
use crate::card::WARP_SIZE;
use crate::engine::Resident;
use crate::engine::journal::HostAddresses;
use crate::engine::observer::Memory;
use crate::engine::warp::lanes;

/// An address has the number of its buffer or array above this bit, so each starts aligned.
const OFFSET_BITS: u32 = 48;

/// An address for each lane. That of a lane which takes no part means nothing.
pub(super) type Addresses = [u64; WARP_SIZE];

/// Visits the lanes in order. A full warp is the rule, and needs no search for them.
#[inline(always)]
pub(super) fn for_each_lane(active: u32, visit: impl FnMut(usize)) {
    if active == u32::MAX {
        (0..WARP_SIZE).for_each(visit);
    } else {
        lanes(active).for_each(visit);
    }
}

pub(super) fn buffer_of(address: u64) -> usize {
    (address >> OFFSET_BITS) as usize
}

pub(super) fn offset_of(address: u64) -> u64 {
    address & ((1 << OFFSET_BITS) - 1)
}

/// Where these bytes of the host start, if they all lie in one buffer or shared array.
pub(super) fn on_device(
    block: &Resident<'_>,
    address: usize,
    bytes: usize,
) -> Option<(Space, u64)> {
    let (space, number, offset) = match block.locate(address, bytes)? {
        (Memory::Global(number), offset) => (
            Space::Global,
            number,
            block.plan.buffers[number].region.buffer_offset + offset,
        ),
        (Memory::Shared(number), offset) => (Space::Shared, number, offset),
    };
    Some((space, (number as u64) << OFFSET_BITS | offset as u64))
}

/// Calls `visit` with the lanes that reach global memory, and with those that reach shared memory,
/// where there are any. Local memory is left out.
pub(super) fn for_each_space(
    block: &Resident<'_>,
    host: &HostAddresses,
    active: u32,
    bytes: usize,
    mut visit: impl FnMut(Space, u32, &mut Addresses),
) {
    let (mut lowest, mut highest, mut device) = (usize::MAX, 0, [0; WARP_SIZE]);
    for_each_lane(active, |lane| {
        (lowest, highest) = (lowest.min(host[lane]), highest.max(host[lane]))
    });
    if let Some((space, start)) = on_device(block, lowest, highest - lowest + bytes) {
        for lane in 0..WARP_SIZE {
            device[lane] = start.wrapping_add(host[lane].wrapping_sub(lowest) as u64);
        }
        return visit(space, active, &mut device);
    }
    for space in [Space::Global, Space::Shared] {
        let mut in_space = 0;
        for lane in lanes(active) {
            if let Some((_, address)) =
                on_device(block, host[lane], bytes).filter(|found| found.0 == space)
            {
                device[lane] = address;
                in_space |= 1 << lane;
            }
        }
        if in_space != 0 {
            visit(space, in_space, &mut device);
        }
    }
}
