//! A racy kernel computes nonsense, and nothing worse: every element stays a mix of written values.

use kernel_runtime::prelude::*;

use crate::engines::{lanes, threads};
use crate::on_pool;

#[kernel]
fn scribble<T: DeviceCopy>(one: T, other: T, cells: &mut [T]) {
    let (at, next) = (threadIdx.x % cells.len(), (threadIdx.x + 1) % cells.len());
    cells[at] = if blockIdx.x % 2 == 0 { one } else { other };
    cells[next] = cells[at];
    cells.swap(0, at);
}

fn race<T: DeviceCopy>(one: T, other: T, is_valid: impl Fn(T) -> bool) {
    for gpu in [threads(), lanes()] {
        let mut cells = [one; 33];
        on_pool(4, || {
            gpu.run(|| launch!(scribble::<T><<<500, 64>>>(one, other, &mut cells)))
        })
        .unwrap();
        assert!(cells.into_iter().all(&is_valid));
    }
}

#[test]
fn numbers_are_never_torn() {
    macro_rules! whole {
        ($($one:expr, $other:expr;)*) => {$(
            race($one, $other, |cell| cell == $one || cell == $other);
        )*};
    }
    whole! {
        1u8, 254;
        1i16, -2;
        1.5f32, -1e30;
        1u64, u64::MAX - 1;
        0.1f64, -7e300;
        half::f16::ONE, half::f16::MIN;
    }
    race(true, false, |cell| u8::from(cell) < 2);
    race(0, u128::MAX, |cell| cell.count_ones() % 32 == 0);
}

#[test]
fn structs_and_arrays_mix_only_whole_fields() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Padded(bool, f64, u16);
    race(Padded(true, 0.1, 1), Padded(false, -3e9, 0xff00), |cell| {
        u8::from(cell.0) < 2 && [0.1, -3e9].contains(&cell.1) && [1, 0xff00].contains(&cell.2)
    });
    race([1u16; 3], [0xff00; 3], |cell| {
        cell.iter().all(|part| [1, 0xff00].contains(part))
    });
    race(float4::default(), make_float4(0.1, 0.1, 0.1, 0.1), |cell| {
        [cell.x, cell.y, cell.z, cell.w]
            .iter()
            .all(|part| [0.0, 0.1].contains(part))
    });
}

#[test]
fn neighbours_in_one_word_do_not_overwrite_each_other() {
    #[kernel]
    fn own_byte(words: &mut [u64], pixels: &mut [uchar4]) {
        let b = blockIdx.x;
        for _ in 0..200 {
            words.cast::<u8>()[b] += 1;
            match b % 4 {
                0 => pixels[b / 4].x += 1,
                1 => pixels[b / 4].y += 1,
                2 => pixels[b / 4].z += 1,
                _ => pixels[b / 4].w += 1,
            }
        }
    }
    let (words, pixels) = on_pool(8, || {
        crate::engines::on_both(
            ([0u64; 4], [uchar4::default(); 8]),
            |(words, pixels)| launch!(own_byte<<<32, 1>>>(words, pixels)),
        )
    });
    assert_eq!(words, [u64::from_ne_bytes([200; 8]); 4]);
    assert_eq!(pixels, [make_uchar4(200, 200, 200, 200); 8]);
}

#[test]
fn an_atomic_that_a_cast_has_widened_is_never_torn() {
    #[kernel]
    fn flicker(pair: &mut [uint2], torn: &mut u32) {
        let word = pair.cast::<u64>();
        for turn in 0..100_000u64 {
            if blockIdx.x == 0 {
                atomicStore(&mut word[0], (turn % 2).wrapping_neg());
            } else {
                let seen = atomicLoad(&word[0]);
                *torn += u32::from(seen != 0 && seen != u64::MAX);
            }
        }
    }

    for gpu in [threads(), lanes()] {
        let (mut pair, mut torn) = ([uint2::default()], 0);
        gpu.run(|| on_pool(2, || launch!(flicker<<<2, 1>>>(&mut pair, &mut torn))))
            .unwrap();
        assert_eq!((pair[0].x, torn), (u32::MAX, 0));
    }
}

#[test]
fn a_field_of_a_struct_larger_than_the_stack_can_be_reached() {
    #[derive(Clone, Copy, DeviceCopy)]
    #[repr(C)]
    struct Histogram {
        total: u32,
        bins: [u32; 1 << 20],
    }

    #[kernel]
    fn count(words: &mut [u32]) {
        let histogram = &mut words.cast::<Histogram>()[0];
        histogram.bins[threadIdx.x] = 7;
        atomicAdd(&mut histogram.total, 1);
    }

    for gpu in [threads(), lanes()] {
        let mut words = vec![0; 1 + (1 << 20)];
        gpu.run(|| launch!(count<<<1, 2>>>(&mut words))).unwrap();
        assert_eq!(words[..4], [2, 7, 7, 0]);
    }
}
