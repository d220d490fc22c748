//! Values of any type that fits, one for all lanes or one for each.
//!
//! All the reinterpreting of bytes that the engine does is here. It rests on one invariant: a
//! [`Lanes`] exists only for a type whose `FITS` holds, so it is a `bool` or any bytes are a value.

use std::marker::PhantomData;
use std::mem::{MaybeUninit, transmute_copy};
use std::ptr;

use super::WIDTH;
use super::slot::{Facts, Proof, Proven, Slot};
use super::store::Keep;
use crate::memory::DeviceCopy;

/// One value that all lanes share. It exists only for a `DeviceCopy` type.
pub struct Uniform<T, P>(T, PhantomData<P>);

impl<T, P> Uniform<T, P> {
    /// The value.
    #[inline(always)]
    pub fn get(&self) -> T {
        // SAFETY: `T` is `Copy`.
        unsafe { ptr::read(&self.0) }
    }

    /// Replaces it.
    #[inline(always)]
    pub fn set(&mut self, value: T) {
        self.0 = value;
    }

    /// The value in place. `Deref` would need its type to be known at every method call.
    #[inline(always)]
    pub fn place(&self) -> &T {
        &self.0
    }

    /// The same, to change a part of it.
    #[inline(always)]
    pub fn place_mut(&mut self) -> &mut T {
        &mut self.0
    }
}

impl<T, P: Proof<T>> Keep for Uniform<T, P> {
    type Kept = Self;

    fn blank() -> Self {
        Self(zeroed::<T, P>(), PhantomData)
    }

    #[inline(always)]
    fn keep(&self) -> Self {
        Self(self.get(), PhantomData)
    }

    #[inline(always)]
    fn restore(kept: &Self) -> Self {
        kept.keep()
    }
}

/// One value for each lane, cut into *planes*: first every lane's first granule, then every lane's
/// second, so that a field or an element is itself a vector. Inactive lanes hold any valid value.
#[repr(C, align(64))]
pub struct Lanes<T, P>(MaybeUninit<[T; WIDTH]>, PhantomData<P>);

impl<T, P: Proof<T>> Keep for Lanes<T, P> {
    type Kept = Self;

    #[inline(always)]
    fn blank() -> Self {
        Self::zeroed()
    }

    #[inline(always)]
    fn keep(&self) -> Self {
        self.copy()
    }

    #[inline(always)]
    fn restore(kept: &Self) -> Self {
        kept.copy()
    }
}

impl<T, P: Proof<T>, const NEED: u8> Slot<T, P, NEED> {
    /// Holds a value that all lanes share.
    #[inline(always)]
    pub fn uniform(self, value: T) -> Uniform<T, P> {
        Facts::<T, P>::insist(Facts::<T, P>::COPIES);
        Uniform(value, PhantomData)
    }

    /// A copy of what is in this place.
    #[inline(always)]
    pub fn copied(self, place: &T) -> T {
        Facts::<T, P>::insist(Facts::<T, P>::COPIES);
        // SAFETY: `T` is `Copy`.
        unsafe { ptr::read(place) }
    }

    /// For a variable that is assigned later.
    #[inline(always)]
    pub fn uniform_later(self) -> Uniform<T, P> {
        self.uniform(zeroed::<T, P>())
    }

    /// The same for one in lanes.
    #[inline(always)]
    pub fn lanes_later(self) -> Lanes<T, P> {
        Lanes::zeroed()
    }

    /// Gives every lane this value.
    #[inline(always)]
    pub fn splat(self, value: T) -> Lanes<T, P> {
        let value = self.uniform(value);
        let mut lanes = Lanes::zeroed();
        for lane in 0..WIDTH {
            lanes.set_lane(lane, value.get());
        }
        lanes
    }

    /// Takes a value of the slot's type, whatever lifetimes rustc has given it.
    #[inline(always)]
    pub(super) fn own<A>(self, value: A) -> T
    where
        P: Proof<A>,
    {
        let id = <P as Proof<T>>::id();
        Facts::<T, P>::insist(id.is_some() && id == <P as Proof<A>>::id());
        // SAFETY: `A` is `T`, and it is `Copy`.
        unsafe { transmute_copy(&value) }
    }
}

#[inline(always)]
pub(super) fn zeroed<T, P: Proof<T>>() -> T {
    Facts::<T, P>::insist(Facts::<T, P>::COPIES);
    // SAFETY: `T` is `DeviceCopy`.
    unsafe { std::mem::zeroed() }
}

