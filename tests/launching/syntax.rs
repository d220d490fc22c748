//! Everything that `launch!` must accept.

#![deny(warnings)]

use std::cell::RefCell;
use std::sync::{Arc, Mutex};

use kernel_runtime::prelude::*;
use kernel_runtime::{Error, FindingKind};

/// Writes the grid and the block, and counts the threads.
#[kernel]
fn measure(out: &mut [usize; 7]) {
    if atomicAdd(&mut out[6], 1) == 0 {
        out[0] = gridDim.x;
        out[1] = gridDim.y;
        out[2] = gridDim.z;
        out[3] = blockDim.x;
        out[4] = blockDim.y;
        out[5] = blockDim.z;
    }
}

#[kernel]
fn copy<T: DeviceCopy>(from: &[T], to: &mut [T]) {
    to[threadIdx.x] = from[threadIdx.x];
}

#[kernel]
fn idle() {}

mod ops {
    use kernel_runtime::prelude::*;

    pub const BLOCK: u16 = 3;

    #[kernel]
    pub fn store<T: DeviceCopy, const AT: usize>(value: T, out: &mut [T]) {
        out[AT] = value;
    }
}

/// Asserts the grid and block that some chevrons launch.
macro_rules! assert_shape {
    ([$($chevrons:tt)*] $grid:expr, $block:expr) => {{
        let mut out = [0; 7];
        launch!(measure $($chevrons)* (&mut out)).unwrap();
        assert_eq!((&out[..3], &out[3..6]), (&$grid[..], &$block[..]));
        assert_eq!(out[6], out[..6].iter().product());
    }};
}

const N: usize = 1 << 20;
const TILE: (u8, i64) = (4, 2);
const CUBE: Dim3 = Dim3::new(2, 3, 4);
const HALF: f32 = 0.5;
static THREADS: u32 = 5;
static TOO_MANY: u32 = 2048;

#[test]
fn sizes_of_every_form() {
    assert_shape!([<<<2, 3>>>] [2, 1, 1], [3, 1, 1]);
    assert_shape!([<<<2_u8, 3_i128,>>>] [2, 1, 1], [3, 1, 1]);
    assert_shape!([<<<(2, 3_u64), (4_i8, 5, 6)>>>] [2, 3, 1], [4, 5, 6]);
    assert_shape!([<<<5_000_000_000 / 1_000_000_000, 1 << 40 >> 39>>>] [5, 1, 1], [2, 1, 1]);
    assert_shape!([<<<TILE, CUBE>>>] [4, 2, 1], [2, 3, 4]);
    assert_shape!([<<<TILE.1, (CUBE.z, ops::BLOCK)>>>] [2, 1, 1], [4, 3, 1]);
    assert_shape!([<<<Dim3::from(2), Dim3 { z: 2, ..CUBE }>>>] [2, 1, 1], [2, 3, 2]);
    assert_shape!([<<<N.div_ceil(400_000), warpSize * 32>>>] [3, 1, 1], [1024, 1, 1]);
    assert_shape!([<<<(HALF * 4.0) as u8, THREADS, 0>>>] [2, 1, 1], [5, 1, 1]);
    assert_shape!([<<<const { N >> 19 }, (const { 2 } * 2, 1), const { 8 }>>>] [2, 1, 1], [4, 1, 1]);
    assert_shape!([<<<(N + 2) as u8, 0x81_u8 << 4>>>] [2, 1, 1], [16, 1, 1]);
}

#[test]
fn angle_brackets_between_the_chevrons() {
    let (n, shift) = (600_usize, 1);
    assert_shape!([<<<(n + 255) >> 8, 8 >> shift>>>] [3, 1, 1], [4, 1, 1]);
    assert_shape!([<<<1 << shift << shift, 1 << 2>>>] [4, 1, 1], [4, 1, 1]);
    assert_shape!([<<<if n < 9 { 1 } else { 2 }, usize::from(n > 9)>>>] [2, 1, 1], [1, 1, 1]);
    assert_shape!([<<<size_of::<Option<Option<u8>>>(), size_of::<u32>()>>>] [2, 1, 1], [4, 1, 1]);
    assert_shape!([<<<<usize as From<bool>>::from(true), shift as u32>>>] [1, 1, 1], [1, 1, 1]);

    type Same<T> = T;
    assert_shape!([<<<1, shift as Same<Same<u8>>>>>] [1, 1, 1], [1, 1, 1]);
    assert_shape!([<< <2, 3>> >] [2, 1, 1], [3, 1, 1]);
}

#[test]
fn what_hides_a_constant_is_not_taken_for_it() -> Result<(), Error> {
    fn with_parameter<const N: usize>() {
        assert_shape!([<<<1, N>>>] [1, 1, 1], [N, 1, 1]);
    }
    with_parameter::<7>();

    trait Tiled {
        const N: usize;

        fn run() {
            assert_shape!([<<<1, Self::N>>>] [1, 1, 1], [Self::N, 1, 1]);
        }
    }
    impl Tiled for u8 {
        const N: usize = 9;
    }
    u8::run();
    Ok(())
}

