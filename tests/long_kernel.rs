//! A kernel of 2,000 lines and 400 barriers compiles, runs and exports: `cargo test --test long_kernel`.

use kernel_runtime::prelude::*;

const STEPS: u32 = 200;

/// Doubles the list of numbers once for each `*`, and then writes ten lines for each.
macro_rules! long_kernel {
    ([* $($stars:tt)*] $($k:literal)*) => { long_kernel!([$($stars)*] $($k)* $($k)*); };
    ([] $($k:literal)*) => {
        #[kernel]
        fn long(data: &mut [u32]) {
            #[shared]
            let mut staged: [u32; 64];
            let t = threadIdx.x;
            let value = data[t];
            $(
                let mixed = value.wrapping_mul(31) ^ $k;
                let mut next = mixed >> 3;
                if mixed % 3 == 0 {
                    next += $k;
                }
                for turn in 0..3 { next = next.rotate_left(turn) ^ mixed; }
                staged[t] = next;
                __syncthreads();
                let value = staged[63 - t] ^ t as u32;
                __syncthreads();
            )*
            data[t] = value;
        }
    };
}

long_kernel!([* * *] 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25);

fn step(value: u32, k: u32) -> u32 {
    let mixed = value.wrapping_mul(31) ^ k;
    let first = (mixed >> 3) + if mixed.is_multiple_of(3) { k } else { 0 };
    (0..3).fold(first, |next, turn| next.rotate_left(turn) ^ mixed)
}

#[test]
fn it_agrees_with_plain_rust() -> Result<(), kernel_runtime::Error> {
    let mut data: [u32; 64] = std::array::from_fn(|t| t as u32);
    let expected = (0..STEPS).fold(data, |data, number| {
        std::array::from_fn(|t| step(data[63 - t], number % 25 + 1) ^ t as u32)
    });
    launch!(long<<<1, 64>>>(&mut data))?;
    assert_eq!(data, expected);
    assert!(long.why_not_lanes().unwrap().contains("too long"));
    assert_eq!(long.cuda_source()?.matches("__syncthreads").count(), 400);
    Ok(())
}