/// An integer's value, sign- or zero-extended.
#[inline(always)]
pub(super) fn widened<T, P: Proof<T>>(value: T) -> u64 {
    Facts::<T, P>::insist(Facts::<T, P>::INTEGER);
    // SAFETY: each arm reads an integer of `T`'s size.
    unsafe {
        match (const { size_of::<T>() }, Facts::<T, P>::SIGNED) {
            (1, false) => transmute_copy::<T, u8>(&value).into(),
            (2, false) => transmute_copy::<T, u16>(&value).into(),
            (4, false) => transmute_copy::<T, u32>(&value).into(),
            (1, true) => transmute_copy::<T, i8>(&value) as u64,
            (2, true) => transmute_copy::<T, i16>(&value) as u64,
            (4, true) => transmute_copy::<T, i32>(&value) as u64,
            _ => transmute_copy(&value),
        }
    }
}

/// The integer with these low bits.
#[inline(always)]
pub(super) fn truncated<T, P: Proof<T>>(bits: u64) -> T {
    Facts::<T, P>::insist(Facts::<T, P>::INTEGER);
    // SAFETY: each arm makes `T` from an integer of its size.
    unsafe {
        match const { size_of::<T>() } {
            1 => transmute_copy(&(bits as u8)),
            2 => transmute_copy(&(bits as u16)),
            4 => transmute_copy(&(bits as u32)),
            _ => transmute_copy(&bits),
        }
    }
}

impl<T, P: Proof<T>> Lanes<T, P> {
    const GRANULE: usize = Facts::<T, P>::GRANULE;
    pub(super) const PLANES: usize = size_of::<T>() / Self::GRANULE;

    #[inline(always)]
    pub(super) fn zeroed() -> Self {
        Facts::<T, P>::insist(Facts::<T, P>::FITS);
        Self(MaybeUninit::zeroed(), PhantomData)
    }

    #[inline(always)]
    fn bytes(&self) -> *const u8 {
        self.0.as_ptr().cast()
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }

    /// A copy of all the lanes.
    #[inline(always)]
    #[must_use]
    pub fn copy(&self) -> Self {
        // SAFETY: `T` is `Copy`.
        unsafe { ptr::read(self) }
    }

    /// Takes over all the lanes of `other`.
    #[inline(always)]
    pub fn replace<Q>(&mut self, other: &Lanes<T, Q>) {
        // SAFETY: `T` is `Copy`.
        self.0 = unsafe { ptr::read(&other.0) };
    }

    /// One lane's value.
    #[inline(always)]
    pub fn lane(&self, lane: usize) -> T {
        let mut value = MaybeUninit::<T>::uninit();
        // SAFETY: each plane has a granule for the lane, and together they fill `value`.
        unsafe {
            for plane in 0..Self::PLANES {
                let source = self
                    .bytes()
                    .add((plane * WIDTH + lane % WIDTH) * Self::GRANULE);
                ptr::copy_nonoverlapping(
                    source,
                    value.as_mut_ptr().cast::<u8>().add(plane * Self::GRANULE),
                    Self::GRANULE,
                );
            }
            value.assume_init()
        }
    }

    /// Changes one lane's value.
    #[inline(always)]
    pub fn set_lane(&mut self, lane: usize, value: T) {
        for plane in 0..Self::PLANES {
            // SAFETY: as in `lane`; `T` has no padding.
            unsafe {
                let target = self
                    .bytes_mut()
                    .add((plane * WIDTH + lane % WIDTH) * Self::GRANULE);
                ptr::copy_nonoverlapping(
                    (&raw const value).cast::<u8>().add(plane * Self::GRANULE),
                    target,
                    Self::GRANULE,
                );
            }
        }
    }

    /// One plane, as numbers of the granule's size.
    #[inline(always)]
    pub(super) fn plane<W: DeviceCopy>(&self, plane: usize) -> [W; WIDTH] {
        Facts::<T, P>::insist(
            const { W::LAYOUT.plain && size_of::<W>() == Self::GRANULE } && plane < Self::PLANES,
        );
        // SAFETY: the plane is there, and any bytes are a `W`.
        unsafe {
            self.bytes()
                .cast::<[W; WIDTH]>()
                .add(plane)
                .read_unaligned()
        }
    }

    #[inline(always)]
    pub(super) fn set_plane<W: DeviceCopy>(&mut self, plane: usize, words: [W; WIDTH]) {
        let fits =
            const { Facts::<T, P>::PLAIN && W::LAYOUT.plain && size_of::<W>() == Self::GRANULE };
        Facts::<T, P>::insist(fits && plane < Self::PLANES);
        // SAFETY: the plane is there, `W` has no padding, and any bytes are a `T`.
        unsafe {
            self.bytes_mut()
                .cast::<[W; WIDTH]>()
                .add(plane)
                .write_unaligned(words)
        }
    }

