//! Three-dimensional sizes and positions.

use std::fmt;

/// The size of a grid or block, or a position in one. `x` varies fastest.
///
/// ```
/// use kernel_runtime::Dim3;
///
/// let block = Dim3::from((16, 16));
/// assert_eq!(block.to_string(), "(16, 16, 1)");
/// assert_eq!(block.volume(), 256);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Dim3 {
    /// The first axis.
    pub x: usize,
    /// The second axis.
    pub y: usize,
    /// The third axis.
    pub z: usize,
}

impl Dim3 {
    /// A size or position with the given axes.
    #[inline]
    pub const fn new(x: usize, y: usize, z: usize) -> Self {
        Self { x, y, z }
    }

    /// `x * y * z`, or `usize::MAX` where that would overflow.
    #[inline]
    pub const fn volume(self) -> usize {
        self.x.saturating_mul(self.y).saturating_mul(self.z)
    }
}

impl From<usize> for Dim3 {
    fn from(x: usize) -> Self {
        Self::new(x, 1, 1)
    }
}

impl From<(usize, usize)> for Dim3 {
    fn from((x, y): (usize, usize)) -> Self {
        Self::new(x, y, 1)
    }
}

impl From<(usize, usize, usize)> for Dim3 {
    fn from((x, y, z): (usize, usize, usize)) -> Self {
        Self::new(x, y, z)
    }
}

impl fmt::Display for Dim3 {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("({}, {}, {})", self.x, self.y, self.z))
    }
}
