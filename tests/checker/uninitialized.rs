//! Reads of shared memory and of `DeviceBuffer::uninit` that nothing has written.

use kernel_runtime::FindingKind::*;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Report};

use crate::checked::{finds, is_clean};

#[kernel]
fn fill_every(x: &mut [u32], step: usize) {
    let i = (blockIdx.x * blockDim.x + threadIdx.x) * step;
    if i < x.len() {
        x[i] = 1;
    }
}

fn read(x: &DeviceBuffer<u32>, index: usize) -> Result<Report, Error> {
    #[kernel]
    fn read(x: &[u32], out: &mut u32) {
        *out = x[0];
    }
    launch!(read<<<1, 1>>>(x.slice(index..), &mut 0))
}

#[test]
fn a_buffer_remembers_each_element_that_a_launch_wrote() {
    let after_filling = |index| {
        let mut x = DeviceBuffer::uninit(2000)?;
        launch!(fill_every<<<8, 64>>>(x.slice_mut(100..), 3))?;
        launch!(fill_every<<<1, 2>>>(x.slice_mut(104..), 1))?;
        read(&x, index)
    };
    for written in [100, 103, 104, 105, 106, 1633] {
        is_clean(|| after_filling(written));
    }
    for unwritten in [0, 99, 101, 107, 1634, 1636] {
        finds(&[UninitializedRead], || after_filling(unwritten));
    }
}

#[test]
fn the_host_initializes_a_buffer_and_a_copy_keeps_its_gaps() {
    type Change = fn(&mut DeviceBuffer<u32>) -> Result<(), Error>;
    let changes: [(Change, &[_]); 5] = [
        (|x| x.fill(0), &[]),
        (|x| x.copy_from_slice(&[0; 4]), &[]),
        (|x| x.copy_from(&DeviceBuffer::zeroed(4)?), &[]),
        (
            |x| x.fill(0).and(x.copy_from(&DeviceBuffer::uninit(4)?)),
            &[UninitializedRead],
        ),
        (
            |x| x.copy_from_slice(&[0; 3]).or(Ok(())),
            &[UninitializedRead],
        ),
    ];
    for (change, kinds) in changes {
        finds(kinds, || {
            let mut x = DeviceBuffer::uninit(4)?;
            change(&mut x)?;
            read(&x, 1)
        });
    }
}

#[test]
fn an_unchecked_launch_may_have_written_all_that_it_was_given() {
    for (index, kinds) in [(1, &[UninitializedRead][..]), (3, &[])] {
        finds(kinds, || {
            let mut x = DeviceBuffer::uninit(4)?;
            let unchecked = Gpu::current().checked(false);
            unchecked.run(|| launch!(fill_every<<<1, 1>>>(x.slice_mut(2..), 1)))?;
            read(&x, index)
        });
    }
}

#[test]
fn an_update_reads_and_a_store_does_not() {
    #[kernel]
    fn touch(x: &mut u32, how: u32) {
        match how {
            0 => *x = 0,
            1 => atomicStore(x, 0),
            2 => {
                atomicExch(x, 0);
            }
            4 => assert_eq!(atomicExch(x, 0), 0),
            3 => *x |= 1,
            _ => _ = atomicAdd(x, 1),
        }
        *x |= 1;
    }
    for how in 0..6 {
        let kinds = if how < 3 {
            &[][..]
        } else {
            &[UninitializedRead]
        };
        finds(
            kinds,
            || launch!(touch<<<1, 1>>>(&mut DeviceBuffer::uninit(1)?, how)),
        );
    }
}

#[test]
fn each_block_starts_with_unwritten_shared_memory() {
    #[kernel]
    fn inherit(out: &mut [u32]) {
        #[shared]
        let mut s: [u32];
        if blockIdx.x != 3 {
            s[1] = 1;
        }
        out[blockIdx.x] = s[1];
    }
    let found = finds(
        &[UninitializedRead],
        || launch!(inherit<<<8, 1, 8>>>(&mut [0; 8])),
    );
    assert_eq!(found[0].sites()[0].block, Some(Dim3::new(3, 0, 0)));
    assert_eq!(found[0].count(), 1);
}

#[test]
fn padding_need_not_be_written_and_bytes_of_a_number_must() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Padded {
        tag: u8,
        value: u64,
    }
    #[kernel]
    fn by_fields(x: &mut [Padded], writes: bool) {
        if writes {
            x[0].tag = 1;
            x[0].value = 2;
        }
        x[1] = x[0];
    }
    #[kernel]
    fn by_bytes(out: &mut u32, bytes: usize) {
        #[shared]
        let mut word: [u32; 1];
        word.cast::<u8>()[..bytes].fill(1);
        *out = word[0];
    }
    is_clean(|| {
        let mut x = DeviceBuffer::uninit(2)?;
        launch!(by_fields<<<1, 1>>>(&mut x, true))?;
        launch!(by_fields<<<1, 1>>>(&mut x, false))
    });
    finds(
        &[UninitializedRead],
        || launch!(by_fields<<<1, 1>>>(&mut DeviceBuffer::uninit(2)?, false)),
    );
    is_clean(|| launch!(by_bytes<<<1, 1>>>(&mut 0, 4)));
    finds(
        &[UninitializedRead],
        || launch!(by_bytes<<<1, 1>>>(&mut 0, 3)),
    );
}

#[test]
fn an_unwritten_index_comes_before_what_it_leads_to() {
    #[kernel]
    fn scatter(out: &mut [usize], shift: usize) {
        #[shared]
        let mut index: [usize; 2];
        let i = index[threadIdx.x];
        out[i + shift] += 1;
    }
    finds(
        &[UninitializedRead, OutOfBounds],
        || launch!(scatter<<<1, 2>>>(&mut [0; 2], 2)),
    );
    finds(
        &[UninitializedRead, DataRace],
        || launch!(scatter<<<1, 2>>>(&mut [0; 2], 0)),
    );
}
