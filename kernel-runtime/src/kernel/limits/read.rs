//! Reads a constant of any type as a size.
//!
//! A `const fn` can't call a trait's methods, so a type only says where its integers lie.

use std::marker::PhantomData;
use std::mem::offset_of;

use super::known::{Known, Range};
use crate::dim3::Dim3;

/// An integer somewhere in a value.
#[derive(Clone, Copy)]
pub struct Field {
    offset: usize,
    range: Range,
}

impl Field {
    const fn of<T: Integer>(offset: usize) -> Option<Self> {
        Some(Self {
            offset,
            range: T::RANGE,
        })
    }
}

/// A primitive integer. No other crate can name this trait or the next two.
pub trait Integer {
    const RANGE: Range;
}

/// A type that can be a size, whose `FIELDS` are integers inside it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a size",
    label = "write an integer; `block` also takes a tuple of two or three, or a `Dim3`"
)]
pub trait Size {
    const FIELDS: [Option<Field>; 3];
}

/// Says which `FIELDS` of a `T` to read.
pub trait Reader<T> {
    const FIELDS: [Option<Field>; 3];
}

macro_rules! integers {
    ($($integer:ty)*) => {$(
        impl Integer for $integer {
            const RANGE: Range = Range { signed: Self::MIN != 0, bits: Self::BITS };
        }

        #[diagnostic::do_not_recommend]
        impl Size for $integer {
            const FIELDS: [Option<Field>; 3] = [Field::of::<Self>(0), None, None];
        }
    )*};
}

integers!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[diagnostic::do_not_recommend]
impl<X: Integer, Y: Integer> Size for (X, Y) {
    const FIELDS: [Option<Field>; 3] = [
        Field::of::<X>(offset_of!(Self, 0)),
        Field::of::<Y>(offset_of!(Self, 1)),
        None,
    ];
}

#[diagnostic::do_not_recommend]
impl<X: Integer, Y: Integer, Z: Integer> Size for (X, Y, Z) {
    const FIELDS: [Option<Field>; 3] = [
        Field::of::<X>(offset_of!(Self, 0)),
        Field::of::<Y>(offset_of!(Self, 1)),
        Field::of::<Z>(offset_of!(Self, 2)),
    ];
}

#[diagnostic::do_not_recommend]
impl Size for Dim3 {
    const FIELDS: [Option<Field>; 3] = [
        Field::of::<usize>(offset_of!(Self, x)),
        Field::of::<usize>(offset_of!(Self, y)),
        Field::of::<usize>(offset_of!(Self, z)),
    ];
}

/// Stands for a `T` in the method call that picks its reader.
pub struct Subject<T>(PhantomData<T>);

impl<T: Size> Reader<T> for Subject<T> {
    const FIELDS: [Option<Field>; 3] = T::FIELDS;
}

impl<T> Reader<T> for () {
    const FIELDS: [Option<Field>; 3] = [None; 3];
}

/// The first choice of method lookup, for a type that can be a size.
pub trait ReadSize: Sized {
    /// The reader that reads the size.
    fn __reader(self) -> Self {
        self
    }
}

impl<T: Size> ReadSize for Subject<T> {}

/// The second choice, for any type.
pub trait ReadAnything {
    /// The reader that reads nothing.
    fn __reader(&self) {}
}

impl<T> ReadAnything for Subject<T> {}

/// `value` as a size, if its type can be one. Call it as `read(&VALUE, |it| it.__reader())`.
pub const fn read<T, R: Reader<T>>(value: &T, _pick: fn(Subject<T>) -> R) -> Known {
    read_with::<T, R>(value)
}

/// `value`, which must be a size.
pub const fn read_size<T: Size>(value: &T) -> Known {
    read_with::<T, Subject<T>>(value)
}

const fn read_with<T, R: Reader<T>>(value: &T) -> Known {
    let mut axes = [Known::literal(1); 3];
    let mut count = 0;
    while count < 3
        && let Some(Field { offset, range }) = R::FIELDS[count]
    {
        // SAFETY: a `Field` is made only above, from the offset and width of an integer in a `T`.
        let bytes = unsafe {
            let start = std::ptr::from_ref(value).cast::<u8>().add(offset);
            std::slice::from_raw_parts(start, range.bits as usize / 8)
        };
        axes[count] = from_bytes(bytes, range);
        count += 1;
    }
    match count {
        0 => Known::Unknown,
        1 => axes[0],
        _ => Known::shape(axes[0], axes[1], axes[2]),
    }
}

const fn from_bytes(bytes: &[u8], range: Range) -> Known {
    let mut wide = [0; 16];
    // The integer goes to the most significant end, from where a shift extends its sign.
    let top = if cfg!(target_endian = "little") {
        wide.split_at_mut(16 - bytes.len()).1
    } else {
        wide.split_at_mut(bytes.len()).0
    };
    top.copy_from_slice(bytes);
    let value = if range.signed {
        i128::from_ne_bytes(wide) >> (128 - range.bits)
    } else {
        (u128::from_ne_bytes(wide) >> (128 - range.bits)) as i128
    };
    Known::literal(value).cast(Known::Integer(0, range))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_every_kind_of_size() {
        assert_eq!(read(&-3_i16, |it| it.__reader()).integer(), Some(-3));
        assert_eq!(
            read(&u64::MAX, |it| it.__reader()).integer(),
            Some(u64::MAX.into())
        );
        assert_eq!(
            read(&(200_u8, -7_i64), |it| it.__reader()).axes(),
            [200, -7, 1].map(Some)
        );
        assert_eq!(
            read(&(1_u8, 2_u128, 3), |it| it.__reader()).axes(),
            [1, 2, 3].map(Some)
        );
        assert_eq!(
            read(&Dim3::new(4, 5, 6), |it| it.__reader()).axes(),
            [4, 5, 6].map(Some)
        );
    }

    #[test]
    fn the_rest_is_unknown() {
        assert_eq!(read(&2.5, |it| it.__reader()), Known::Unknown);
        assert_eq!(read(&"16", |it| it.__reader()), Known::Unknown);
        assert_eq!(read(&u128::MAX, |it| it.__reader()), Known::Unknown);
    }
}
