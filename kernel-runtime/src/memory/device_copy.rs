//! The types that device memory can hold.

#[cfg(feature = "half")]
use half::{bf16, f16};

use crate::description::Form;

/// A type that can be an element of a buffer or of shared memory.
///
/// Integers, floats, `bool`, the vector types and arrays of those have it. Give it to your own
/// `Copy` structs with `#[derive(DeviceCopy)]`.
///
/// # Safety
///
/// The type must be a struct whose fields are all `DeviceCopy`, and it must be sound for it to
/// hold any combination of field values, all zeros included: racing threads mix their writes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` can't be stored in device memory",
    label = "this type is not `DeviceCopy`",
    note = "use integers, floats, `bool`, vector types, arrays of those, or a `Copy` struct with `#[derive(DeviceCopy)]`"
)]
pub unsafe trait DeviceCopy: Copy + Send + Sync + 'static {
    /// What the bytes of the type are. The default assumes nothing, so such a type can't be cast.
    #[doc(hidden)]
    const LAYOUT: Layout = Layout::opaque(size_of::<Self>());

    /// What the type is made of. The default says nothing, so such a type can't be exported.
    #[doc(hidden)]
    const FORM: Form = Form::Opaque;
}

/// The sort of number that a primitive is. Its width is in its [`Layout`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    /// `bool`.
    Bool,
    /// `i8` to `i128` and `isize`.
    Signed,
    /// `u8` to `u128` and `usize`.
    Unsigned,
    /// `f32` and `f64`.
    Float,
}

/// What the bytes of a [`DeviceCopy`] type are.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub(crate) size: usize,
    /// The width that all its primitives share, if they do and leave no padding.
    pub(crate) grain: Option<usize>,
    /// Free of `bool` and padding, so that any bytes are a value and any value is bytes.
    pub(crate) plain: bool,
    pub(crate) scalar: Option<Scalar>,
    /// It holds a struct of the user's, whose fields may be reached through `Deref`.
    pub(crate) custom: bool,
    /// The element, if it is an array.
    pub(crate) element: Option<&'static Layout>,
}

/// The widest access that the host can make atomically.
const WIDEST_GRAIN: usize = if cfg!(target_pointer_width = "64") {
    8
} else {
    4
};

impl Layout {
    pub(crate) const fn opaque(size: usize) -> Self {
        Self {
            size,
            grain: None,
            plain: false,
            custom: true,
            scalar: None,
            element: None,
        }
    }

    pub(crate) const fn may_have_padding(&self) -> bool {
        !self.plain && self.grain.is_none()
    }

    const fn of_number<T>(scalar: Option<Scalar>) -> Self {
        let size = size_of::<T>();
        let grain = if size < WIDEST_GRAIN {
            size
        } else {
            WIDEST_GRAIN
        };
        let plain = !matches!(scalar, Some(Scalar::Bool));
        Self {
            size,
            grain: Some(grain),
            plain,
            custom: false,
            scalar,
            element: None,
        }
    }

    /// The layout of a struct `T` with these fields, for `#[derive(DeviceCopy)]`.
    pub const fn of_struct<T>(fields: &[Layout]) -> Self {
        let mut layout = Self {
            plain: true,
            ..Self::opaque(size_of::<T>())
        };
        let (mut filled, mut one_grain, mut next) = (0, true, 0);
        while next < fields.len() {
            let field = fields[next];
            next += 1;
            if field.size == 0 {
                continue;
            }
            one_grain &= match (layout.grain, field.grain) {
                (Some(so_far), Some(grain)) => so_far == grain,
                (_, grain) => grain.is_some(),
            };
            layout.grain = field.grain;
            layout.plain &= field.plain;
            filled += field.size;
        }
        let padded = filled != layout.size;
        layout.plain &= !padded;
        // A packed struct could put a grain at any address.
        let packed = matches!(layout.grain, Some(grain) if grain > align_of::<T>());
        if padded || packed || !one_grain {
            layout.grain = None;
        }
        layout
    }
}

/// Fails to evaluate unless `T` may be the source or target of a `cast`.
#[track_caller]
pub const fn assert_castable<T: Data + ?Sized>() {
    assert_plain(T::Element::LAYOUT.plain);
}

/// The same, given the answer.
#[track_caller]
pub const fn assert_plain(is_plain: bool) {
    assert!(
        is_plain,
        "`cast` and dynamic shared memory need a type free of `bool` and padding: \
         use `u8` for flags, and fill the gaps of a struct with fields"
    );
}

macro_rules! numbers {
    ($scalar:expr => $($number:ty),*) => {$(
        // SAFETY: zero is a value, and a write that is torn at all is torn into other values.
        unsafe impl DeviceCopy for $number {
            const LAYOUT: Layout = Layout::of_number::<Self>($scalar);
            const FORM: Form = Form::Primitive(stringify!($number));
        }
    )*};
}

