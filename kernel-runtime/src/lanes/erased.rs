//! Lanes on their way into or out of a device function, whose signature has no place for them.

use std::any::TypeId;
use std::marker::PhantomData;
use std::ptr::slice_from_raw_parts_mut;

use super::slot::Proof;
use super::value::Lanes;

/// A borrow `B` of some gangs' lanes, less their type. Unlike a `dyn Any`, it compiles to nothing
/// once the function is inlined.
#[derive(Clone, Copy)]
pub struct Erased<B> {
    id: Option<TypeId>,
    gangs: *mut [()],
    borrow: PhantomData<B>,
}

impl<B> Erased<B> {
    #[inline(always)]
    fn new<T, P: Proof<T>>(gangs: *mut [Lanes<T, P>]) -> Self {
        Self {
            id: P::id(),
            gangs: slice_from_raw_parts_mut(gangs.cast(), gangs.len()),
            borrow: PhantomData,
        }
    }

    /// Only a `DeviceCopy` type has an identity, and then it has one proof.
    #[inline(always)]
    fn typed<T, P: Proof<T>>(&self) -> *mut [Lanes<T, P>] {
        assert!(
            self.id.is_some() && self.id == P::id(),
            "the lanes engine can't pass a value to a device function through `Deref` or another coercion; \
             write the dereference out, or launch with `Gpu::engine(Engine::Threads)`"
        );
        slice_from_raw_parts_mut(self.gangs.cast(), self.gangs.len())
    }
}

impl<'a> Erased<&'a ()> {
    /// Hides the type.
    #[inline(always)]
    pub fn of<T, P: Proof<T>>(gangs: &'a [Lanes<T, P>]) -> Self {
        Self::new(std::ptr::from_ref(gangs).cast_mut())
    }

    #[inline(always)]
    pub(super) fn recover<T, P: Proof<T>>(self) -> &'a [Lanes<T, P>] {
        // SAFETY: it is the borrow that `of` was given.
        unsafe { &*self.typed() }
    }
}

impl<'a> Erased<&'a mut ()> {
    #[inline(always)]
    pub(super) fn of_mut<T, P: Proof<T>>(gangs: &'a mut [Lanes<T, P>]) -> Self {
        Self::new(gangs)
    }

    #[inline(always)]
    pub(super) fn recover_mut<T, P: Proof<T>>(self) -> &'a mut [Lanes<T, P>] {
        // SAFETY: it is the borrow that `of_mut` was given, and `self` is not `Copy`.
        unsafe { &mut *self.typed() }
    }
}
