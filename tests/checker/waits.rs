//! Which waits between blocks are portable, and which exits are warned of.

use kernel_runtime::FindingKind::*;
use kernel_runtime::prelude::*;

use crate::checked::{finds, is_clean};
use crate::computes;

#[device]
fn look_back(flags: &mut [usize], number: usize) {
    if number > 0 {
        while atomicLoad(&flags[number - 1]) == 0 {}
    }
    atomicStore(&mut flags[number], 1);
}

#[test]
fn looking_back_is_portable_by_ticket_and_not_by_index() {
    #[kernel]
    fn chain(flags: &mut [usize], tickets: &mut usize, by_ticket: bool) {
        #[shared]
        let mut number: usize;
        if threadIdx.x == 0 {
            number = if by_ticket {
                atomicAdd(tickets, 1)
            } else {
                blockIdx.x
            };
        }
        __syncthreads();
        if threadIdx.x == 1 {
            look_back(flags, number);
        }
    }
    is_clean(|| launch!(chain<<<16, 2>>>(&mut [0; 16], &mut 0, true)));
    let found = finds(
        &[UnportableWait],
        || launch!(chain<<<16, 2>>>(&mut [0; 16], &mut 0, false)),
    );
    assert_eq!((found.len(), found[0].count()), (1, 15));
}

#[test]
fn waits_within_a_block_or_a_cooperative_grid_are_portable() {
    #[kernel(cooperative)]
    fn cooperative(flags: &mut [usize]) {
        look_back(flags, blockIdx.x);
    }
    #[kernel]
    fn within(flags: &mut [usize]) {
        look_back(&mut flags[blockIdx.x * 4..], threadIdx.x);
    }
    is_clean(|| launch!(cooperative<<<16, 1>>>(&mut [0; 16])));
    is_clean(|| launch!(within<<<4, 4>>>(&mut [0; 16])));
}

#[test]
fn taking_turns_by_index_is_unportable_and_a_ticket_lock_is_not() {
    #[kernel]
    fn turns(next: &mut usize, serving: &mut usize, by_ticket: bool) {
        let mine = if by_ticket {
            atomicAdd(next, 1)
        } else {
            blockIdx.x
        };
        while atomicLoad(serving) != mine {}
        atomicAdd(serving, 1);
    }
    computes(
        &[],
        0,
        64,
        |serving| launch!(turns<<<8, 8>>>(&mut 0, serving, true)),
    );
    computes(
        &[UnportableWait],
        0,
        8,
        |serving| launch!(turns<<<8, 1>>>(&mut 0, serving, false)),
    );
}

#[test]
fn locks_and_retry_loops_are_portable() {
    #[kernel]
    fn test_and_set(lock: &mut u32, count: &mut u32) {
        loop {
            while atomicLoad(lock) != 0 {}
            if atomicExch(lock, 1) == 0 {
                break;
            }
        }
        __threadfence();
        *count += 1;
        __threadfence();
        atomicStore(lock, 0);
    }
    #[kernel]
    fn sequence_lock(version: &mut u32) {
        if blockIdx.x == 0 {
            atomicAdd(version, 1);
            atomicAdd(version, 1);
        } else {
            while atomicLoad(version) % 2 == 1 {}
        }
    }
    #[kernel]
    fn maximum(top: &mut usize) {
        loop {
            let old = atomicLoad(top);
            if old >= blockIdx.x || atomicCAS(top, old, blockIdx.x) == old {
                break;
            }
        }
    }
    computes(
        &[],
        0,
        64,
        |count| launch!(test_and_set<<<8, 8>>>(&mut 0, count)),
    );
    is_clean(|| launch!(sequence_lock<<<8, 1>>>(&mut 0)));
    computes(&[], 0, 7, |top| launch!(maximum<<<8, 2>>>(top)));
}

#[test]
fn a_retry_loop_may_end_on_a_value_that_another_block_stored() {
    #[kernel]
    fn maximum(top: &mut usize) {
        if blockIdx.x == 0 {
            atomicMax(top, 100);
        }
        loop {
            let old = atomicLoad(top);
            if old >= blockIdx.x || atomicCAS(top, old, blockIdx.x) == old {
                break;
            }
        }
    }
    computes(&[], 0, 100, |top| launch!(maximum<<<8, 1>>>(top)));
}

#[test]
fn waiting_for_a_block_that_was_seen_to_start_is_portable() {
    #[kernel]
    fn follow(started: &mut u32, done: &mut u32) {
        if blockIdx.x == 0 {
            atomicStore(started, 1);
            atomicStore(done, 1);
        } else if atomicLoad(started) == 1 {
            while atomicLoad(done) == 0 {}
        }
    }
    is_clean(|| launch!(follow<<<8, 1>>>(&mut 0, &mut 0)));
}

#[test]
fn a_counter_that_every_thread_adds_to_is_no_ticket() {
    #[kernel]
    fn meet(counter: &mut usize) {
        let threads = gridDim.x * blockDim.x;
        let goal = (atomicAdd(counter, 1) / threads + 1) * threads;
        while atomicLoad(counter) < goal {}
    }
    finds(&[UnportableWait], || launch!(meet<<<2, 8>>>(&mut 0)));
}

#[test]
fn an_exit_is_warned_of_only_if_others_then_wait() {
    #[device]
    fn leave_early(x: &mut [u32]) {
        if threadIdx.x >= 4 {
            return;
        }
        x[threadIdx.x] += 1;
    }
    #[kernel]
    fn leave(x: &mut [u32], last_barrier: bool) {
        leave_early(x);
        __syncthreads();
        x[4 + threadIdx.x] = 1;
        if threadIdx.x >= 4 {
            return;
        }
        if last_barrier {
            __syncthreads();
            x[threadIdx.x] += x[8 + threadIdx.x];
        }
    }
    is_clean(|| launch!(leave<<<1, 8>>>(&mut [0; 12], false)));
    finds(
        &[ExitBeforeBarrier],
        || launch!(leave<<<1, 8>>>(&mut [0; 12], true)),
    );
}

#[test]
fn syncwarp_follows_the_lanes_in_its_mask_that_have_exited() {
    #[kernel]
    fn leave(x: &mut [u32]) {
        x[threadIdx.x] = 1;
        if threadIdx.x >= 16 {
            return;
        }
        __syncwarp();
        x[threadIdx.x] += x[16 + threadIdx.x];
    }
    is_clean(|| launch!(leave<<<1, 32>>>(&mut [0; 32])));
}
