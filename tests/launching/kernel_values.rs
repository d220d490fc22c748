//! Kernels as values, their options, and `#[derive(DeviceCopy)]`, under strict lints.

#![deny(warnings, clippy::pedantic, unused_qualifications, unused_lifetimes)]

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, FindingKind};

/// Adds `amount` to each element.
#[kernel]
pub fn add(amount: i32, data: &mut [i32]) {
    data[threadIdx.x] += amount;
}

#[kernel]
fn multiply(factor: i32, data: &mut [i32]) {
    data[threadIdx.x] *= factor;
}

#[kernel(launch_bounds = 2)]
fn subtract(amount: i32, data: &mut [i32]) {
    data[threadIdx.x] -= amount;
}

#[cfg(any())]
#[kernel]
fn add(_: NoSuchType) {}

type Update = (i32, Mut<[i32]>);

fn by_reference(kernel: &impl Kernel<Params = Update>, data: &mut [i32]) -> Result<(), Error> {
    launch!(kernel<<<1, data.len()>>>(3, data)).map(drop)
}

fn thrice(kernel: impl Kernel<Params = Update>, data: &mut [i32]) -> Result<(), Error> {
    launch!(kernel<<<1, 2>>>(1, data))?;
    launch!(kernel<<<1, const { 2 }>>>(2, data))?;
    by_reference(&&kernel, data)
}

fn refusal<T: std::fmt::Debug>(result: Result<T, Error>) -> FindingKind {
    result.unwrap_err().kind()
}

#[test]
fn a_kernel_can_be_passed_on() -> Result<(), Error> {
    let mut data = [1, 2];
    thrice(add, &mut data)?;
    thrice(multiply, &mut data)?;
    thrice(subtract, &mut data)?;
    assert_eq!(data, [36, 42]);
    Ok(())
}

#[test]
fn limits_hidden_behind_impl_kernel_hold_at_launch() {
    fn three_threads(kernel: impl Kernel<Params = Update>) -> Result<(), Error> {
        launch!(kernel<<<1, 3>>>(1, &mut [0; 3])).map(drop)
    }
    three_threads(add).unwrap();
    assert_eq!(
        refusal(three_threads(subtract)),
        FindingKind::InvalidConfiguration
    );
}

#[test]
fn kernels_can_be_stored_together_and_shadowed() -> Result<(), Error> {
    let mut data = [1];
    let table = [add, multiply];
    for kernel in &table {
        launch!(kernel<<<1, 1>>>(5, &mut data))?;
    }
    launch!(table[0]<<<1, 1>>>(1, &mut data))?;
    let add = data[0];
    assert_eq!(add, 31);
    assert_eq!(table.map(|kernel| kernel.name()), ["add", "multiply"]);
    Ok(())
}

#[test]
fn a_kernel_describes_itself() {
    #[kernel(registers = 64)]
    fn r#move<T: DeviceCopy, const N: usize>(out: &mut T) {
        #[shared]
        let mut tile: [T; N];
        #[shared]
        let mut count: u32;
        tile[0] = *out;
        count = 1;
    }
    assert_eq!(r#move::<u8, 1>.name(), "move");
    assert_eq!(r#move::<f64, 100>.static_shared_bytes(), 804);
    assert_eq!(add.static_shared_bytes(), 0);
}

#[test]
fn the_suggested_block_heeds_the_options() {
    #[kernel(block = (8, 12))]
    fn fixed() {}
    #[kernel(block = 1024)]
    fn wide() {}
    #[kernel(arch = "sm_13")]
    fn old() {}
    #[kernel(registers = 162)]
    fn hungry() {}

    assert_eq!(add.suggested_block(&Card::H100), 1024);
    assert_eq!(subtract.suggested_block(&Card::H100), 2);
    assert_eq!(fixed.suggested_block(&Card::H100), 96);
    assert_eq!(wide.suggested_block(&Card::GTX_280), 0);
    assert_eq!(old.suggested_block(&Card::H100), 512);
    assert_eq!(hungry.suggested_block(&Card::RTX_4090), 384);
}

const SIDE: u8 = 4;
const SHAPE: Dim3 = Dim3::new(2, 3, 4);
const ARCH: &str = "sm_13";

#[test]
fn options_are_constant_expressions_and_admit_sizes_at_their_limits() -> Result<(), Error> {
    #[kernel(block = (SIDE, SIDE * 2), launch_bounds = warpSize, registers = 8 + 8, fast_math,)]
    fn shaped() {
        const SIDE: u8 = 1;
        assert_eq!(blockDim.z, SIDE.into());
    }
    #[kernel(block = SHAPE, max_dynamic_shared = 100_000, allow(data_race, inactive_lane), deny(same_value_race))]
    fn cube() {}
    #[kernel(launch_bounds = 330)]
    fn bounded() {}
    #[kernel(arch = ARCH)]
    fn old() {}

    launch!(shaped<<<1, (4, 8, 1)>>>())?;
    launch!(cube<<<1, SHAPE, 100_000>>>())?;
    launch!(bounded<<<1, 330>>>())?;
    launch!(bounded<<<1, (7, 47)>>>())?;
    launch!(old<<<65_535, 1>>>())?;
    launch!(old<<<1, 512>>>())?;

    let one = 1;
    assert_eq!(
        refusal(launch!(shaped<<<1, (8, 4 * one)>>>())),
        FindingKind::InvalidConfiguration
    );
    assert_eq!(
        refusal(launch!(bounded<<<1, 330 + one>>>())),
        FindingKind::InvalidConfiguration
    );
    Ok(())
}

#[test]
fn options_may_use_the_kernel_s_generics() -> Result<(), Error> {
    #[kernel(block = (N, 2))]
    fn exact<const N: usize>() {}
    #[kernel(launch_bounds = WARPS * 32)]
    fn computed<const WARPS: u32>() {}

    fn run<const N: usize>() -> Result<(), Error> {
        launch!(exact::<N><<<1, (N, 2)>>>())?;
        launch!(exact::<N><<<1, (const { N }, 2)>>>()).map(drop)
    }
    run::<5>()?;
    launch!(exact::<3><<<1, (3, 2)>>>())?;
    launch!(computed::<2><<<1, 64>>>())?;
    assert_eq!(
        refusal(launch!(computed::<2><<<1, 65>>>())),
        FindingKind::InvalidConfiguration
    );
    Ok(())
}

#[test]
fn a_literal_block_may_suit_one_instance_of_a_generic_kernel() -> Result<(), Error> {
    #[kernel(block = N)]
    fn exact<const N: usize>(out: &mut usize) {
        atomicAdd(out, 1);
    }
    fn run<const N: usize>(out: &mut usize) -> Result<(), Error> {
        launch!(exact::<N><<<1, 8>>>(out)).map(drop)
    }
    let mut threads = 0;
    run::<8>(&mut threads)?;
    assert_eq!(threads, 8);
    assert_eq!(
        refusal(run::<4>(&mut threads)),
        FindingKind::InvalidConfiguration
    );
    Ok(())
}

#[test]
fn a_value_may_borrow() -> Result<(), Error> {
    #[derive(Clone, Copy)]
    struct Table<'a>(&'a [u8]);

    #[kernel]
    fn look_up(table: Table<'_>, (index, extra): (usize, Option<&u8>), out: &mut u8) {
        *out = table.0[index] + extra.copied().unwrap_or(0);
    }
    let (entries, mut out) = (vec![5, 6], 0);
    launch!(look_up<<<1, 1>>>(Table(&entries), (1, entries.first()), &mut out))?;
    assert_eq!(out, 11);
    Ok(())
}