    /// The same bits as another number of that size.
    #[inline(always)]
    pub(super) fn bit_cast<U, Q: Proof<U>>(&self) -> Lanes<U, Q> {
        self.part(0)
    }

    /// The `U` at this offset of each lane.
    #[inline(always)]
    pub(super) fn part<U, Q: Proof<U>>(&self, offset: usize) -> Lanes<U, Q> {
        let mut part = Lanes::<U, Q>::zeroed();
        let (source, target) = (self.bytes(), part.bytes_mut());
        // SAFETY: `pieces` keeps within both, and any bytes are a `U`.
        Self::pieces::<U, Q>(offset, None, |whole, piece, bytes| unsafe {
            ptr::copy_nonoverlapping(source.add(whole), target.add(piece), bytes)
        });
        part
    }

    /// Overwrites the `U` at this offset, in one lane or all of them.
    #[inline(always)]
    pub(super) fn set_part<U, Q: Proof<U>>(
        &mut self,
        offset: usize,
        lane: Option<usize>,
        part: &Lanes<U, Q>,
    ) {
        let (source, target) = (part.bytes(), self.bytes_mut());
        // SAFETY: `pieces` keeps within both, and any bytes are a `T`.
        Self::pieces::<U, Q>(offset, lane, |whole, piece, bytes| unsafe {
            ptr::copy_nonoverlapping(source.add(piece), target.add(whole), bytes)
        });
    }

    /// Overwrites one lane of `self` by the part at this offset of that lane of `whole`.
    #[inline(always)]
    pub(super) fn set_lane_from<W, Q: Proof<W>>(
        &mut self,
        lane: usize,
        whole: &Lanes<W, Q>,
        offset: usize,
    ) {
        let (source, target) = (whole.bytes(), self.bytes_mut());
        // SAFETY: as in `part`.
        Lanes::<W, Q>::pieces::<T, P>(offset, Some(lane), |whole, piece, bytes| unsafe {
            ptr::copy_nonoverlapping(source.add(whole), target.add(piece), bytes)
        });
    }

    /// Calls `copy` with where each run of a part's bytes lies in `Self` and in `Lanes<U>`, and its length.
    #[inline(always)]
    fn pieces<U, Q: Proof<U>>(
        offset: usize,
        only: Option<usize>,
        mut copy: impl FnMut(usize, usize, usize),
    ) {
        let plain = const {
            Facts::<T, P>::PLAIN && Facts::<U, Q>::PLAIN && size_of::<U>() <= size_of::<T>()
        };
        Facts::<T, P>::insist(plain && offset <= size_of::<T>() - size_of::<U>());
        let granule = Facts::<U, Q>::GRANULE;
        let same_planes = granule == Self::GRANULE && offset.is_multiple_of(granule);
        if same_planes && only.is_none() {
            return copy(offset * WIDTH, 0, size_of::<U>() * WIDTH);
        }
        let position = |byte: usize, lane: usize, granule: usize| {
            (byte / granule * WIDTH + lane) * granule + byte % granule
        };
        let step = if same_planes { granule } else { 1 };
        for lane in only.map_or(0..WIDTH, |lane| lane % WIDTH..lane % WIDTH + 1) {
            for byte in (0..size_of::<U>() / step).map(|piece| piece * step) {
                copy(
                    position(offset + byte, lane, Self::GRANULE),
                    position(byte, lane, granule),
                    step,
                );
            }
        }
    }
}

impl<T: DeviceCopy> Lanes<T, Proven> {
    #[inline(always)]
    pub(super) fn of(values: [T; WIDTH]) -> Self {
        Self::from_rows(values)
    }
}

impl<T: DeviceCopy, P: Proof<T>> Lanes<T, P> {
    /// From the values as they lie in memory.
    #[inline(always)]
    pub(super) fn from_rows(rows: [T; WIDTH]) -> Self {
        let mut lanes = Self::zeroed();
        if const { Self::PLANES == 1 } {
            lanes.0.write(rows);
        } else {
            (0..WIDTH).for_each(|lane| lanes.set_lane(lane, rows[lane]));
        }
        lanes
    }

    #[inline(always)]
    pub(super) fn rows(&self) -> [T; WIDTH] {
        if const { Self::PLANES == 1 } {
            // SAFETY: a single plane is the values in order.
            unsafe { self.0.assume_init() }
        } else {
            std::array::from_fn(|lane| self.lane(lane))
        }
    }
}
