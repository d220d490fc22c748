//! Atomics, against recordings from an H100 and under contention.

use half::{bf16, f16};
use kernel_runtime::FindingKind::Unsupported;
use kernel_runtime::prelude::*;
use kernel_runtime::{Error, Report};

use crate::engines::{Bits, fails_on_both, on_both};
use crate::table::{Row, rows};
use crate::{assert_says, on_pool};

/// The bits that the row's atomic returns and leaves, or `None` if it is none of these.
macro_rules! perform {
    ($row:ident, $type:ident: $($op:ident($($operand:ident),+))*) => {
        match ($row.text("op"), $row.text("operand_type")) {
            $((stringify!($op), stringify!($type)) => {
                #[kernel]
                fn call(in_shared: bool, $($operand: $type,)+ cells: &mut [$type; 2]) {
                    #[shared]
                    let mut cell: $type;
                    if in_shared {
                        cell = cells[1];
                        cells[0] = $op(&mut cell, $($operand),+);
                        cells[1] = cell;
                    } else {
                        cells[0] = $op(&mut cells[1], $($operand),+);
                    }
                }
                let value = |column| $row.optional::<$type>(column).unwrap();
                let in_shared = $row.text("space") == "shared";
                let cells = on_both([$type::default(), value("a")], |cells| {
                    launch!(call<<<1, 1>>>(in_shared, $(value(stringify!($operand)),)+ cells))
                });
                Some(cells.map(|cell| cell.bits()[0] & u128::MAX >> (128 - 8 * size_of::<$type>())))
            })*
            _ => None,
        }
    };
}

fn perform(row: &Row) -> Option<[u128; 2]> {
    perform!(row, u32: atomicAdd(b) atomicSub(b) atomicExch(b) atomicMin(b) atomicMax(b)
        atomicInc(b) atomicDec(b) atomicAnd(b) atomicOr(b) atomicXor(b))
    .or(perform!(row, i32: atomicAdd(b) atomicSub(b) atomicMin(b) atomicMax(b) atomicCAS(b, c)))
    .or(perform!(row, u64: atomicAdd(b) atomicMin(b) atomicMax(b) atomicCAS(b, c)))
    .or(perform!(row, i64: atomicMin(b) atomicMax(b)))
    .or(perform!(row, f32: atomicAdd(b)))
    .or(perform!(row, f64: atomicAdd(b)))
}

#[test]
fn every_recorded_atomic_is_reproduced() {
    let rows = rows(include_str!("../data/atomics.csv"));
    assert_eq!(rows.len(), 166);
    for row in rows {
        let bits = |column| u128::from_str_radix(&row.text(column)[2..], 16).unwrap();
        let recorded = [bits("result_bits"), bits("memory_after_bits")];
        assert_eq!(perform(&row), Some(recorded), "{row:?}");
    }
}

#[test]
fn an_atomic_and_an_assignment_share_a_buffer() {
    #[kernel]
    fn take(x: &mut [u32]) {
        x[1] = atomicAdd(&mut x[0], 1);
    }
    assert_eq!(on_both([10, 0], |x| launch!(take<<<1, 1>>>(x))), [11, 10]);
}

#[test]
fn a_retry_loop_builds_a_float_addition() {
    #[kernel]
    fn add(total: &mut f32) {
        #[shared]
        let mut cell: u32;
        if threadIdx.x == 0 {
            cell = 0.0f32.to_bits();
        }
        __syncthreads();
        let mut old = atomicLoad(&cell);
        loop {
            let assumed = old;
            old = atomicCAS(
                &mut cell,
                assumed,
                (f32::from_bits(assumed) + 1.0).to_bits(),
            );
            if old == assumed {
                break;
            }
        }
        __syncthreads();
        if threadIdx.x == 0 {
            *total = f32::from_bits(cell);
        }
    }
    assert_eq!(on_both(0.0, |total| launch!(add<<<1, 64>>>(total))), 64.0);
}

#[derive(Clone, Copy, DeviceCopy)]
struct Padded {
    seen: bool,
    count: u64,
    low: i32,
}
crate::engines::bits_of_fields!(Padded: seen count low);

