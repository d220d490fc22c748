//! Integers that count up from lane to lane, as `threadIdx.x` does.

use std::marker::PhantomData;

use fearless_simd::prelude::*;

use super::WIDTH;
use super::gang::Gang;
use super::mask::Mask;
use super::op::{self, Op};
use super::slot::{Facts, Proof, Proven, Slot};
use super::store::Keep;
use super::value::{Lanes, truncated, widened};
use super::vectors::{U64, Vector, counting};
use crate::diagnostic::Spot;

/// The integers `first + lane`, wrapping.
pub struct Ramp<T, P> {
    /// Extended from `T` as its sign demands.
    first: u64,
    of: PhantomData<fn() -> (T, P)>,
}

impl<T, P> Clone for Ramp<T, P> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, P> Copy for Ramp<T, P> {}

impl<T, P> Keep for Ramp<T, P> {
    type Kept = u64;

    fn blank() -> u64 {
        0
    }

    #[inline(always)]
    fn keep(&self) -> u64 {
        self.first
    }

    #[inline(always)]
    fn restore(&first: &u64) -> Self {
        let of = PhantomData;
        Self { first, of }
    }
}

impl<T, P: Proof<T>> Ramp<T, P> {
    /// Added to an extended value, it gives one that orders as unsigned and starts from 0.
    const BIAS: u64 = if Facts::<T, P>::SIGNED {
        1 << (size_of::<T>() * 8 - 1)
    } else {
        0
    };
    /// The largest such value.
    const TOP: u64 = if Facts::<T, P>::INTEGER {
        u64::MAX >> (64 - size_of::<T>() * 8)
    } else {
        0
    };

    #[inline(always)]
    fn from_bits(bits: u64) -> Self {
        Self {
            first: widened::<T, P>(truncated::<T, P>(bits)),
            of: PhantomData,
        }
    }

    #[inline(always)]
    pub(super) fn starting_at(first: T) -> Self {
        Self::from_bits(widened::<T, P>(first))
    }

    /// One lane's value.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> T {
        truncated::<T, P>(self.first.wrapping_add(lane as u64))
    }

    /// Takes over another ramp's lanes.
    #[inline(always)]
    pub fn replace<Q>(&mut self, other: &Ramp<T, Q>) {
        self.first = other.first;
    }

    /// `self as U`, where `U` is no wider.
    #[inline(always)]
    pub fn narrow<U, Q: Proof<U>, const NEED: u8>(self, _: Slot<U, Q, NEED>) -> Ramp<U, Q> {
        Ramp::from_bits(self.first)
    }

    /// The counter of a `for` loop on its next turn.
    #[inline(always)]
    #[must_use]
    pub fn advanced(self, step: usize) -> Self {
        Self::from_bits(self.first.wrapping_add(step as u64))
    }

    #[inline(always)]
    fn wraps(self) -> bool {
        self.first.wrapping_add(Self::BIAS) > Self::TOP - (WIDTH as u64 - 1)
    }

    /// The lanes that compare so with `other`, which is extended as `first` is.
    #[inline(always)]
    fn compare<O: Op>(self, other: u64) -> u16 {
        let first = self.first.wrapping_add(Self::BIAS);
        let other = other.wrapping_add(Self::BIAS);
        // The two usual cases cost a comparison each.
        let below = if first < other.saturating_sub(WIDTH as u64 - 1) {
            u16::MAX
        } else if first >= other && !self.wraps() {
            0
        } else {
            std::hint::cold_path();
            let wrapped = u32::from(before(other)) << (Self::TOP - first).min(WIDTH as u64) << 1;
            before(other.saturating_sub(first)) | wrapped as u16
        };
        let distance = other.wrapping_sub(first) & Self::TOP;
        let equal = if distance < WIDTH as u64 {
            1 << distance
        } else {
            0
        };
        match O::CODE {
            op::LT => below,
            op::LE => below | equal,
            op::EQ => equal,
            op::NE => !equal,
            op::GT => !(below | equal),
            _ => !below,
        }
    }

    /// The first value, if every lane is an index below `len`.
    #[inline(always)]
    pub(super) fn start_within(self, len: usize) -> Option<usize> {
        let starts = (len as u64)
            .min(Self::TOP - Self::BIAS)
            .saturating_sub(WIDTH as u64 - 1);
        (self.first < starts).then_some(self.first as usize)
    }
}

