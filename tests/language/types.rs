//! Generic kernels, structs, vectors and half-precision floats.

use std::ops::{AddAssign, Mul};

use half::{bf16, f16};
use kernel_runtime::prelude::*;

use crate::engines::{Bits, bits_of_fields, on_both};

#[kernel]
fn dot<T, const BLOCK: usize>(a: &[T], b: &[T], out: &mut T)
where
    T: AddAssign + Mul<Output = T>,
{
    #[shared]
    let mut part: [T; BLOCK];
    let t = threadIdx.x;
    part[t] = a[t] * b[t];
    let mut stride = BLOCK / 2;
    while stride > 0 {
        __syncthreads();
        if t < stride {
            part[t] += part[t + stride];
        }
        stride /= 2;
    }
    if t == 0 {
        *out = part[0];
    }
}

#[test]
fn a_generic_kernel_runs_on_every_number() {
    fn check<T>(number: fn(u8) -> T)
    where
        T: DeviceCopy + AddAssign + Mul<Output = T> + Bits,
    {
        let (a, b) = ([1, 2, 3, 4].map(number), [4, 3, 2, 1].map(number));
        let out = on_both(number(0), |out| launch!(dot::<T, 4><<<1, 4>>>(&a, &b, out)));
        assert_eq!(out.bits(), number(20).bits());
        assert_eq!(dot::<T, 64>.static_shared_bytes(), 64 * size_of::<T>());
    }
    check(u8::from);
    check(i64::from);
    check(u128::from);
    check(f32::from);
    check(f64::from);
    check(f16::from);
    check(bf16::from);
}

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
struct Particle {
    alive: bool,
    position: float3,
    history: [f64; 2],
    tag: Tagged<u8>,
}
bits_of_fields!(Particle: alive position history tag);

#[derive(Clone, Copy, Debug, Default, PartialEq, DeviceCopy)]
struct Tagged<T>(T, u32);
bits_of_fields!(Tagged<u8>: 0 1);

impl Particle {
    fn len(&self) -> f32 {
        self.position.x.hypot(self.position.y)
    }

    fn moved(mut self, by: f32) -> Self {
        self.position.z += by;
        self
    }
}

#[test]
fn a_struct_is_read_and_written_whole_or_by_field() {
    #[kernel]
    fn step(start: &Particle, all: &mut [Particle]) {
        #[shared]
        let mut staged: [Particle; 2];
        let t = threadIdx.x;
        staged[t] = start.moved(t as f32);
        staged[t].tag.0 += 1 + t as u8;
        __syncthreads();
        all[t] = staged[1 - t].moved(10.0);
        let own = &mut all[t];
        own.history[t] = f64::from(own.len());
        let Particle {
            tag: Tagged(tag, _),
            ..
        } = *own;
        own.alive = matches!(all[t].tag, Tagged(2, _)) && tag == 2;
        all[t].tag.1 = all[t].history.iter().sum::<f64>() as u32 + start.history.len() as u32;
    }
    let start = Particle {
        position: make_float3(3.0, 4.0, 0.0),
        ..Particle::default()
    };
    let all = on_both(
        [Particle::default(); 2],
        |all| launch!(step<<<1, 2>>>(&start, all)),
    );
    let expected = |alive, z, history, tag| Particle {
        alive,
        position: make_float3(3.0, 4.0, z),
        history,
        tag: Tagged(tag, 7),
    };
    assert_eq!(
        all,
        [
            expected(true, 11.0, [5.0, 0.0], 2),
            expected(false, 10.0, [0.0, 5.0], 1)
        ]
    );
}

impl Mul for &Tagged<u8> {
    type Output = u32;

    fn mul(self, other: Self) -> u32 {
        self.1 * other.1
    }
}

#[test]
fn an_operator_on_references_works_on_read_only_parameters() {
    #[kernel]
    fn product(a: &Tagged<u8>, b: &Tagged<u8>, out: &mut u32) {
        *out = a * b;
    }
    assert_eq!(
        on_both(
            0,
            |out| launch!(product<<<1, 1>>>(&Tagged(0, 6), &Tagged(0, 7), out))
        ),
        42
    );
}

#[test]
fn vectors_have_the_fields_and_alignment_of_cuda() {
    #[kernel]
    fn shade(pixels: &[uchar4], out: &mut [float4], sums: &mut [double2]) {
        let t = threadIdx.x;
        let uchar4 { x, y, .. } = pixels[t];
        let mut colour = float4::new(x.into(), y.into(), pixels[t].z as f32, 0.0);
        colour.w = colour.x + colour.y;
        out[t] = colour;
        out[t].x *= 2.0;
        sums[t] = make_double2(out[t].x.into(), rsqrtf(4.0).into());
    }
    let found = on_both(
        ([float4::default()], [double2::default()]),
        |(out, sums)| launch!(shade<<<1, 1>>>(&[make_uchar4(1, 2, 3, 4)], out, sums)),
    );
    assert_eq!(
        found,
        ([make_float4(2.0, 2.0, 3.0, 3.0)], [make_double2(2.0, 0.5)])
    );
    let alignments = [
        align_of::<float2>(),
        align_of::<float3>(),
        align_of::<float4>(),
    ];
    assert_eq!(alignments, [8, 4, 16]);
}

#[test]
fn half_floats_are_converted_shuffled_and_cast() {
    #[kernel]
    fn narrow(input: &[f16], out: &mut [bf16], bits: &mut [u32]) {
        let t = threadIdx.x;
        let other = __shfl_xor_sync(0b11, input[t], 1);
        out[t] = bf16::from_f32((other * input[t] + other).to_f32());
        bits[t] = input.cast::<u16>()[t].into();
    }
    let input = [f16::from_f32(1.5), f16::from_f32(-2.0)];
    let found = on_both(
        ([bf16::ZERO; 2], [0; 2]),
        |(out, bits)| launch!(narrow<<<1, 2>>>(&input, out, bits)),
    );
    assert_eq!(found, ([-5.0, -1.5].map(bf16::from_f32), [0x3e00, 0xc000]));
}
