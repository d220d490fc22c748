//! The make-up of a type that a GPU can hold, and values of such types.

use std::marker::PhantomData;
use std::ops::Deref;

use super::Enumeration;

/// What a type is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// Nothing is known.
    Opaque,
    /// A number or `bool`, by its name in Rust.
    Primitive(&'static str),
    /// The element and the length.
    Array(&'static Form, usize),
    /// A struct or one of CUDA's vectors.
    Struct(&'static Record),
    /// An enum with no fields, which is never in device memory.
    Enum(&'static Enumeration),
}

/// A struct, as rustc laid it out.
#[derive(Debug, PartialEq)]
pub struct Record {
    /// Without its module or its generic arguments.
    pub name: &'static str,
    /// The lines of its doc comment.
    pub docs: &'static [&'static str],
    /// Whether CUDA declares it.
    pub is_vector: bool,
    /// Whether it implements `Deref`, so that `*` on it is a call.
    pub derefs: bool,
    /// In bytes.
    pub size: usize,
    /// In bytes.
    pub align: usize,
    /// In the order of the source.
    pub fields: &'static [Field],
}

/// Has an inherent `DEREFS` if `T` implements `Deref`, and otherwise that of [`NoDeref`].
pub struct Derefs<T>(PhantomData<T>);

impl<T: Deref> Derefs<T> {
    /// It does.
    pub const DEREFS: bool = true;
}

/// See [`Derefs`].
pub trait NoDeref {
    /// It doesn't.
    const DEREFS: bool = false;
}

impl<T> NoDeref for Derefs<T> {}

/// A field of a [`Record`].
#[derive(Debug, PartialEq)]
pub struct Field {
    /// A number, in a tuple struct.
    pub name: &'static str,
    /// The lines of its doc comment.
    pub docs: &'static [&'static str],
    /// In bytes.
    pub offset: usize,
    /// Its type.
    pub form: Form,
}

/// The value of a constant.
#[derive(Clone, Debug, PartialEq)]
pub enum Datum {
    /// A primitive's bits, zero-extended.
    Bits(u128),
    /// An array's elements, or a struct's fields in the order of the source.
    Parts(Vec<Datum>),
}

impl Form {
    /// The primitive that `type_name` calls so, or else [`Form::Opaque`].
    pub(crate) fn of_primitive(type_name: &'static str) -> Self {
        let form = Self::Primitive(match type_name {
            "half::binary16::f16" => "f16",
            "half::bfloat::bf16" => "bf16",
            other => other,
        });
        if form.size() == 0 { Self::Opaque } else { form }
    }

    /// In bytes; 0 if unknown.
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Primitive("bool" | "u8" | "i8") => 1,
            Self::Primitive("u16" | "i16" | "f16" | "bf16") => 2,
            Self::Primitive("u32" | "i32" | "f32") => 4,
            Self::Primitive("u64" | "i64" | "f64") => 8,
            Self::Primitive("u128" | "i128") => 16,
            Self::Primitive("usize" | "isize") => size_of::<usize>(),
            Self::Primitive(_) | Self::Opaque => 0,
            Self::Array(element, len) => element.size() * len,
            Self::Struct(record) => record.size,
            Self::Enum(it) => it.size,
        }
    }

    /// In bytes.
    pub(crate) fn align(self) -> usize {
        match self {
            Self::Array(element, _) => element.align(),
            Self::Struct(record) => record.align,
            _ => self.size(),
        }
    }

    /// Whether it, or a part of it at any depth, implements `Deref`.
    pub(crate) const fn derefs(self) -> bool {
        match self {
            Self::Array(element, _) => element.derefs(),
            Self::Struct(record) => {
                let mut fields = record.fields;
                while let [first, rest @ ..] = fields {
                    if first.form.derefs() {
                        return true;
                    }
                    fields = rest;
                }
                record.derefs
            }
            Self::Opaque | Self::Primitive(_) | Self::Enum(_) => false,
        }
    }

    /// Whether it has a field or an element of the form `part` at this offset, at any depth.
    /// An opaque type is taken at the word of its `unsafe impl`.
    #[inline]
    pub(crate) fn has_part(self, offset: usize, part: Self) -> bool {
        (offset == 0 && self == part)
            || match self {
                Self::Opaque => true,
                Self::Primitive(_) | Self::Enum(_) => false,
                Self::Array(element, len) => match element.size() {
                    0 => element.has_part(0, part),
                    size => offset / size < len && element.has_part(offset % size, part),
                },
                Self::Struct(record) => record.fields.iter().any(|field| {
                    (offset.checked_sub(field.offset))
                        .is_some_and(|within| field.form.has_part(within, part))
                }),
            }
    }

    /// # Safety
    ///
    /// `value` must point to a value of this form.
    pub(crate) unsafe fn read(self, value: *const u8) -> Datum {
        // SAFETY: each part lies within the value, and no padding is read.
        unsafe {
            match self {
                Self::Opaque => Datum::Parts(Vec::new()),
                Self::Primitive(_) | Self::Enum(_) => Datum::Bits(match self.size() {
                    0 => 0,
                    1 => value.read().into(),
                    2 => value.cast::<u16>().read_unaligned().into(),
                    4 => value.cast::<u32>().read_unaligned().into(),
                    8 => value.cast::<u64>().read_unaligned().into(),
                    _ => value.cast::<u128>().read_unaligned(),
                }),
                Self::Array(element, len) => {
                    let at = |index| element.read(value.add(index * element.size()));
                    Datum::Parts((0..len).map(at).collect())
                }
                Self::Struct(record) => {
                    let of = |field: &Field| field.form.read(value.add(field.offset));
                    Datum::Parts(record.fields.iter().map(of).collect())
                }
            }
        }
    }
}