#[test]
fn a_local_constant_hides_the_module_s() {
    const N: usize = 6;
    assert_shape!([<<<1, N>>>] [1, 1, 1], [6, 1, 1]);
}

#[test]
fn a_local_import_hides_the_module_s_constant() {
    use ops::BLOCK as N;
    assert_shape!([<<<1, N>>>] [1, 1, 1], [3, 1, 1]);
}

#[test]
#[allow(non_snake_case)]
fn variables_may_be_named_like_constants_and_built_ins() {
    let (M, gridDim, blockDim) = (2, 3, (4, 5));
    assert_shape!([<<<M * gridDim, blockDim>>>] [6, 1, 1], [4, 5, 1]);
}

#[test]
fn other_sizes_are_refused_at_launch() {
    let (zero, wide) = (0, 40);
    for refused in [
        launch!(idle<<<zero, 1>>>()),
        launch!(idle<<<1, (wide, 40)>>>()),
        launch!(idle<<<1, TOO_MANY>>>()),
    ] {
        assert_eq!(
            refused.unwrap_err().kind(),
            FindingKind::InvalidConfiguration
        );
    }
    let refused = launch!(idle<<<1, 1, 1_000_000>>>());
    assert_eq!(refused.unwrap_err().kind(), FindingKind::OutOfResources);
}

#[test]
fn a_refused_launch_names_its_line() {
    let zero = 0;
    let (error, line) = (launch!(idle<<<zero, 1>>>()).unwrap_err(), line!());
    assert_eq!(error.findings()[0].sites()[0].line(), line);
    assert!(
        error.to_string().contains("launch!(idle<<<zero, 1>>>())"),
        "{error}"
    );
}

#[test]
fn kernels_by_path_and_by_variable() -> Result<(), Error> {
    struct Plan<K> {
        kernel: K,
    }
    let mut out = [0_u8; 5];
    launch!(ops::store::<u8, 0><<<1, 1>>>(1, &mut out))?;
    launch!(self::ops::store::<_, { 2 - 1 }><<<1, 1>>>(2, &mut out,))?;
    launch!(ops::store<u8, 2><<<1, 1>>>(3, &mut out))?;
    let kernel = ops::store::<u8, 3>;
    launch!(kernel<<<1, 1>>>(4, &mut out))?;
    let plan = Plan {
        kernel: ops::store::<u8, 4>,
    };
    launch!(plan.kernel<<<1, 1>>>(5, &mut out);)?;
    assert_eq!(out, [1, 2, 3, 4, 5]);
    Ok(())
}

#[test]
fn from_inside_a_macro() -> Result<(), Error> {
    macro_rules! by_fragment {
        ($kernel:path, $grid:expr, $block:expr, $($argument:expr),*) => {
            launch!($kernel<<<$grid * 2, $block>>>($($argument),*))
        };
    }
    macro_rules! by_name {
        ($kernel:ident $sizes:tt $arguments:tt) => {
            launch!($kernel<<<1, $sizes>>>$arguments)
        };
    }
    let (mut first, mut second) = ([0; 7], [0; 7]);
    let borrowed = &mut first;
    by_fragment!(measure, 1 + 2, TILE, borrowed)?;
    assert_eq!(*borrowed, [6, 1, 1, 4, 2, 1, 48]);
    by_name!(measure(2, 2)(&mut second))?;
    assert_eq!(second, [1, 1, 1, 2, 2, 1, 4]);
    Ok(())
}

#[test]
fn every_expression_is_evaluated_once_from_left_to_right() -> Result<(), Error> {
    let order = RefCell::new(Vec::new());
    fn step<T>(order: &RefCell<Vec<u8>>, number: u8, value: T) -> T {
        order.borrow_mut().push(number);
        value
    }
    let (stream, mut out) = (Stream::new()?, [0]);
    launch!(step(&order, 0, ops::store::<u8, 0>)<<<
        step(&order, 1, 1), step(&order, 2, 1), step(&order, 3, 0), step(&order, 4, &stream)
    >>>(step(&order, 5, 9), step(&order, 6, &mut out)))?;
    assert_eq!((order.into_inner(), out), (vec![0, 1, 2, 3, 4, 5, 6], [9]));
    Ok(())
}

#[test]
fn sizes_may_borrow_what_an_argument_borrows_mutably() -> Result<(), Error> {
    let mut plain = vec![0; 2];
    launch!(copy<<<1, plain.len()>>>(&[1, 2], &mut plain))?;
    let cell = RefCell::new(vec![0; 2]);
    launch!(copy<<<1, cell.borrow().len()>>>(&plain, &mut cell.borrow_mut()))?;
    assert_eq!(cell.into_inner(), [1, 2]);
    Ok(())
}

#[test]
fn a_launch_may_be_the_tail_of_a_block_and_hold_control_flow() {
    fn run(threads: Option<usize>) -> Option<Result<kernel_runtime::Report, Error>> {
        let out = Mutex::new(vec![0]);
        Some(launch!(copy<<<1, threads?, 0, &Stream::new().ok()?>>>(&[1], &mut out.lock().ok()?)))
    }
    assert!(run(None).is_none());
    assert!(run(Some(1)).unwrap().is_ok());
}

