//! A name of the user's is never taken for the standard one. Each kernel turns 1 into 2.

mod elsewhere;

use kernel_runtime::prelude::*;

use crate::unsupported::{Doubling, refused_in};

#[track_caller]
fn refused(kernel: impl Doubling, line: &str, message: &str) {
    let file = include_str!("mod.rs");
    refused_in(file, kernel, line, message, "#[device]");
}

#[test]
fn a_function_in_a_closure_or_not() {
    fn erff(x: f32) -> f32 {
        x + 1.0
    }
    fn size_of<T>() -> usize {
        2 * align_of::<T>()
    }
    fn make_uint2(x: u32, y: u32) -> uint2 {
        uint2::new(y, x)
    }
    mod mem {
        pub fn swap(one: &mut u32, other: &mut u32) {
            *one += *other;
        }
    }
    use elsewhere::*;
    #[kernel]
    fn direct(out: &mut [u32]) {
        out[0] = erff(1.0) as u32;
    }
    #[kernel]
    fn in_closure(out: &mut [u32]) {
        let next = |x: f32| erff(x);
        out[0] = next(1.0) as u32;
    }
    #[kernel]
    fn by_glob(out: &mut [u32]) {
        out[0] = (1..2).map(|x| rsqrtf(x as f32) as u32).sum();
    }
    #[kernel]
    fn measure(out: &mut [u32]) {
        out[0] = size_of::<u8>() as u32;
    }
    #[kernel]
    fn vector(out: &mut [u32]) {
        out[0] = make_uint2(1, 2).x;
    }
    #[kernel]
    fn in_module(out: &mut [u32]) {
        let (mut a, mut b) = (1, 1);
        mem::swap(&mut a, &mut b);
        out[0] = a;
    }
    refused(direct, "erff(1.0)", "plain function `erff`");
    refused(in_closure, "erff(x)", "may be a plain function");
    refused(by_glob, "rsqrtf(x", "may be a plain function");
    refused(measure, "size_of::<u8>", "plain function `size_of`");
    refused(vector, "make_uint2(1", "plain function `make_uint2`");
    refused(in_module, "mem::swap", "plain function `swap`");
}

#[test]
fn a_macro() {
    macro_rules! matches {
        ($value:expr, $pattern:pat) => {
            2
        };
    }
    #[kernel]
    fn k(out: &mut [u32]) {
        out[0] = matches!(0, 0);
    }
    refused(k, "matches!(0", "the macro `matches!`");
}

#[test]
fn a_method_that_lookup_finds_before_the_standard_one() {
    trait Early {
        fn len(&self) -> usize {
            2
        }
        fn ilog2(&self) -> u32 {
            2
        }
    }
    impl Early for [u32; 1] {}
    impl Early for u32 {}
    #[kernel]
    fn of_array(out: &mut [u32]) {
        let local = [out[0]];
        out[0] = local.len() as u32;
    }
    #[kernel]
    fn of_reference(out: &mut [u32]) {
        out[0] = [1_u32].iter().map(|x| x.ilog2()).sum();
    }
    #[kernel]
    fn standard(out: &mut [u32]) {
        let count: u32 = out[0];
        out[0] = count.ilog2() + u32::ilog2(count) + out.len() as u32;
    }
    refused(of_array, "local.len()", "`len`, which may be");
    refused(of_reference, "x.ilog2()", "`ilog2`, which may be");
    standard.cuda_source().unwrap();
}

#[test]
fn such_a_method_of_a_trait_in_another_file() {
    use elsewhere::{Queue, Wiping};
    #[kernel]
    fn hidden(out: &mut [u32]) {
        let mut local = [2_u32];
        local.fill(0);
        out[0] = local[0];
    }
    #[kernel]
    fn standard(out: &mut [u32]) {
        let local = [out[0]];
        out[0] = local.is_empty() as u32;
    }
    refused(hidden, "local.fill(0)", "`fill`, which may be");
    standard.cuda_source().unwrap();
    assert!(Queue::is_empty(&String::new()));
}

#[test]
fn a_method_that_the_type_lacks() {
    use elsewhere::Counted;
    #[kernel]
    fn k(out: &mut [u32]) {
        let one: u32 = out[0];
        out[0] = one.signum();
    }
    refused(k, "one.signum()", "plain function `signum`");
}

#[test]
fn a_method_of_a_generic_type() {
    use elsewhere::{Counted, Sum};
    #[device]
    fn direct<T: Counted>(x: T) -> u32 {
        x.count_ones()
    }
    #[device]
    fn in_closure<T: Counted>(x: T) -> u32 {
        let count = |y: T| y.count_ones();
        count(x)
    }
    #[device]
    fn projected<T: Counted>(part: T::Part) -> u32 {
        part.count_ones()
    }
    #[device]
    fn standard_bound<T: Sum>(z: T) -> u32 {
        z.count_zeros()
    }
    trait Provided: Counted {
        #[device]
        fn provided(self) -> u32 {
            self.count_ones()
        }
        #[device]
        fn implemented(self) -> u32;
    }
    impl Provided for u32 {
        #[device]
        fn implemented(self) -> u32 {
            self.count_ones() + 1
        }
    }
    macro_rules! calling {
        ($function:expr) => {{
            #[kernel]
            fn k(out: &mut [u32]) {
                out[0] = $function(out[0]);
            }
            k
        }};
    }
    let message = "which may be a plain method";
    refused(calling!(direct), "x.count_ones()", message);
    refused(calling!(in_closure), "y.count_ones()", message);
    refused(calling!(projected::<u32>), "part.count_ones()", message);
    refused(calling!(standard_bound), "z.count_zeros()", message);
    refused(calling!(Provided::provided), "self.count_ones()", message);
    calling!(Provided::implemented).cuda_source().unwrap();
}

#[test]
fn an_enums_own_equality_and_conversion() {
    #[derive(Clone, Copy, DeviceEnum)]
    enum Side {
        Left,
        Right,
    }
    impl PartialEq for Side {
        fn eq(&self, _: &Self) -> bool {
            true
        }
    }
    impl From<Side> for u32 {
        fn from(_: Side) -> Self {
            2
        }
    }
    #[kernel]
    fn equal(out: &mut [u32]) {
        out[0] += (Side::Left == Side::Right) as u32;
    }
    #[kernel]
    fn converted(out: &mut [u32]) {
        out[0] = u32::from(Side::Left);
    }
    let file = include_str!("mod.rs");
    refused_in(file, equal, "Left == Side", "an operator", "`match`");
    refused_in(file, converted, "from(Side::Left)", "conversion", "parts");
}