impl<T, P: Proof<T>, const NEED: u8> Slot<T, P, NEED> {
    /// For a variable that is assigned later.
    #[inline(always)]
    pub fn ramp_later(self) -> Ramp<T, P> {
        Ramp::from_bits(0)
    }

    /// What the counter of a `for` loop must be below to have another turn.
    #[inline(always)]
    pub fn last_turn(self, end: T, step: usize, inclusive: bool) -> T {
        assert!(step != 0, "assertion failed: step != 0");
        let (bias, short) = (Ramp::<T, P>::BIAS, step as u64 - u64::from(inclusive));
        truncated::<T, P>(
            widened::<T, P>(end)
                .wrapping_add(bias)
                .saturating_sub(short)
                .wrapping_sub(bias),
        )
    }

    /// That counter on its next turn.
    #[inline(always)]
    pub fn advanced(self, counter: T, step: usize) -> T {
        truncated::<T, P>(widened::<T, P>(counter).wrapping_add(step as u64))
    }

    /// The step of that loop as the counter's type.
    #[inline(always)]
    pub fn step(self, step: usize) -> T {
        truncated::<T, P>(step as u64)
    }
}

impl<S: Simd> Gang<'_, S> {
    /// `threadIdx.x`.
    #[inline(always)]
    pub fn thread_x(&self) -> Ramp<usize, Proven> {
        Ramp::from_bits(self.row.x.into())
    }

    /// The ramp as lanes.
    #[inline(always)]
    pub fn spread<T, P: Proof<T>>(&self, ramp: Ramp<T, P>) -> Lanes<T, P> {
        let simd = self.simd;
        match const { size_of::<T>() } {
            4 => (counting(simd) + ramp.first as u32).lanes(),
            8 => {
                let (low, high): U64<S> = counting(simd).widen();
                (low + ramp.first, high + ramp.first).lanes()
            }
            _ => {
                let mut lanes = Lanes::zeroed();
                (0..WIDTH).for_each(|lane| lanes.set_lane(lane, ramp.lane(lane)));
                lanes
            }
        }
    }

    /// `ramp + offset` or `ramp - offset`; `written` is the operation as the user wrote it.
    #[inline(always)]
    pub fn shift<O: Op, T, P: Proof<T>, U, Q: Proof<U>, R, Z: Proof<R>, const NEED: u8>(
        &self,
        (_, spot): (O, &'static Spot),
        _: Slot<R, Z, NEED>,
        ramp: Ramp<T, P>,
        offset: &super::value::Uniform<U, Q>,
        written: impl Fn(T, U) -> R,
    ) -> Ramp<R, Z> {
        if O::CHECKED {
            self.recheck(spot, |lane| written(ramp.lane(lane), offset.get()));
        }
        let offset = widened::<U, Q>(offset.get());
        Ramp::from_bits(if matches!(O::CODE, op::ADD | op::WRAPPING_ADD) {
            ramp.first.wrapping_add(offset)
        } else {
            ramp.first.wrapping_sub(offset)
        })
    }

    /// Compares a ramp with a value that all lanes share, in scalar registers.
    #[inline(always)]
    pub fn compare_ramp<O: Op, T, P: Proof<T>, U, Q: Proof<U>>(
        &self,
        _: O,
        ramp: Ramp<T, P>,
        other: &super::value::Uniform<U, Q>,
        _written: impl Fn(T, U) -> bool,
    ) -> Mask<S> {
        Mask::from_bits(self.simd, ramp.compare::<O>(widened::<U, Q>(other.get())))
    }
}

/// The lanes before this one.
#[inline(always)]
fn before(lane: u64) -> u16 {
    let lane = if lane < WIDTH as u64 {
        lane
    } else {
        WIDTH as u64
    };
    !(u32::MAX << lane) as u16
}
