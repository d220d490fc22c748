//! Order that fences and atomics carry: flags, tickets and locks.

use kernel_runtime::FindingKind::*;
use kernel_runtime::prelude::*;

use crate::checked::{finds, is_clean};
use crate::computes;

#[derive(Clone, Copy, PartialEq)]
enum Fence {
    No,
    Block,
    Device,
}

#[device]
fn fence(fence: Fence) {
    match fence {
        Fence::No => {}
        Fence::Block => __threadfence_block(),
        Fence::Device => __threadfence(),
    }
}

#[kernel]
fn count_under_lock(lock: &mut u32, count: &mut u32, acquire: Fence, release: Fence) {
    while atomicCAS(lock, 0, 1) != 0 {}
    fence(acquire);
    *count += 1;
    fence(release);
    atomicExch(lock, 0);
}

#[test]
fn a_lock_needs_both_fences_at_the_scope_of_its_threads() {
    use Fence::*;
    for (grid, acquire, release, kinds) in [
        (4, Device, Device, &[][..]),
        (1, Block, Block, &[]),
        (1, Block, Device, &[]),
        (1, Device, Block, &[]),
        (1, No, Block, &[MissingAcquireFence]),
        (4, No, Device, &[MissingAcquireFence]),
        (4, Block, Device, &[MissingAcquireFence]),
        (4, Block, Block, &[DataRace]),
        (4, Device, No, &[DataRace]),
        (1, No, No, &[DataRace]),
    ] {
        computes(
            kinds,
            0,
            grid * 40,
            |count| launch!(count_under_lock<<<grid, 40>>>(&mut 0, count, acquire, release)),
        );
    }
}

#[test]
fn different_locks_order_nothing() {
    #[kernel]
    fn count(locks: &mut [u32], count: &mut u32) {
        let lock = blockIdx.x % locks.len();
        while atomicCAS(&mut locks[lock], 0, 1) != 0 {}
        __threadfence();
        *count += 1;
        __threadfence();
        atomicStore(&mut locks[lock], 0);
    }
    is_clean(|| launch!(count<<<4, 8>>>(&mut [0; 1], &mut 0)));
    finds(
        &[DataRace],
        || launch!(count<<<4, 8>>>(&mut [0; 2], &mut 0)),
    );
}

/// Where the fences of [`last_block`] stand.
#[derive(Clone, Copy, PartialEq)]
enum Fencing {
    ByOneThread,
    ByEveryThread,
    /// By one thread, on the wrong side of the barrier.
    TooEarly,
}

#[kernel]
fn last_block(part: &mut [u32], tickets: &mut usize, out: &mut [u32], fencing: Fencing) {
    #[shared]
    let mut is_last: bool;
    let t = threadIdx.x;
    part[blockIdx.x * blockDim.x + t] = 1;
    if fencing == Fencing::ByEveryThread || (fencing == Fencing::TooEarly && t == 0) {
        __threadfence();
    }
    __syncthreads();
    if t == 0 {
        if fencing == Fencing::ByOneThread {
            __threadfence();
        }
        is_last = atomicAdd(tickets, 1) == gridDim.x - 1;
        if fencing != Fencing::ByEveryThread {
            __threadfence();
        }
    }
    __syncthreads();
    if is_last {
        if fencing == Fencing::ByEveryThread {
            __threadfence();
        }
        out[t] = part.iter().sum();
        if t == 0 {
            *tickets = 0;
        }
    }
}

#[test]
fn a_barrier_extends_a_fence_to_its_block_and_the_last_block_may_reset_the_counter() {
    for (fencing, kinds) in [
        (Fencing::ByOneThread, &[][..]),
        (Fencing::ByEveryThread, &[]),
        (Fencing::TooEarly, &[DataRace]),
    ] {
        computes(
            kinds,
            [0; 8],
            [48; 8],
            |out| launch!(last_block<<<6, 8>>>(&mut [0; 48], &mut 0, out, fencing)),
        );
    }
}

#[test]
fn an_atomic_after_the_fence_is_not_published_by_another() {
    #[kernel]
    fn total(sum: &mut u32, tickets: &mut usize, out: &mut u32, late: bool) {
        if late {
            __threadfence();
        }
        atomicAdd(sum, 1);
        if !late {
            __threadfence();
        }
        if atomicAdd(tickets, 1) == gridDim.x - 1 {
            __threadfence();
            *out = *sum;
        }
    }
    computes(
        &[],
        0,
        20,
        |out| launch!(total<<<20, 1>>>(&mut 0, &mut 0, out, false)),
    );
    finds(
        &[DataRace],
        || launch!(total<<<20, 1>>>(&mut 0, &mut 0, &mut 0, true)),
    );
}

#[test]
fn a_chain_is_transitive_and_a_store_breaks_it() {
    #[kernel(cooperative)]
    fn relay(data: &mut u32, flag: &mut u32, go: &mut u32, middle: u32) {
        if blockIdx.x == 0 {
            *data = 1;
            __threadfence();
            atomicStore(flag, 1);
        } else if blockIdx.x == 1 {
            while atomicLoad(flag) == 0 {}
            if middle == 0 {
                __threadfence();
            }
            if middle == 1 {
                atomicAdd(flag, 1);
            } else {
                atomicStore(flag, 2);
            }
            atomicStore(go, 1);
        } else {
            while atomicLoad(go) == 0 {}
            while atomicLoad(flag) != 2 {}
            __threadfence();
            *data += 1;
        }
    }
    for (middle, kinds) in [(0, &[][..]), (1, &[]), (2, &[DataRace])] {
        computes(
            kinds,
            0,
            2,
            |data| launch!(relay<<<3, 1>>>(data, &mut 0, &mut 0, middle)),
        );
    }
}

#[test]
fn one_reader_in_thousands_that_does_not_report_back_races() {
    #[kernel]
    fn overwrite(x: &mut u32, tickets: &mut usize, careless: usize) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        let seen = *x;
        if i != careless {
            __threadfence();
        }
        if atomicAdd(tickets, 1) == gridDim.x * blockDim.x - 1 {
            __threadfence();
            *x = seen + 1;
        }
    }
    is_clean(|| launch!(overwrite<<<32, 64>>>(&mut 0, &mut 0, usize::MAX)));
    finds(
        &[DataRace],
        || launch!(overwrite<<<32, 64>>>(&mut 0, &mut 0, 777)),
    );
}

#[test]
fn fences_count_in_recursive_and_conditional_code() {
    #[device(recursive)]
    fn deep_fence(depth: u32) {
        if depth == 0 {
            __threadfence_block();
        } else {
            deep_fence(depth - 1);
        }
    }
    #[kernel]
    fn recursive(lock: &mut u32, count: &mut u32) {
        while atomicExch(lock, 1) != 0 {}
        deep_fence(2);
        *count += 1;
        deep_fence(2);
        atomicExch(lock, 0);
    }
    #[kernel]
    fn conditional(lock: &mut u32, count: &mut u32) {
        while atomicExch(lock, 1) != 0 {}
        #[cfg(test)]
        fence(Fence::Block);
        *count += 1;
        #[cfg(test)]
        fence(Fence::Block);
        atomicExch(lock, 0);
    }
    computes(
        &[],
        0,
        8,
        |count| launch!(recursive<<<1, 8>>>(&mut 0, count)),
    );
    computes(
        &[],
        0,
        8,
        |count| launch!(conditional<<<1, 8>>>(&mut 0, count)),
    );
}
