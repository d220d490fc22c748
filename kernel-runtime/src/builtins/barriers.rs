//! Barriers and fences.

device_only! {
    /// Waits until every thread of the block that hasn't returned is at this call, and orders their
    /// accesses to shared and global memory.
    ///
    /// Under a condition or in a loop, the whole block must agree; otherwise the launch fails with
    /// [`BarrierDivergence`](crate::FindingKind::BarrierDivergence).
    ///
    /// ```
    /// use kernel_runtime::prelude::*;
    ///
    /// #[kernel(block = 4)]
    /// fn reverse(data: &mut [u32]) {
    ///     #[shared]
    ///     let mut copy: [u32; 4];
    ///     copy[threadIdx.x] = data[threadIdx.x];
    ///     __syncthreads();
    ///     data[threadIdx.x] = copy[3 - threadIdx.x];
    /// }
    ///
    /// let mut data = [1, 2, 3, 4];
    /// launch!(reverse<<<1, 4>>>(&mut data))?;
    /// assert_eq!(data, [4, 3, 2, 1]);
    /// # Ok::<(), kernel_runtime::Error>(())
    /// ```
    fn __syncthreads();

    /// [`__syncthreads`], which also counts the threads whose `predicate` is true.
    fn __syncthreads_count(predicate: bool) -> usize;

    /// [`__syncthreads`], which also tells whether `predicate` is true in all threads.
    fn __syncthreads_and(predicate: bool) -> bool;

    /// [`__syncthreads`], which also tells whether `predicate` is true in any thread.
    fn __syncthreads_or(predicate: bool) -> bool;

    /// Waits for the lanes of this warp, and orders their accesses to memory.
    ///
    /// `__syncwarp(mask)` does so for the lanes of a `u32` mask alone.
    fn __syncwarp();

    /// Waits for every thread of the grid, and orders their accesses to memory. The kernel must be
    /// `#[kernel(cooperative)]`.
    fn grid_sync();

    /// Orders this thread's accesses before the fence ahead of those after it, for all threads.
    ///
    /// To publish data, write it, fence, and set a flag with an atomic. To take it up, read the
    /// flag with an atomic, fence, and read the data.
    fn __threadfence();

    /// [`__threadfence`] for the threads of this block alone.
    fn __threadfence_block();

    /// Lets other threads run, as a loop that polls should. On the virtual GPU no time passes.
    fn __nanosleep(nanoseconds: u32);
}
