//! Where the lanes of each warp sit among a block's gangs.

use super::WIDTH;
use super::block::Block;
use super::masks::Masks;
use super::slot::Proof;
use super::value::Lanes;
use crate::engine::warp::{WARP, lanes};

/// A thread's gang and its lane there.
#[derive(Clone, Copy, Debug, Default)]
pub struct Seat {
    pub(super) gang: usize,
    /// The lane.
    pub lane: usize,
}

impl Seat {
    /// The thread's value.
    #[inline(always)]
    pub fn get<T, P: Proof<T>>(self, gangs: &[Lanes<T, P>]) -> T {
        gangs[self.gang].lane(self.lane)
    }

    #[inline(always)]
    pub(super) fn set<T, P: Proof<T>>(self, gangs: &mut [Lanes<T, P>], value: T) {
        gangs[self.gang].set_lane(self.lane, value);
    }
}

pub(super) struct Warp {
    pub(super) first_thread: usize,
    pub(super) seats: [Seat; WARP],
    /// The last warp may be partial.
    pub(super) existing: u32,
    /// Its first gang, if it is exactly that and the next.
    pub(super) pair: Option<usize>,
}

impl Warp {
    fn new(number: usize, seats: &[Seat]) -> Self {
        let first = seats[0].gang;
        let in_pair = |(lane, seat): (usize, &Seat)| {
            (seat.gang, seat.lane) == (first + lane / WIDTH, lane % WIDTH)
        };
        let is_pair = seats.len() == WARP && seats.iter().enumerate().all(in_pair);
        Self {
            first_thread: number * WARP,
            seats: std::array::from_fn(|lane| seats.get(lane).copied().unwrap_or_default()),
            existing: u32::MAX >> (WARP - seats.len()),
            pair: is_pair.then_some(first),
        }
    }

    /// Visits these lanes and their seats. A whole pair of gangs gets loops that vectorize.
    #[inline(always)]
    pub(super) fn visit(&self, present: u32, mut visit: impl FnMut(usize, Seat)) {
        let (Some(first), u32::MAX) = (self.pair, present) else {
            return lanes(present).for_each(|lane| visit(lane, self.seats[lane]));
        };
        for half in 0..2 {
            let gang = first + half;
            (0..WIDTH).for_each(|lane| visit(half * WIDTH + lane, Seat { gang, lane }));
        }
    }

    /// Its lanes that are active.
    #[inline]
    pub(super) fn present(&self, active: Masks<'_>) -> u32 {
        if let Some(first) = self.pair {
            return u32::from(active.of(first)) | u32::from(active.of(first + 1)) << WIDTH;
        }
        let seats = self.seats.iter().enumerate();
        let bits =
            seats.map(|(lane, seat)| u32::from(active.of(seat.gang) >> seat.lane & 1) << lane);
        bits.sum::<u32>() & self.existing
    }
}

impl Block<'_> {
    pub(super) fn warps(&self) -> &[Warp] {
        self.warps.get_or_init(|| {
            let gangs = self.everyone().each().enumerate();
            let seats: Vec<_> = gangs
                .flat_map(|(gang, bits)| {
                    (0..bits.count_ones() as usize).map(move |lane| Seat { gang, lane })
                })
                .collect();
            let warps = seats.chunks(WARP).enumerate();
            warps
                .map(|(number, seats)| Warp::new(number, seats))
                .collect()
        })
    }
}
