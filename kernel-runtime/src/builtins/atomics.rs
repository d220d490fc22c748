//! Atomics and volatile accesses.

device_only! {
    /// Adds `value` to a place in global or shared memory, and returns the old value.
    ///
    /// It takes 32- and 64-bit integers, which wrap, `usize`, `f32`, `f64`, `f16` and `bf16`. Like
    /// all atomics it is relaxed: see [`__threadfence`](crate::__threadfence) to publish data.
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel]
    /// fn histogram(samples: &[u8], bins: &mut [u32]) {
    ///     atomicAdd(&mut bins[samples[threadIdx.x]], 1);
    /// }
    ///
    /// let mut bins = [0; 3];
    /// launch!(histogram<<<1, 5>>>(&[2, 0, 2, 2, 0], &mut bins))?;
    /// assert_eq!(bins, [2, 0, 3]);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    fn atomicAdd<T>(place: &mut T, value: T) -> T;

    /// Subtracts `value` from an integer or float, and returns the old value. See [`atomicAdd`].
    fn atomicSub<T>(place: &mut T, value: T) -> T;

    /// Replaces an integer or float by `value`, and returns the old value. See [`atomicAdd`].
    fn atomicExch<T>(place: &mut T, value: T) -> T;

    /// Lowers an integer to at most `value`, and returns the old value. See [`atomicAdd`].
    fn atomicMin<T>(place: &mut T, value: T) -> T;

    /// Raises an integer to at least `value`, and returns the old value. See [`atomicAdd`].
    fn atomicMax<T>(place: &mut T, value: T) -> T;

    /// Adds 1, or goes to 0 from `limit` or above, and returns the old value. See [`atomicAdd`].
    fn atomicInc(place: &mut u32, limit: u32) -> u32;

    /// Subtracts 1, or goes to `limit` from 0 or from above it, and returns the old value.
    /// See [`atomicAdd`].
    fn atomicDec(place: &mut u32, limit: u32) -> u32;

    /// Ands `value` into an integer, and returns the old value. See [`atomicAdd`].
    fn atomicAnd<T>(place: &mut T, value: T) -> T;

    /// Ors `value` into an integer, and returns the old value. See [`atomicAdd`].
    fn atomicOr<T>(place: &mut T, value: T) -> T;

    /// Xors `value` into an integer, and returns the old value. See [`atomicAdd`].
    fn atomicXor<T>(place: &mut T, value: T) -> T;

    /// Replaces an integer by `value` if it equals `expected`, and returns the old value either
    /// way. See [`atomicAdd`].
    fn atomicCAS<T>(place: &mut T, expected: T, value: T) -> T;

    /// Reads any scalar while other threads may write it atomically: CUDA's `volatile` read.
    fn atomicLoad<T>(place: &T) -> T;

    /// Writes any scalar while other threads may access it atomically: CUDA's `volatile` write.
    fn atomicStore<T>(place: &mut T, value: T);
}
