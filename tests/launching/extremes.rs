//! Launches at the edges of what is allowed, which must neither crash nor hang.

use kernel_runtime::FindingKind;
use kernel_runtime::prelude::*;

use crate::engines::{fails_on_both, lanes, on_both, threads};

fn on_small_stacks(work: impl FnOnce() + Send) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(4);
    pool.stack_size(128 << 10).build().unwrap().install(work);
}

#[test]
fn the_largest_shared_memory_takes_no_stack() {
    const FIXED_WORDS: usize = 48 << 8;
    const DYNAMIC_BYTES: usize = Card::H100.max_shared_bytes_per_block_opt_in - 4 * FIXED_WORDS;
    #[kernel(max_dynamic_shared = DYNAMIC_BYTES)]
    fn last_words(out: &mut [u32]) {
        #[shared]
        let mut fixed: [u32; FIXED_WORDS];
        #[shared]
        let mut dynamic: [u32];
        let t = threadIdx.x;
        fixed[FIXED_WORDS - 1 - t] = t as u32;
        dynamic[dynamic.len() - 1 - t] = dynamic.len() as u32;
        __syncthreads();
        if t == 0 {
            out[blockIdx.x] = fixed[FIXED_WORDS - 1024] + dynamic[dynamic.len() - 1];
        }
    }
    let launch = |out: &mut [u32; 4]| launch!(last_words<<<4, 1024, DYNAMIC_BYTES>>>(out));
    on_small_stacks(|| {
        assert_eq!(on_both([0; 4], launch), [1023 + 45_824; 4]);
        let watched = Gpu::new(Card::H100).checked(true).profiled(true);
        watched.run(|| launch(&mut [0; 4])).unwrap();
    });
}

#[test]
fn a_panic_in_one_block_ends_the_largest_grid() {
    #[kernel]
    fn one_panics(started: &mut usize) {
        assert!(blockIdx.x != 100);
        atomicAdd(started, 1);
    }
    let error = fails_on_both(|| launch!(one_panics<<<(i32::MAX, 65_535, 65_535), 2>>>(&mut 0)));
    assert!(matches!(error.kind(), FindingKind::Panic), "{error}");
}

/// Every access races, in another width than the buffer's. Under valgrind it also shows that no
/// vector move reaches past either end.
#[test]
fn racing_casts_stay_within_their_buffer() {
    #[kernel]
    fn stir<T: DeviceCopy>(cells: &mut [T]) {
        let (bytes, t) = (cells.cast::<u8>(), threadIdx.x);
        let (words, triples) = (bytes.cast::<u32>(), bytes.cast::<[u8; 3]>());
        if t < words.len() {
            words[t] = words[(t * 7 + blockIdx.x) % words.len()] | 0x0101_0101;
        }
        if t < triples.len() {
            triples[t][1] |= bytes[bytes.len() - 1 - t];
        }
        if t < bytes.len() / 8 {
            atomicOr(&mut bytes.cast::<u64>()[t], 0x0202_0202_0202_0202);
        }
    }
    fn stirred<T: DeviceCopy + Default>(bytes: usize, gpu: &Gpu) -> Vec<T> {
        let mut cells = vec![T::default(); bytes / size_of::<T>()];
        gpu.run(|| launch!(stir::<T><<<40, 64>>>(&mut cells)))
            .unwrap();
        cells
    }
    on_small_stacks(|| {
        for (gpu, bytes) in [threads(), lanes()]
            .iter()
            .flat_map(|gpu| [0, 24, 168].map(|n| (gpu, n)))
        {
            assert!(stirred::<u8>(bytes, gpu).iter().all(|&byte| byte < 4));
            let words = stirred::<u64>(bytes, gpu);
            assert!(words.iter().all(|word| word & !0x0303_0303_0303_0303 == 0));
        }
    });
}

#[test]
fn the_longest_slice_of_nothing_is_indexed_like_any_other() {
    #[kernel]
    fn touch(nothings: &mut [[u32; 0]], at: usize, words: &mut usize) {
        nothings[at - threadIdx.x] = nothings[threadIdx.x];
        if threadIdx.x == 0 {
            *words = nothings.cast::<u32>().len();
        }
    }
    let (mut nothings, mut words) = ([[]; usize::MAX], 1);
    for gpu in [
        threads(),
        lanes(),
        Gpu::new(Card::H100).checked(true).profiled(true),
    ] {
        let mut touch_at =
            |at| gpu.run(|| launch!(touch<<<1, 32>>>(&mut nothings, at, &mut words)));
        touch_at(usize::MAX - 1).unwrap();
        assert_eq!(
            touch_at(usize::MAX).unwrap_err().kind(),
            FindingKind::OutOfBounds
        );
        assert_eq!(words, 0);
    }
}