#[test]
fn a_kernel_may_have_32_parameters_and_come_from_a_macro() -> Result<(), Error> {
    macro_rules! summing {
        ($name:ident, $ty:ty: $($param:ident)*) => {{
            #[kernel]
            fn $name(out: &mut $ty, $($param: $ty),*) {
                *out = 0 $(+ $param)*;
            }
            let mut out = 0;
            launch!($name<<<1, 1>>>(&mut out, $(stringify!($param).len()),*))?;
            out
        }};
    }
    let sum = summing!(wide, usize: a0 a1 a2 a3 a4 a5 a6 a7 a8 a9 b0 b1 b2 b3 b4 b5 b6 b7 b8 b9 c0 c1 c2 c3 c4 c5 c6 c7 c8 c9 d0);
    assert_eq!(sum, 62);
    Ok(())
}

#[test]
fn structs_of_every_form_derive_device_copy() -> Result<(), Error> {
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    struct Unit;
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    struct Padded(u8, f64, bool);
    #[derive(Clone, Copy, Debug, PartialEq, DeviceCopy)]
    #[repr(C, align(32))]
    struct Generic<T, const N: usize = 2>
    where
        T: PartialEq,
    {
        items: [T; N],
        nothing: Unit,
        position: float2,
    }

    #[kernel]
    fn store<T: DeviceCopy>(value: T, out: &mut [T]) {
        out[0] = value;
    }
    fn round_trip<T: DeviceCopy + PartialEq + std::fmt::Debug>(value: T) -> Result<(), Error> {
        let mut buffer = DeviceBuffer::zeroed(1)?;
        launch!(store<<<1, 1>>>(value, &mut buffer))?;
        assert_eq!(buffer.to_vec()?, [value]);
        Ok(())
    }
    let padded = Padded(1, 2.0, true);
    round_trip(Unit)?;
    round_trip(padded)?;
    round_trip(Generic {
        items: [padded; 3],
        nothing: Unit,
        position: make_float2(4.0, 5.0),
    })
}

#[test]
fn kernels_cross_crates_editions_and_a_renamed_dependency() -> Result<(), Error> {
    use renamed_dependency::{Point, flip, flip_two};

    let mut points = [Point(1, 2), Point(3, 4), Point(5, 6)];
    flip_two(&mut points)?;
    launch!(flip<<<1, 2>>>(&mut points[1..]))?;
    assert_eq!(points.map(|point| point.0), [2, 3, 6]);
    Ok(())
}

#[test]
fn an_expression_from_a_macro_keeps_its_precedence() -> Result<(), Error> {
    macro_rules! doubled {
        ($half:expr, $negative:expr) => {{
            #[kernel(block = $half * 2)]
            fn fill(out: &mut [i32; $half * 2]) {
                let half = $half;
                out[threadIdx.x] = $half * 2 + $negative.pow(2) + half;
            }
            let mut out = [0; 6];
            launch!(fill<<<1, $half * 2>>>(&mut out))?;
            out
        }};
    }
    assert_eq!(doubled!(1 + 2, -10_i32), [109; 6]);
    Ok(())
}
