//! How the types that rustc infers for a body become constants that the engine can branch on.

use std::any::TypeId;
use std::convert::Infallible;
use std::marker::PhantomData;

use crate::memory::{DeviceCopy, Layout, Scalar};

/// Says what is known of `T`. Generated code leaves it open until the whole body has been inferred.
pub trait Proof<T>: sealed::Sealed + Sized {
    /// The layout, if `T` is `DeviceCopy`.
    const LAYOUT: Option<Layout>;
    /// Whether such a `T`, or a part of it, implements `Deref`.
    const DEREFS: bool = false;

    /// Has a value only for such a `T`.
    type Witness;

    /// The identity of such a `T`.
    fn id() -> Option<TypeId>;
    /// That value.
    fn witness() -> Self::Witness;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for super::Proven {}
    impl Sealed for super::Unproven {}
}

/// The proof for a `DeviceCopy` type.
#[derive(Debug)]
pub struct Proven;

/// The proof for any other.
#[derive(Debug)]
pub struct Unproven;

impl<T: DeviceCopy> Proof<T> for Proven {
    const LAYOUT: Option<Layout> = Some(T::LAYOUT);
    const DEREFS: bool = T::FORM.derefs();
    type Witness = ();

    #[inline(always)]
    fn witness() {}

    #[inline(always)]
    fn id() -> Option<TypeId> {
        Some(TypeId::of::<T>())
    }
}

impl<T> Proof<T> for Unproven {
    const LAYOUT: Option<Layout> = None;
    type Witness = Infallible;

    fn witness() -> Infallible {
        unreachable!("a type that doesn't fit reached the lanes engine")
    }

    fn id() -> Option<TypeId> {
        None
    }
}

/// The primitives that have vector instructions, as constants that code generation can prune by.
pub(super) mod kind {
    pub(in crate::lanes) const OTHER: u8 = 0;
    pub(in crate::lanes) const F32: u8 = 1;
    pub(in crate::lanes) const F64: u8 = 2;
    pub(in crate::lanes) const U32: u8 = 3;
    pub(in crate::lanes) const I32: u8 = 4;
    pub(in crate::lanes) const U64: u8 = 5;
    pub(in crate::lanes) const I64: u8 = 6;
}

/// Sixteen copies of a value live on the stack, so larger ones stay on threads.
const LARGEST_VALUE: usize = 1024;

/// What follows from a proof.
pub(super) struct Facts<T, P>(PhantomData<(T, P)>);

impl<T, P: Proof<T>> Facts<T, P> {
    pub(super) const LAYOUT: Layout = match P::LAYOUT {
        Some(layout) => layout,
        None => Layout::opaque(size_of::<T>()),
    };
    pub(super) const SCALAR: Option<Scalar> = if size_of::<T>() <= 8 {
        Self::LAYOUT.scalar
    } else {
        None
    };
    pub(super) const COPIES: bool = P::LAYOUT.is_some();
    pub(super) const PLAIN: bool = Self::LAYOUT.plain;
    pub(super) const SIGNED: bool = matches!(Self::SCALAR, Some(Scalar::Signed));
    pub(super) const INTEGER: bool = Self::SIGNED || matches!(Self::SCALAR, Some(Scalar::Unsigned));
    pub(super) const PRIMITIVE: bool = Self::SCALAR.is_some();
    /// Whether it can be held in [`Lanes`]. There `deref_mut` would have no whole value to change.
    pub(super) const FITS: bool = !P::DEREFS
        && (Self::PLAIN || Self::PRIMITIVE)
        && size_of::<T>() > 0
        && size_of::<T>() <= LARGEST_VALUE;
    /// The width of the pieces that [`Lanes`] cuts it into.
    pub(super) const GRANULE: usize = match Self::LAYOUT.grain {
        _ if Self::PRIMITIVE => size_of::<T>(),
        Some(grain) => grain,
        None if align_of::<T>() < 8 => align_of::<T>(),
        None => 8,
    };
    pub(super) const KIND: u8 = match (Self::SCALAR, size_of::<T>()) {
        (Some(Scalar::Float), 4) => kind::F32,
        (Some(Scalar::Float), 8) => kind::F64,
        (Some(Scalar::Unsigned), 4) => kind::U32,
        (Some(Scalar::Signed), 4) => kind::I32,
        (Some(Scalar::Unsigned), 8) => kind::U64,
        (Some(Scalar::Signed), 8) => kind::I64,
        _ => kind::OTHER,
    };

    /// Panics unless a need is met. The survey keeps a kernel with an unmet need from running.
    #[inline(always)]
    pub(super) fn insist(met: bool) {
        assert!(met, "a type that doesn't fit reached the lanes engine");
    }
}

/// What the generated code does with a slot's type.
pub mod need {
    /// It is copied as one scalar.
    pub const COPY: u8 = 0;
    /// It is held in lanes.
    pub const LANES: u8 = 1;
    /// Its methods are taken to be those of a number.
    pub const PRIMITIVE: u8 = 2;
    /// It counts or indexes.
    pub const INTEGER: u8 = 3;
    /// It is indexed, and taken to be an array.
    pub const ARRAY: u8 = 4;
}

/// Stands for the type `T` of one expression, with its proof `P` and what is needed of it.
pub struct Slot<T, P, const NEED: u8>(PhantomData<fn() -> (T, P)>);

impl<T, P, const NEED: u8> Clone for Slot<T, P, NEED> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, P, const NEED: u8> Copy for Slot<T, P, NEED> {}

/// Finds the proof for `T`: the inherent method if it applies, and otherwise [`Unproved`]'s.
#[derive(Debug)]
pub struct Prover<T>(PhantomData<T>);

impl<T: DeviceCopy> Prover<T> {
    /// The proof.
    pub fn __proof(self) -> Proven {
        Proven
    }
}

/// See `Prover`.
pub trait Unproved: Sized {
    /// The proof.
    fn __proof(self) -> Unproven {
        Unproven
    }
}

impl<T> Unproved for Prover<T> {}

impl<T, P, const NEED: u8> Slot<T, P, NEED> {
    /// A slot whose types are yet to be inferred.
    pub const OPEN: Self = Self(PhantomData);

    /// For [`Self::settle`].
    pub fn prover(self) -> Prover<T> {
        Prover(PhantomData)
    }

    /// Fixes the proof.
    pub fn settle(self, _proof: P) {}

    /// Never returns unless `T` is `Copy`, so the code after it may use a `T` that a call has taken.
    #[inline(always)]
    pub fn copies(self) -> P::Witness
    where
        P: Proof<T>,
    {
        P::witness()
    }

    /// Fixes the type, and passes the value on.
    #[inline(always)]
    pub fn is(self, value: T) -> T {
        value
    }

    /// The same for a place.
    #[inline(always)]
    pub fn at(self, place: &T) -> &T {
        place
    }
}