#[test]
fn a_slice_parameter_takes_whatever_derefs_to_a_slice() -> Result<(), Error> {
    let (array, mut vec) = ([1, 2], vec![1, 2]);
    let (boxed, arc): (Box<[i32]>, Arc<[i32]>) = (Box::new(array), Arc::new(array));
    let (slice, long) = (&array[..], [0, 1, 2, 3]);
    let device = DeviceBuffer::from_slice(&long)?;
    let part = device.slice(1..3);

    let mut out = [[0; 2]; 11];
    launch!(copy<<<1, 2>>>(&array, &mut out[0]))?;
    launch!(copy<<<1, 2>>>(&vec, &mut out[1]))?;
    launch!(copy<<<1, 2>>>(&mut vec, &mut out[2]))?;
    launch!(copy<<<1, 2>>>(&boxed, &mut out[3]))?;
    launch!(copy<<<1, 2>>>(&arc, &mut out[4]))?;
    launch!(copy<<<1, 2>>>(slice, &mut out[5]))?;
    launch!(copy<<<1, 2>>>(&slice, &mut out[6]))?;
    launch!(copy<<<1, 2>>>(&long[1..3], &mut out[7][..]))?;
    launch!(copy<<<1, 2>>>(&vec![1, 2], &mut out[8]))?;
    launch!(copy<<<1, 2>>>(part, &mut out[9]))?;
    launch!(copy<<<1, 2>>>(&(1..3).collect::<Vec<_>>(), &mut out[10]))?;
    assert_eq!(out, [[1, 2]; 11]);
    Ok(())
}

#[test]
fn a_mutable_reference_is_reborrowed() -> Result<(), Error> {
    struct Holder<'a> {
        rows: Vec<&'a mut [u8]>,
    }
    let mut storage = [0; 2];
    let slice = &mut storage[..];
    launch!(ops::store::<u8, 0><<<1, 1>>>(1, slice))?;
    let mut holder = Holder { rows: vec![slice] };
    let row = 0;
    launch!(ops::store::<u8, 1><<<1, 1>>>(2, holder.rows[row]))?;
    assert_eq!(holder.rows[row], [1, 2]);
    Ok(())
}

#[test]
fn an_array_parameter_takes_a_slice_of_its_length() -> Result<(), Error> {
    let mut long = vec![0; 9];
    launch!(measure<<<1, 2>>>(&mut long[1..8]))?;
    assert_eq!(long, [0, 1, 1, 1, 2, 1, 1, 2, 0]);

    let error = launch!(measure<<<1, 2>>>(&mut long)).unwrap_err();
    assert_eq!(
        error.findings()[0].message(),
        "the argument for `out` of kernel `measure` has a length of 9, and the parameter takes exactly 7"
    );
    assert_eq!(long[7], 2);
    Ok(())
}

#[test]
fn values_take_their_types_from_the_parameters() -> Result<(), Error> {
    #[kernel]
    fn apply(start: Option<f32>, step: f32, function: fn(f32) -> f32, wide: u64, out: &mut f32) {
        *out = function(start.unwrap_or(1.0) + step) + (wide >> 32) as f32;
    }
    let mut out = 0.0;
    launch!(apply<<<1, 1>>>(None, 3_u8.into(), f32::sqrt, 1 << 33, &mut out))?;
    assert_eq!(out, 4.0);
    launch!(apply<<<1, 1>>>(Some(2.0), Default::default(), |x| x * x * x, 0, &mut out))?;
    assert_eq!(out, 8.0);

    #[repr(C, packed)]
    struct Header {
        step: f32,
        wide: u64,
    }
    let header = Header { step: 1.0, wide: 0 };
    launch!(apply<<<1, 1>>>(None, header.step, f32::abs, header.wide, &mut out))?;
    assert_eq!(out, 2.0);
    Ok(())
}

#[test]
fn generics_are_inferred_from_the_arguments() -> Result<(), Error> {
    #[kernel]
    fn map<T: DeviceCopy, F: Fn(f32) -> T, const N: usize>(f: F, from: &[f32; N], last: &mut T) {
        *last = f(from[N - 1]);
    }
    let (offset, mut root) = (1.0, 0.0);
    launch!(map<<<1, 1>>>(|x| x.sqrt() + offset, &[4.0, 9.0], &mut root))?;
    assert_eq!(root, 4.0);

    let mut positive = DeviceBuffer::zeroed(1)?;
    launch!(map<<<1, 1>>>(f32::is_sign_positive, &[2.0], &mut positive))?;
    assert_eq!(positive.to_vec()?, [true]);

    let (from, mut to) = (DeviceBuffer::from_slice(&[7_u8])?, DeviceBuffer::zeroed(2)?);
    launch!(copy<<<1, 1>>>(&from, to.slice_mut(1..)))?;
    assert_eq!(to.to_vec()?, [0, 7]);
    Ok(())
}
