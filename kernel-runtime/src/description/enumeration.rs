//! Enums that a GPU can hold, as `#[derive(DeviceEnum)]` describes them.

use super::Form;

/// An enum whose variants have no fields.
///
/// # Safety
///
/// `FORM` must be a [`Form::Enum`] of the type's size, and the type must have no padding.
pub unsafe trait DeviceEnum {
    /// Its variants.
    const FORM: Form;
}

/// The variants of an enum, each of which is stored as its discriminant.
#[derive(Debug)]
pub struct Enumeration {
    /// Without its module.
    pub name: &'static str,
    /// The lines of its doc comment.
    pub docs: &'static [&'static str],
    /// In bytes.
    pub size: usize,
    /// In the order of the source.
    pub variants: &'static [Variant],
    /// Whether its `==` is true just for the same variant, as a derived one is.
    pub compares_variants: fn() -> bool,
}

impl PartialEq for Enumeration {
    fn eq(&self, other: &Self) -> bool {
        (self.name, self.size, self.variants) == (other.name, other.size, other.variants)
            && (self.compares_variants)() == (other.compares_variants)()
    }
}

/// A variant of an [`Enumeration`].
#[derive(Debug, PartialEq)]
pub struct Variant {
    /// Without the enum's.
    pub name: &'static str,
    /// The lines of its doc comment.
    pub docs: &'static [&'static str],
    /// Its discriminant.
    pub value: i128,
}

/// Every value of an enum. Method lookup tries [`WithEquality`] before [`WithoutEquality`].
pub struct Variants<T, const N: usize>(pub [T; N]);

/// See [`Variants`].
pub trait WithEquality {
    /// Whether each equals itself and no other.
    fn __equal_only_themselves(self) -> bool;
}

impl<T: PartialEq, const N: usize> WithEquality for Variants<T, N> {
    fn __equal_only_themselves(self) -> bool {
        let agree = |one: usize, other: usize| {
            let (a, b) = (&self.0[one], &self.0[other]);
            (a == b, a != b) == (one == other, one != other)
        };
        (0..N).all(|one| (0..N).all(|other| agree(one, other)))
    }
}

/// See [`Variants`].
pub trait WithoutEquality {
    /// They can't be compared.
    fn __equal_only_themselves(&self) -> bool {
        false
    }
}

impl<T, const N: usize> WithoutEquality for Variants<T, N> {}
