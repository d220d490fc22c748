//! The `__shfl_*_sync` functions.

use fearless_simd::prelude::*;
use fearless_simd::u32x16;

use super::WIDTH;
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

/// One shuffle's operands, but for its values.
#[derive(Clone, Copy)]
struct Route<'a> {
    shuffle: Shuffle,
    argument: Operand<'a>,
    width: Operand<'a>,
}

impl Route<'_> {
    /// The lane that each lane of a whole warp reads, unless the width is bad or differs.
    #[inline(always)]
    fn sources(self, first_gang: usize) -> Option<[[u32; WIDTH]; 2]> {
        let Operand::Same(width) = self.width else {
            return None;
        };
        let mut sources = [[0; WIDTH]; 2];
        for (half, sources) in sources.iter_mut().enumerate() {
            let arguments = match self.argument {
                Operand::Same(argument) => [argument; WIDTH],
                Operand::Each(arguments) => arguments[first_gang + half].rows(),
            };
            if !Shuffle::is_width(width) {
                return None;
            }
            for lane in 0..WIDTH {
                let own = (half * WIDTH + lane) as u32;
                sources[lane] = self.shuffle.source(own, arguments[lane], width);
            }
        }
        Some(sources)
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

/// Shuffles a warp that is two full gangs in registers, if its values are made of words.
#[inline(always)]
fn shuffle_pair<S: Moves, T, P: Proof<T>>(
    simd: S,
    route: Route<'_>,
    first: usize,
    values: &[Lanes<T, P>],
    results: &mut [Lanes<T, P>],
) -> bool {
    if const { !Facts::<T, P>::PLAIN || Facts::<T, P>::GRANULE != 4 } {
        return false;
    }
    let Some(sources) = route.sources(first) else {
        return false;
    };
    for (half, sources) in sources.into_iter().enumerate() {
        let sources = u32x16::simd_from(simd, sources);
        let low = values[first].permuted(simd, sources);
        let high = values[first + 1].permuted(simd, sources);
        let from_low = (sources & WIDTH as u32).simd_eq(0);
        for plane in 0..Lanes::<T, P>::PLANES {
            let (low, high) = (
                U32::from_plane(simd, &low, plane),
                U32::from_plane(simd, &high, plane),
            );
            let words = from_low.select(low, high);
            words.into_plane(&mut results[first + half], plane);
        }
    }
    true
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
        let route = Route {
            shuffle,
            argument,
            width,
        };
        let mut complete = |warp: &Warp, present: u32| {
            if let (Some(first), u32::MAX) = (warp.pair, present)
                && simd.vectorize(
                    #[inline(always)]
                    || shuffle_pair(simd, route, first, values, results),
                )
            {
                return;
            }
            for lane in lanes(present) {
                let seat = warp.seats[lane];
                let width = width.of(seat);
                if !Shuffle::is_width(width) {
                    let caller = block.arrival(spot, warp.first_thread + lane);
                    let resident = &block.resident;
                    resident.invalid_mask(caller, masks.of(seat), BadMask::Width(width));
                }
                let source = shuffle.source(lane as u32, argument.of(seat), width) as usize % WARP;
                let value = if present >> source & 1 != 0 {
                    warp.seats[source].get(values)
                } else {
                    poison()
                };
                seat.set(results, value);
            }
        };
        block.meet(active, masks, Shuffle::SINCE, spot, &mut complete);
    }
}
