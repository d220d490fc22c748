// The checks of a kernel that the runtime launches. `library.rs` says how this file is read.

//@ LaunchStatus
// The first fault on a stream, as `cuda/real/status.rs` reads it, and the signals of one launch.
struct LaunchStatus {
    unsigned long long check;
    unsigned long long words[4];
    unsigned block[3], thread[3];
    unsigned arrived, has_faulted;
    unsigned long long started;
};

//@ leave_kernel
// Ends the thread. A trap would end the whole context, and every buffer with it.
[[noreturn]] __device__ __forceinline__ void leave_kernel() {
    asm volatile("exit;");
    __builtin_unreachable();
}

//@ leave_with_fault
[[noreturn]] __device__ __forceinline__ void leave_with_fault(
    LaunchStatus* status, unsigned long long check, unsigned long long a = 0, unsigned long long b = 0,
    unsigned long long c = 0, unsigned long long d = 0) {
    if (atomicCAS(&status->check, 0, check) == 0) {
        volatile LaunchStatus* fault = status;
        fault->words[0] = a, fault->words[1] = b, fault->words[2] = c, fault->words[3] = d;
        fault->block[0] = blockIdx.x, fault->block[1] = blockIdx.y, fault->block[2] = blockIdx.z;
        fault->thread[0] = threadIdx.x, fault->thread[1] = threadIdx.y, fault->thread[2] = threadIdx.z;
    }
    store_volatile(&status->has_faulted, 1u);
    leave_kernel();
}

//@ leave_after_fault
// Frees a thread that may be waiting for one that has left.
__device__ __forceinline__ void leave_after_fault(LaunchStatus* status, unsigned turns) {
    if (turns % 1024 == 0 && load_volatile(&status->has_faulted)) leave_kernel();
}

//@ check_time
// The clock starts with the first thread that looks at it.
__device__ __forceinline__ void check_time(
    LaunchStatus* status, unsigned long long check, unsigned turns, unsigned long long nanoseconds) {
    if (turns % 1024 != 0) return;
    leave_after_fault(status, turns);
    unsigned long long now, started = load_volatile(&status->started);
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    if (started == 0) atomicCAS(&status->started, 0, now);
    else if (now > started && now - started > nanoseconds) leave_with_fault(status, check);
}

//@ one_call_deeper
// A stack that overflowed would end the whole context.
__device__ __forceinline__ unsigned one_call_deeper(
    LaunchStatus* status, unsigned long long check, unsigned calls_left) {
    if (calls_left == 0) leave_with_fault(status, check);
    return calls_left - 1;
}

//@ check_that
__device__ __forceinline__ void check_that(LaunchStatus* status, unsigned long long check, bool holds) {
    if (!holds) leave_with_fault(status, check);
}

//@ launched_grid_sync
__device__ inline void launched_grid_sync(LaunchStatus* status) {
    unsigned turns = 0;
    meet_grid(&status->arrived, [&] { leave_after_fault(status, ++turns); });
}

//@ checked_index
__device__ __forceinline__ size_t checked_index(
    LaunchStatus* status, unsigned long long check, size_t index, size_t len) {
    if (__builtin_expect(index >= len, 0)) leave_with_fault(status, check, index, len);
    return index;
}

//@ check_range
__device__ __forceinline__ void check_range(
    LaunchStatus* status, unsigned long long check, size_t from, size_t to, size_t len) {
    if (from > to || to > len) leave_with_fault(status, check, from, to, len);
}

//@ check_equal
__device__ __forceinline__ void check_equal(
    LaunchStatus* status, unsigned long long check, size_t one, size_t other) {
    if (one != other) leave_with_fault(status, check, one, other);
}

//@ check_cast
template <class T>
__device__ __forceinline__ void check_cast(
    LaunchStatus* status, unsigned long long check, const void* start, size_t bytes) {
    const size_t askew = (size_t)start % alignof(T), over = bytes % sizeof(T);
    if (askew != 0 || over != 0) leave_with_fault(status, check, bytes, askew, over);
}

//@ checked_nonzero
template <class T>
__device__ __forceinline__ T checked_nonzero(
    LaunchStatus* status, unsigned long long check, T value) {
    if (value == 0) leave_with_fault(status, check);
    return value;
}

//@ checked_not_local
template <class T>
__device__ __forceinline__ T* checked_not_local(
    LaunchStatus* status, unsigned long long check, T* place) {
    if (__isLocal(place)) leave_with_fault(status, check);
    return place;
}
