//! The types of an exported function.

use crate::description::{Enumeration, Field, Form, Record};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Ty {
    /// That of an expression that never ends normally.
    Never,
    Bool,
    Int(Int),
    Float(Float),
    Array(Box<Ty>, Length),
    /// Only behind a pointer, or as a place.
    Slice(Box<Ty>),
    Tuple(Vec<Ty>),
    Struct(&'static Record),
    Enum(&'static Enumeration),
    /// Its parts are whether there is a value, and the value.
    Optional(Box<Ty>),
    Pointer {
        mutable: bool,
        to: Box<Ty>,
    },
    Closure(Vec<Ty>, Box<Ty>),
    /// It exists only as the head of a loop.
    Iterator(Box<Ty>),
    /// Yet to be inferred.
    Open(usize),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Int {
    pub bits: u32,
    pub signed: bool,
    /// `usize` or `isize`.
    pub is_size: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Float {
    F16,
    BF16,
    F32,
    F64,
}

#[derive(Clone, Debug)]
pub(super) struct Length {
    pub value: usize,
    /// As C++, with the names of its constants.
    pub spelling: String,
}

impl PartialEq for Length {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl From<usize> for Length {
    fn from(value: usize) -> Self {
        Self {
            value,
            spelling: value.to_string(),
        }
    }
}

const fn axis(name: &'static str, position: usize) -> Field {
    Field {
        name,
        docs: &[],
        offset: position * 8,
        form: Form::Primitive("usize"),
    }
}

/// The type of `threadIdx` and its kin.
pub(super) static POSITION: Record = Record {
    name: "Dim3",
    docs: &[],
    is_vector: false,
    derefs: false,
    size: 24,
    align: 8,
    fields: &[axis("x", 0), axis("y", 1), axis("z", 2)],
};

impl Int {
    pub const fn new(bits: u32, signed: bool) -> Self {
        Self {
            bits,
            signed,
            is_size: false,
        }
    }

    pub fn max(self) -> u128 {
        u128::MAX >> (128 - self.bits + u32::from(self.signed))
    }

    /// The number that these low bits are. A `u128` past `i128::MAX` comes out negative.
    pub fn value_of(self, bits: u128) -> i128 {
        let spare = 128 - self.bits;
        if self.signed {
            (bits << spare).cast_signed() >> spare
        } else {
            (bits << spare >> spare).cast_signed()
        }
    }

    pub fn cpp(self) -> &'static str {
        match (self.bits, self.signed) {
            (_, false) if self.is_size => "size_t",
            (_, true) if self.is_size => "ptrdiff_t",
            (8, true) => "signed char",
            (8, false) => "unsigned char",
            (16, true) => "short",
            (16, false) => "unsigned short",
            (32, true) => "int",
            (32, false) => "unsigned",
            (64, true) => "long long",
            (64, false) => "unsigned long long",
            (_, true) => "__int128",
            (_, false) => "unsigned __int128",
        }
    }
}

impl Float {
    pub fn cpp(self) -> &'static str {
        match self {
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "float",
            Self::F64 => "double",
        }
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    pub fn bits(self) -> u32 {
        match self {
            Self::F16 | Self::BF16 => 16,
            Self::F32 => 32,
            Self::F64 => 64,
        }
    }
}

impl Ty {
    pub const UNIT: Self = Self::Tuple(Vec::new());
    pub const U32: Self = Self::Int(Int::new(32, false));
    pub const I32: Self = Self::Int(Int::new(32, true));
    pub const U64: Self = Self::Int(Int::new(64, false));
    pub const I64: Self = Self::Int(Int::new(64, true));
    pub const USIZE: Self = Self::Int(Int {
        bits: 64,
        signed: false,
        is_size: true,
    });
    pub const F32: Self = Self::Float(Float::F32);
    pub const F64: Self = Self::Float(Float::F64);

    pub fn primitive(name: &str) -> Option<Self> {
        Some(match name {
            "bool" => Self::Bool,
            "f16" => Self::Float(Float::F16),
            "bf16" => Self::Float(Float::BF16),
            "f32" => Self::F32,
            "f64" => Self::F64,
            _ => {
                let (sign, width) = name.split_at_checked(1)?;
                let (signed, is_size) = (sign == "i", width == "size");
                let bits = if is_size {
                    usize::BITS
                } else {
                    width.parse().ok()?
                };
                // A GPU's addresses have 64 bits, and so must the host's.
                (!is_size || bits == 64).then_some(Self::Int(Int {
                    bits,
                    signed,
                    is_size,
                }))?
            }
        })
    }

    /// `None` if any part is opaque, or has no size, which C++ can't lay out.
    pub fn of(form: Form) -> Option<Self> {
        let part = |form: Form| Self::of(form).filter(|_| form.size() > 0);
        match form {
            Form::Opaque => None,
            Form::Primitive(name) => Self::primitive(name),
            Form::Array(element, len) => Some(Self::Array(Box::new(part(*element)?), len.into())),
            Form::Enum(it) => (it.size > 0).then_some(Self::Enum(it)),
            Form::Struct(record) => {
                let whole = record.fields.iter().all(|field| part(field.form).is_some());
                whole.then_some(Self::Struct(record))
            }
        }
    }

    pub fn pointer(mutable: bool, to: Self) -> Self {
        Self::Pointer {
            mutable,
            to: Box::new(to),
        }
    }

    pub fn optional(value: Self) -> Self {
        Self::Optional(Box::new(value))
    }

    /// What it points to, or itself.
    pub fn target(&self) -> &Self {
        match self {
            Self::Pointer { to, .. } => to,
            other => other,
        }
    }

    pub fn element(&self) -> Option<&Self> {
        match self {
            Self::Array(element, _) | Self::Slice(element) => Some(element),
            _ => None,
        }
    }

    pub fn is_slice_pointer(&self) -> bool {
        matches!(self, Self::Pointer { to, .. } if matches!(**to, Self::Slice(_)))
    }

    pub fn is_void(&self) -> bool {
        *self == Self::UNIT || *self == Self::Never
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Bool | Self::Int(_) | Self::Float(_))
    }

    /// The position and the type of a struct's or a tuple's field, or of an array's element.
    pub fn part(&self, name: &str) -> Option<(usize, Self)> {
        match self {
            Self::Struct(record) => {
                let position = record.fields.iter().position(|field| field.name == name)?;
                Some((position, Self::of(record.fields[position].form)?))
            }
            Self::Tuple(parts) => {
                let position = name.parse().ok()?;
                Some((position, parts.get::<usize>(position)?.clone()))
            }
            Self::Array(element, _) => Some((name.parse().ok()?, (**element).clone())),
            _ => None,
        }
    }

    /// The same shape, with `change` applied to each type directly inside it.
    pub fn map(&self, mut change: impl FnMut(&Self) -> Self) -> Self {
        match self {
            Self::Array(element, len) => Self::Array(Box::new(change(element)), len.clone()),
            Self::Slice(element) => Self::Slice(Box::new(change(element))),
            Self::Optional(value) => Self::optional(change(value)),
            Self::Iterator(item) => Self::Iterator(Box::new(change(item))),
            Self::Tuple(parts) => Self::Tuple(parts.iter().map(change).collect()),
            Self::Pointer { mutable, to } => Self::pointer(*mutable, change(to)),
            Self::Closure(params, output) => Self::Closure(
                params.iter().map(&mut change).collect(),
                Box::new(change(output)),
            ),
            other => other.clone(),
        }
    }

    /// Whether it, or any type inside it, passes the test.
    pub fn contains(&self, test: &impl Fn(&Self) -> bool) -> bool {
        let mut found = test(self);
        self.map(|inner| {
            found |= inner.contains(test);
            Self::Never
        });
        found
    }
}
