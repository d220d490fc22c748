//! Arithmetic on sizes that may or may not be known at compile time.

use crate::dim3::Dim3;

/// What the compiler can tell of an expression's value.
///
/// Whatever would overflow its type is `Unknown`, and left to rustc and the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Known {
    /// A variable, a call, or a constant that is no size.
    Unknown,
    /// An integer, and the range of its type.
    Integer(i128, Range),
    /// A tuple or a `Dim3`.
    Axes([Option<i128>; 3]),
}

/// The values of an integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    pub(super) signed: bool,
    pub(super) bits: u32,
}

impl Range {
    /// That of a literal with no suffix.
    const WIDEST: Self = Self {
        signed: true,
        bits: 128,
    };

    const fn holds(self, value: i128) -> bool {
        if value < 0 {
            self.signed && value.leading_ones() > 128 - self.bits
        } else {
            128 - value.leading_zeros() + self.signed as u32 <= self.bits
        }
    }
}

macro_rules! operations {
    ($($name:ident($a:ident, $b:ident) = $result:expr;)*) => {$(
        #[doc = concat!("As `", stringify!($name), "` on integers.")]
        pub const fn $name(self, other: Self) -> Self {
            let (Self::Integer($a, left), Self::Integer($b, right)) = (self, other) else {
                return Self::Unknown;
            };
            Self::within($result, if right.bits < left.bits { right } else { left })
        }
    )*};
}

macro_rules! operations_by_count {
    ($($name:ident($a:ident, $count:ident) = $result:expr;)*) => {$(
        #[doc = concat!("As `", stringify!($name), "` on integers.")]
        pub const fn $name(self, count: Self) -> Self {
            match (self, count) {
                (Self::Integer($a, range), Self::Integer(count @ 0..127, _)) => {
                    let $count = count as u32;
                    Self::within($result, range)
                }
                _ => Self::Unknown,
            }
        }
    )*};
}

impl Known {
    /// A literal with no suffix.
    pub const fn literal(value: i128) -> Self {
        Self::Integer(value, Range::WIDEST)
    }

    /// A tuple or a `Dim3` with these axes.
    pub const fn shape(x: Self, y: Self, z: Self) -> Self {
        Self::Axes([x.integer(), y.integer(), z.integer()])
    }

    /// As `Dim3::from`.
    pub const fn into_shape(self) -> Self {
        Self::Axes(self.axes())
    }

    /// A field of a tuple or a `Dim3`.
    pub const fn axis(self, index: usize) -> Self {
        match self {
            Self::Axes(axes) => Self::within(axes[index], Range::WIDEST),
            _ => Self::Unknown,
        }
    }

    /// A cast to the type of `example`.
    pub const fn cast(self, example: Self) -> Self {
        match example {
            Self::Integer(_, range) => Self::within(self.integer(), range),
            _ => Self::Unknown,
        }
    }

    operations! {
        add(a, b) = a.checked_add(b);
        sub(a, b) = a.checked_sub(b);
        mul(a, b) = a.checked_mul(b);
        div(a, b) = a.checked_div(b);
        rem(a, b) = a.checked_rem(b);
        bitand(a, b) = Some(a & b);
        bitor(a, b) = Some(a | b);
        bitxor(a, b) = Some(a ^ b);
        min(a, b) = Some(if a < b { a } else { b });
        max(a, b) = Some(if a > b { a } else { b });
        div_ceil(a, b) = if a >= 0 && b > 0 { Some(a / b + (a % b != 0) as i128) } else { None };
        next_multiple_of(a, b) = if a >= 0 && b > 0 { a.checked_add((b - a % b) % b) } else { None };
    }

    operations_by_count! {
        shl(a, count) = a.checked_mul(1 << count);
        shr(a, count) = Some(a >> count);
        pow(a, count) = a.checked_pow(count);
    }

    const fn within(value: Option<i128>, range: Range) -> Self {
        match value {
            Some(value) if range.holds(value) => Self::Integer(value, range),
            _ => Self::Unknown,
        }
    }

    pub(super) const fn integer(self) -> Option<i128> {
        match self {
            Self::Integer(value, _) => Some(value),
            _ => None,
        }
    }

    /// The value as a grid or block.
    pub(super) const fn axes(self) -> [Option<i128>; 3] {
        match self {
            Self::Axes(axes) => axes,
            _ => [self.integer(), Some(1), Some(1)],
        }
    }

    /// The value, if it is a `usize`.
    pub const fn count(self) -> Option<usize> {
        match self.integer() {
            Some(value) if 0 <= value && value <= usize::MAX as i128 => Some(value as usize),
            _ => None,
        }
    }

    /// The value as a grid or block, if each axis is a `usize`.
    pub const fn dim3(self) -> Option<Dim3> {
        let shape = self.into_shape();
        match (
            shape.axis(0).count(),
            shape.axis(1).count(),
            shape.axis(2).count(),
        ) {
            (Some(x), Some(y), Some(z)) => Some(Dim3::new(x, y, z)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const U8: Known = Known::Integer(
        0,
        Range {
            signed: false,
            bits: 8,
        },
    );
    const I8: Known = Known::Integer(
        0,
        Range {
            signed: true,
            bits: 8,
        },
    );

    #[test]
    fn a_cast_keeps_only_what_its_type_holds() {
        for value in -300..300 {
            let literal = Known::literal(value);
            assert_eq!(
                literal.cast(U8).integer(),
                u8::try_from(value).ok().map(i128::from)
            );
            assert_eq!(
                literal.cast(I8).integer(),
                i8::try_from(value).ok().map(i128::from)
            );
        }
    }

    #[test]
    fn operations_agree_with_rust_or_are_unknown() {
        for (a, b) in (0..=255_u8).flat_map(|a| [0, 1, 3, 7, 200].map(|b| (a, b))) {
            let (left, right) = (Known::literal(a.into()).cast(U8), Known::literal(b.into()));
            let cases = [
                (left.add(right), a.checked_add(b)),
                (left.sub(right), a.checked_sub(b)),
                (right.mul(left), a.checked_mul(b)),
                (left.div(right), a.checked_div(b)),
                (left.div_ceil(right), (b > 0).then(|| a.div_ceil(b))),
                (left.next_multiple_of(right), a.checked_next_multiple_of(b)),
            ];
            for (known, expected) in cases {
                assert_eq!(known.integer(), expected.map(i128::from), "{a} and {b}");
            }
        }
        assert_eq!(
            Known::literal(0x81).cast(U8).shl(Known::literal(4)),
            Known::Unknown
        );
    }
}
