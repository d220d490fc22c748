//! Sizes as the user wrote them, wide and signed so that none wraps before it is checked.

use std::fmt;

use crate::dim3::Dim3;

/// An integer of any type.
#[diagnostic::on_unimplemented(
    message = "a size in `launch!` must be an integer, not `{Self}`",
    label = "not an integer",
    note = "convert it with `as usize`"
)]
pub trait Size {
    /// The value, or `i128::MAX` if it is larger.
    fn widen(self) -> i128;
}

/// What may stand for a grid or a block.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not the size of a grid or block",
    label = "not a size",
    note = "write an integer, a tuple of two or three integers, or a `Dim3`"
)]
pub trait IntoExtent {
    /// The size on each axis.
    fn into_extent(self) -> Extent;
}

/// The size of a grid or block, not yet checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent(pub(super) [i128; 3]);

impl Extent {
    /// The product of the axes, saturating.
    pub(super) fn volume(self) -> i128 {
        self.0.into_iter().fold(1, i128::saturating_mul)
    }
}

macro_rules! integer_sizes {
    ($($integer:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Size for $integer {
            #[inline]
            fn widen(self) -> i128 {
                i128::try_from(self).unwrap_or(i128::MAX)
            }
        }

        #[diagnostic::do_not_recommend]
        impl IntoExtent for $integer {
            #[inline]
            fn into_extent(self) -> Extent {
                Extent([self.widen(), 1, 1])
            }
        }
    )*};
}

integer_sizes!(i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize);

#[diagnostic::do_not_recommend]
impl<T: Size + Copy> Size for &T {
    fn widen(self) -> i128 {
        (*self).widen()
    }
}

#[diagnostic::do_not_recommend]
impl<T: IntoExtent + Copy> IntoExtent for &T {
    fn into_extent(self) -> Extent {
        (*self).into_extent()
    }
}

#[diagnostic::do_not_recommend]
impl<X: Size, Y: Size> IntoExtent for (X, Y) {
    fn into_extent(self) -> Extent {
        Extent([self.0.widen(), self.1.widen(), 1])
    }
}

#[diagnostic::do_not_recommend]
impl<X: Size, Y: Size, Z: Size> IntoExtent for (X, Y, Z) {
    fn into_extent(self) -> Extent {
        Extent([self.0.widen(), self.1.widen(), self.2.widen()])
    }
}

#[diagnostic::do_not_recommend]
impl IntoExtent for Dim3 {
    #[inline]
    fn into_extent(self) -> Extent {
        (self.x, self.y, self.z).into_extent()
    }
}

impl fmt::Display for Extent {
    /// `256`, `40 × 40` or `4 × 1 × 64`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            [x, 1, 1] => write!(f, "{x}"),
            [x, y, 1] => write!(f, "{x} × {y}"),
            [x, y, z] => write!(f, "{x} × {y} × {z}"),
        }
    }
}