numbers!(Some(Scalar::Bool) => bool);
numbers!(Some(Scalar::Signed) => i8, i16, i32, i64, i128, isize);
numbers!(Some(Scalar::Unsigned) => u8, u16, u32, u64, u128, usize);
numbers!(Some(Scalar::Float) => f32, f64);
#[cfg(feature = "half")]
numbers!(None => f16, bf16);

// SAFETY: an array is its elements, with nothing between them.
unsafe impl<T: DeviceCopy, const N: usize> DeviceCopy for [T; N] {
    const LAYOUT: Layout = Layout {
        size: size_of::<Self>(),
        scalar: None,
        element: Some(&T::LAYOUT),
        ..T::LAYOUT
    };
    const FORM: Form = Form::Array(&T::FORM, N);
}

/// The value whose bytes are all zero.
#[inline(always)]
pub(crate) fn zeroed<T: DeviceCopy>() -> T {
    // SAFETY: `DeviceCopy` promises that all zeros is a value.
    unsafe { std::mem::zeroed() }
}

/// The value whose bytes are all `byte`, or all zero for a type that may hold a `bool`.
#[inline]
pub(crate) fn filled<T: DeviceCopy>(byte: u8) -> T {
    let mut value = zeroed::<T>();
    if T::LAYOUT.plain {
        // SAFETY: any bytes are a value of a plain type.
        unsafe { (&raw mut value).write_bytes(byte, 1) };
    }
    value
}

const fn is_small<T: DeviceCopy>() -> bool {
    T::LAYOUT.plain && size_of::<T>() <= size_of::<u64>()
}

/// The bytes of a value that fits a word and is free of `bool` and padding.
#[inline(always)]
pub(crate) fn small_bits<T: DeviceCopy>(value: T) -> Option<u64> {
    const { is_small::<T>() }.then(|| {
        let mut bits = 0u64;
        // SAFETY: the value fits, and all its bytes are initialised.
        unsafe { (&raw mut bits).cast::<T>().write_unaligned(value) };
        bits
    })
}

/// The inverse of [`small_bits`].
#[inline(always)]
pub(crate) fn from_small_bits<T: DeviceCopy>(bits: u64) -> Option<T> {
    // SAFETY: the word covers a `T`, for which any bytes are a value.
    const { is_small::<T>() }.then(|| unsafe { (&raw const bits).cast::<T>().read_unaligned() })
}

/// Whether two values have the same bits. Values that may hold padding count as different.
pub(crate) fn same_bits<T: DeviceCopy>(left: &T, right: &T) -> bool {
    // SAFETY: only called for types without padding, whose bytes are all initialised.
    let bytes =
        |value: *const T| unsafe { std::slice::from_raw_parts(value.cast::<u8>(), size_of::<T>()) };
    !T::LAYOUT.may_have_padding() && bytes(left) == bytes(right)
}

mod sealed {
    pub trait Sealed {}
    impl<T: super::DeviceCopy> Sealed for T {}
    impl<T: super::DeviceCopy> Sealed for [T] {}
}

/// What a reference parameter may point to: one [`DeviceCopy`] value, or a slice of them.
pub trait Data: sealed::Sealed + Send + Sync + 'static {
    /// The value itself, or the slice's element.
    type Element: DeviceCopy;

    /// The size of what `pointer` points to.
    fn bytes(pointer: *const Self) -> usize;
}

impl<T: DeviceCopy> Data for T {
    type Element = T;

    #[inline(always)]
    fn bytes(_: *const T) -> usize {
        size_of::<T>()
    }
}

impl<T: DeviceCopy> Data for [T] {
    type Element = T;

    #[inline(always)]
    fn bytes(pointer: *const [T]) -> usize {
        pointer.len() * size_of::<T>()
    }
}

/// A primitive of at most 64 bits, which atomics and warp votes handle as its bits.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a scalar of at most 64 bits",
    note = "atomics and `__match_*_sync` work on one number at a time: name a field or an element",
    note = "a type parameter needs the bound `AtomicAdd`, `AtomicNumber` or `AtomicInteger`"
)]
pub trait Word: DeviceCopy + sealed::Sealed {
    /// The value's bits, zero-extended.
    fn to_word(self) -> u64;
    /// The value with these low bits.
    fn from_word(word: u64) -> Self;
}

macro_rules! words {
    ($($word:ty: $bits:ty),*) => {$(
        impl Word for $word {
            #[inline(always)]
            fn to_word(self) -> u64 {
                <$bits>::from_ne_bytes(self.to_ne_bytes()) as u64
            }

            #[inline(always)]
            fn from_word(word: u64) -> Self {
                Self::from_ne_bytes((word as $bits).to_ne_bytes())
            }
        }
    )*};
}

words!(u8: u8, u16: u16, u32: u32, u64: u64, usize: usize, f32: u32, f64: u64);
words!(i8: u8, i16: u16, i32: u32, i64: u64, isize: usize);
#[cfg(feature = "half")]
words!(f16: u16, bf16: u16);

impl Word for bool {
    #[inline(always)]
    fn to_word(self) -> u64 {
        self.into()
    }

    #[inline(always)]
    fn from_word(word: u64) -> Self {
        word != 0
    }
}
