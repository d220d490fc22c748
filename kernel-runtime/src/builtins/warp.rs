//! Shuffles and votes.

/// The mask of all 32 lanes of a warp.
///
/// Bit `n` of a mask stands for lane `n`. A caller must be in its own mask, and every lane that is
/// named must make the same call with the same mask, or have returned. Otherwise the launch fails
/// with [`InvalidMask`](crate::FindingKind::InvalidMask). Shuffles and votes order no memory.
pub const FULL_MASK: u32 = u32::MAX;

device_only! {
    /// The `value` of lane `source`, among the lanes of a [mask](FULL_MASK).
    ///
    /// A shuffle moves any [`DeviceCopy`](crate::DeviceCopy) value, and its lane number may be of
    /// any integer type. A fourth argument, `width`, splits the warp into segments of that power
    /// of two; `source` then counts from the start of the segment, and wraps.
    fn __shfl_sync<T>(mask: u32, value: T, source: usize) -> T;

    /// The `value` of the lane `delta` below, or this lane's own if that is before the segment.
    /// See [`__shfl_sync`].
    fn __shfl_up_sync<T>(mask: u32, value: T, delta: usize) -> T;

    /// The `value` of the lane `delta` above, or this lane's own if that is past the segment.
    /// See [`__shfl_sync`].
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel(block = warpSize)]
    /// fn warp_sum(total: &mut usize) {
    ///     let mut sum = threadIdx.x;
    ///     for delta in [16, 8, 4, 2, 1] {
    ///         sum += __shfl_down_sync(FULL_MASK, sum, delta);
    ///     }
    ///     if threadIdx.x == 0 {
    ///         *total = sum;
    ///     }
    /// }
    ///
    /// let mut total = 0;
    /// launch!(warp_sum<<<1, warpSize>>>(&mut total))?;
    /// assert_eq!(total, (0..32).sum());
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    fn __shfl_down_sync<T>(mask: u32, value: T, delta: usize) -> T;

    /// The `value` of the lane whose number is this one's xor `bits`, or this lane's own if that is
    /// in a later segment. See [`__shfl_sync`].
    fn __shfl_xor_sync<T>(mask: u32, value: T, bits: usize) -> T;

    /// The lanes of a [mask](FULL_MASK) whose `predicate` is true.
    fn __ballot_sync(mask: u32, predicate: bool) -> u32;

    /// Whether `predicate` is true in any lane of a [mask](FULL_MASK).
    fn __any_sync(mask: u32, predicate: bool) -> bool;

    /// Whether `predicate` is true in all lanes of a [mask](FULL_MASK).
    fn __all_sync(mask: u32, predicate: bool) -> bool;

    /// The lanes of this warp that are at this call. It is a snapshot, and promises no convergence.
    fn __activemask() -> u32;

    /// The lanes of a [mask](FULL_MASK) whose `value`, a scalar, has the same bits as this lane's.
    fn __match_any_sync<T>(mask: u32, value: T) -> u32;

    /// The lanes of a [mask](FULL_MASK) if `value`, a scalar, has the same bits in all, or else 0.
    fn __match_all_sync<T>(mask: u32, value: T) -> u32;

    /// The wrapping sum of `value`, a `u32` or `i32`, over the lanes of a [mask](FULL_MASK).
    fn __reduce_add_sync<T>(mask: u32, value: T) -> T;

    /// The least `value`, a `u32` or `i32`, among the lanes of a [mask](FULL_MASK).
    fn __reduce_min_sync<T>(mask: u32, value: T) -> T;

    /// The greatest `value`, a `u32` or `i32`, among the lanes of a [mask](FULL_MASK).
    fn __reduce_max_sync<T>(mask: u32, value: T) -> T;

    /// The bitwise and of `value`, a `u32` or `i32`, over the lanes of a [mask](FULL_MASK).
    fn __reduce_and_sync<T>(mask: u32, value: T) -> T;

    /// The bitwise or of `value`, a `u32` or `i32`, over the lanes of a [mask](FULL_MASK).
    fn __reduce_or_sync<T>(mask: u32, value: T) -> T;

    /// The bitwise xor of `value`, a `u32` or `i32`, over the lanes of a [mask](FULL_MASK).
    fn __reduce_xor_sync<T>(mask: u32, value: T) -> T;
}
