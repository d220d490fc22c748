//! Asking rustc about a type or a constant, for a function's description.
//!
//! Method lookup tries [`AskStored`] and [`AskNumber`], then [`AskEnum`], then [`AskAny`], so any type gets an answer.

use std::any::type_name;
use std::marker::PhantomData;

use super::DeviceCopy;
use crate::description::{Answer, DeviceEnum, Form};

/// A type, and the value if the question is about a constant.
pub struct Asked<'v, T: ?Sized>(pub Option<&'v T>);

impl<T: ?Sized> Asked<'_, T> {
    /// The question about the type that the closure's parameter points to.
    pub fn pointee(_: impl FnOnce(*const T)) -> Self {
        Self(None)
    }

    /// # Safety
    ///
    /// `form` must be that of `T`, or opaque.
    unsafe fn answer(&self, form: Form) -> Answer {
        match self.0 {
            None => Answer::Type(form, type_name::<T>()),
            Some(value) => {
                // SAFETY: the caller's promise.
                let datum = unsafe { form.read(std::ptr::from_ref(value).cast()) };
                Answer::Constant(form, type_name::<T>(), datum)
            }
        }
    }
}

/// The questions, for a type that is known to be `DeviceCopy`.
pub trait AskStored<T>: Sized {
    /// The answer.
    fn __answer(self) -> Answer;

    /// A stand-in for the type, which a [`TypeSlot`] can carry.
    fn __stand_in(self) -> PhantomData<T> {
        PhantomData
    }
}

impl<T: DeviceCopy> AskStored<T> for Asked<'_, T> {
    fn __answer(self) -> Answer {
        // SAFETY: only an `unsafe impl` can give a type its form.
        unsafe { self.answer(T::FORM) }
    }
}

/// A question for a type that is a number however the function is instantiated.
pub trait AskNumber: Sized {
    /// See [`AskAny::__if_abstract`].
    fn __if_abstract(self) -> Answer {
        Answer::Type(Form::Opaque, "")
    }
}

macro_rules! numbers {
    ($($number:ty)*) => { $(impl AskNumber for Asked<'_, $number> {})* };
}

numbers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize f32 f64);

/// The questions, for an enum.
pub trait AskEnum {
    /// The answer.
    fn __answer(&self) -> Answer;
}

impl<T: DeviceEnum> AskEnum for Asked<'_, T> {
    fn __answer(&self) -> Answer {
        // SAFETY: only an `unsafe impl` can give a type its form.
        unsafe { self.answer(T::FORM) }
    }
}

/// The questions, for any other type. A type parameter may still turn out to be a number.
pub trait AskAny {
    /// The answer.
    fn __answer(&mut self) -> Answer;

    /// The same, but opaque where the function's own code knows the type to be a number.
    fn __if_abstract(&mut self) -> Answer {
        self.__answer()
    }

    /// A stand-in that says nothing.
    fn __stand_in(&self) {}
}

impl<T: ?Sized> AskAny for Asked<'_, T> {
    fn __answer(&mut self) -> Answer {
        let form = Form::of_primitive(type_name::<T>());
        let fits = self.0.is_none_or(|value| size_of_val(value) == form.size());
        // SAFETY: only a primitive has a primitive's name.
        unsafe { self.answer(if fits { form } else { Form::Opaque }) }
    }
}

/// What `__stand_in` returns.
pub trait StandIn {
    /// The type that it stands for.
    const FORM: Form;
}

impl StandIn for () {
    const FORM: Form = Form::Opaque;
}

impl<T: DeviceCopy> StandIn for PhantomData<T> {
    const FORM: Form = T::FORM;
}

/// Carries the type of a variable or a callee out of the body.
#[derive(Clone, Copy, Debug)]
pub struct TypeSlot<S>(PhantomData<S>);

impl<S> TypeSlot<S> {
    /// A slot whose type is yet to be inferred.
    pub const OPEN: Self = Self(PhantomData);

    /// Fixes the type. Generated code calls this only where it can't be reached.
    pub fn is(self, _stand_in: S) {}

    /// Fixes the type as that of a function, which passes through.
    #[inline(always)]
    pub fn see(self, callee: S) -> S {
        callee
    }

    /// The function that it has seen.
    pub fn answer(self) -> Answer {
        Answer::Type(Form::Opaque, type_name::<S>())
    }

    /// The type, which the source calls `name`.
    pub fn type_named(self, name: &'static str) -> Answer
    where
        S: StandIn,
    {
        Answer::Type(S::FORM, name)
    }
}
