//! The `__shfl_*_sync` functions.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::WIDTH;
use super::block::Block;
use super::context::Context;
use super::masks::Masks;
use super::moves::Moves;
use super::seats::Warp;
use super::slot::{Facts, Proof};
use super::value::Lanes;
use super::vectors::{U32, Vector};
use super::warp::Operand;
use crate::diagnostic::Spot;
use crate::engine::warp::{BadMask, Shuffle, WARP, lanes, poison};
use crate::memory::DeviceCopy;

/// For each lane of a warp's two gangs, the lane that it reads.
type Sources = [[u32; WIDTH]; 2];

#[inline(always)]
fn sources(shuffle: Shuffle, arguments: [[u32; WIDTH]; 2], width: u32) -> Sources {
    // Inlined for each kind, the loop has no branch and so vectorizes.
    #[inline(always)]
    fn of(shuffle: Shuffle, mut arguments: [[u32; WIDTH]; 2], width: u32) -> Sources {
        for (lane, argument) in (0..).zip(arguments.as_flattened_mut()) {
            *argument = shuffle.source(lane, *argument, width);
        }
        arguments
    }
    match shuffle {
        Shuffle::Indexed => of(Shuffle::Indexed, arguments, width),
        Shuffle::Up => of(Shuffle::Up, arguments, width),
        Shuffle::Down => of(Shuffle::Down, arguments, width),
        Shuffle::Xor => of(Shuffle::Xor, arguments, width),
    }
}

impl<T, P: Proof<T>> Lanes<T, P> {
    /// For each lane, the value of the lane that the low four bits of its source name. The granule
    /// must have four bytes.
    #[inline(always)]
    pub(super) fn permuted<S: Moves>(&self, simd: S, sources: U32<S>) -> Self {
        let mut permuted = Self::zeroed();
        for plane in 0..Self::PLANES {
            permuted.set_plane(plane, simd.permute(self.plane(plane), sources.into()));
        }
        permuted
    }
}

/// Shuffles a warp that is two full gangs, in registers. The granule must have four bytes.
#[inline(always)]
fn shuffle_pair<S: Moves, T, P: Proof<T>>(
    simd: S,
    sources: &Sources,
    values: &[Lanes<T, P>],
    results: &mut [Lanes<T, P>],
) {
    for half in 0..2 {
        let sources = u32x16::simd_from(simd, sources[half]);
        let (low, high) = (
            values[0].permuted(simd, sources),
            values[1].permuted(simd, sources),
        );
        let from_low = (sources & WIDTH as u32).simd_eq(0);
        for plane in 0..Lanes::<T, P>::PLANES {
            let (low, high) = (
                U32::from_plane(simd, &low, plane),
                U32::from_plane(simd, &high, plane),
            );
            from_low
                .select(low, high)
                .into_plane(&mut results[half], plane);
        }
    }
}

/// One call, for the whole block.
struct Exchange<'a, T, P> {
    block: &'a Block<'a>,
    shuffle: Shuffle,
    active: Masks<'a>,
    masks: Operand<'a>,
    argument: Operand<'a>,
    width: Operand<'a>,
    values: &'a [Lanes<T, P>],
    results: &'a mut [Lanes<T, P>],
    spot: &'static Spot,
}

impl<T: DeviceCopy, P: Proof<T>> Exchange<'_, T, P> {
    #[inline(always)]
    fn run<S: Moves>(&mut self, simd: S) {
        let block = self.block;
        let (Operand::Same(width), true) = (
            self.width,
            const { Facts::<T, P>::PLAIN && Facts::<T, P>::GRANULE == 4 },
        ) else {
            return block
                .warps()
                .iter()
                .for_each(|warp| self.lane_by_lane(warp));
        };
        let is_valid =
            Shuffle::is_width(width) && block.whole_warps_meet(self.masks, Shuffle::SINCE);
        let mut routes = [[0; WIDTH]; 2];
        if let (Operand::Same(argument), true) = (self.argument, is_valid) {
            routes = sources(self.shuffle, [[argument; WIDTH]; 2], width);
        }
        for warp in block.warps() {
            match (warp.pair, warp.present(self.active)) {
                (_, 0) => {}
                (Some(first), u32::MAX) if is_valid => {
                    if let Operand::Each(own) = self.argument {
                        routes = sources(
                            self.shuffle,
                            [own[first].rows(), own[first + 1].rows()],
                            width,
                        );
                    }
                    shuffle_pair(
                        simd,
                        &routes,
                        &self.values[first..],
                        &mut self.results[first..],
                    );
                }
                _ => self.lane_by_lane(warp),
            }
        }
    }

    #[inline(never)]
    fn lane_by_lane(&mut self, warp: &Warp) {
        let (block, active, masks, spot) = (self.block, self.active, self.masks, self.spot);
        block.meet(warp, active, masks, Shuffle::SINCE, spot, &mut |present| {
            for lane in lanes(present) {
                let seat = warp.seats[lane];
                let width = self.width.of(seat);
                if !Shuffle::is_width(width) {
                    let caller = block.arrival(spot, warp.first_thread + lane);
                    let resident = &block.resident;
                    resident.invalid_mask(caller, masks.of(seat), BadMask::Width(width));
                }
                let source = self
                    .shuffle
                    .source(lane as u32, self.argument.of(seat), width)
                    as usize
                    % WARP;
                let value = if present >> source & 1 != 0 {
                    warp.seats[source].get(self.values)
                } else {
                    poison()
                };
                seat.set(self.results, value);
            }
        });
    }
}

impl<S: Moves> Context<'_, S> {
    /// The operands are the mask, the lane or distance, and the width.
    #[inline(never)]
    pub fn shuffle<T: DeviceCopy, P: Proof<T>>(
        self,
        shuffle: Shuffle,
        active: Masks<'_>,
        [masks, argument, width]: [Operand<'_>; 3],
        values: &[Lanes<T, P>],
        results: &mut [Lanes<T, P>],
        spot: &'static Spot,
    ) {
        let (simd, block) = (self.simd, self.block);
        let mut exchange = Exchange {
            block,
            shuffle,
            active,
            masks,
            argument,
            width,
            values,
            results,
            spot,
        };
        simd.vectorize(
            #[inline(always)]
            || exchange.run(simd),
        );
    }
}