#[test]
fn no_update_is_lost_between_workers() {
    #[kernel]
    fn hammer(fields: &mut Padded, bytes: &mut [u8], wide: &mut [u64], halves: &mut [float2]) {
        let i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicStore(&mut fields.seen, true);
        atomicAdd(&mut fields.count, 1);
        atomicMin(&mut fields.low, -(i as i32));
        atomicAdd(&mut bytes.cast::<u32>()[1], 1);
        atomicAdd(&mut wide.cast::<u32>()[i % 2], 1);
        atomicAdd(&mut halves[0].y, 0.5);
    }
    let fields = Padded {
        seen: false,
        count: 0,
        low: 0,
    };
    let memory = (fields, [0u8; 8], [0u64], [float2::default()]);
    let (fields, bytes, wide, halves) = on_pool(4, || {
        on_both(
            memory,
            |(a, b, c, d)| launch!(hammer<<<1000, 100>>>(a, b, c, d)),
        )
    });
    assert_eq!(
        (fields.seen, fields.count, fields.low),
        (true, 100_000, -99_999)
    );
    assert_eq!(bytes[4..], 100_000u32.to_ne_bytes());
    assert_eq!(wide, [50_000 << 32 | 50_000]);
    assert_eq!(halves, [make_float2(0.0, 50_000.0)]);
}

#[test]
fn half_floats_and_usize_add_atomically() {
    #[kernel]
    fn count(a: &mut f16, b: &mut bf16, n: &mut usize) {
        atomicAdd(a, f16::ONE);
        atomicAdd(b, bf16::ONE);
        atomicMax(n, blockIdx.x);
    }
    let sums = on_both(
        (f16::ZERO, bf16::ZERO, 0),
        |(a, b, n)| launch!(count<<<10, 20>>>(a, b, n)),
    );
    assert_eq!(sums, (f16::from_f32(200.0), bf16::from_f32(200.0), 9));
}

/// The launch fails on `older`, naming `capability`, and runs on `newer`.
#[track_caller]
fn needs(older: Card, capability: &str, newer: Card, launch: impl Fn() -> Result<Report, Error>) {
    let error = Gpu::new(older).run(|| fails_on_both(&launch));
    assert_eq!(error.kind(), Unsupported);
    let needed = format!("needs compute capability {capability}");
    assert_says(&error, &[&needed, older.name]);
    Gpu::new(newer).run(|| on_both(0, |_| launch()));
}

#[test]
fn a_built_in_that_the_card_lacks_is_unsupported() {
    macro_rules! since {
        ($older:ident, $capability:literal, $newer:ident, |$place:ident: $type:ty| $call:expr) => {{
            #[kernel]
            fn uses($place: &mut $type) {
                $call;
            }
            needs(Card::$older, $capability, Card::$newer, || {
                launch!(uses<<<1, 32>>>(&mut <$type>::default()))
            });
        }};
    }
    since!(
        GEFORCE_8800_GTX,
        "1.1",
        GEFORCE_8600_GT,
        |x: u32| atomicAdd(x, 1)
    );
    since!(GEFORCE_8600_GT, "1.2", GTX_280, |x: u64| atomicAdd(x, 1));
    since!(GEFORCE_8600_GT, "1.2", GTX_280, |_x: u32| __any_sync(
        FULL_MASK, true
    ));
    since!(GTX_280, "2.0", GTX_460, |x: f32| atomicAdd(x, 1.0));
    since!(GTX_280, "2.0", GTX_460, |_x: u32| __ballot_sync(
        FULL_MASK, true
    ));
    since!(GTX_280, "2.0", GTX_460, |_x: u32| __syncthreads_count(true));
    since!(GTX_460, "3.0", TEGRA_K1, |_x: u32| __shfl_sync(
        FULL_MASK, 1, 0
    ));
    since!(GTX_460, "3.5", K40, |x: u64| atomicMax(x, 1));
    since!(K40, "6.0", GTX_1080, |x: f64| atomicAdd(x, 1.0));
    since!(GTX_1080, "7.0", V100, |x: f16| atomicAdd(x, f16::ONE));
    since!(GTX_1080, "7.0", V100, |_x: u32| __match_any_sync(
        FULL_MASK, 1
    ));
    since!(GTX_1080, "7.0", V100, |_x: u32| __nanosleep(1));
    since!(T4, "8.0", A100, |x: bf16| atomicAdd(x, bf16::ONE));
    since!(T4, "8.0", A100, |_x: u32| __reduce_add_sync(FULL_MASK, 1));

    #[kernel]
    fn in_shared() {
        #[shared]
        let mut cell: u32;
        atomicExch(&mut cell, 1);
    }
    needs(
        Card::GEFORCE_8600_GT,
        "1.2",
        Card::GTX_280,
        || launch!(in_shared<<<1, 1>>>()),
    );
}
