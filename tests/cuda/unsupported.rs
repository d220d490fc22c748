//! What has no CUDA form is refused with its line and a fix, and still runs on the virtual GPU.

use kernel_runtime::prelude::*;
use kernel_runtime::{FindingKind, Mut};

/// A kernel that turns `[1]` into `[2]`.
pub trait Doubling: Kernel<Params = (Mut<[u32]>,)> {}

impl<K: Kernel<Params = (Mut<[u32]>,)>> Doubling for K {}

#[track_caller]
fn refused(kernel: impl Doubling, line: &str, message: &str, fix: &str) {
    refused_in(include_str!("unsupported.rs"), kernel, line, message, fix);
}

#[track_caller]
pub fn refused_in(file: &str, kernel: impl Doubling, line: &str, message: &str, fix: &str) {
    let error = kernel.cuda_source().unwrap_err();
    assert_eq!(error.kind(), FindingKind::Unsupported);
    let finding = &error.findings()[0];
    assert!(finding.message().contains(message), "{error}");
    assert!(error.to_string().contains(fix), "{error}");
    let blamed = file.lines().nth(finding.sites()[0].line as usize - 1);
    assert!(blamed.unwrap().contains(line), "{error}");

    let mut out = [1];
    Gpu::new(Card::H100)
        .run(|| launch!(kernel<<<1, 1>>>(&mut out)))
        .unwrap();
    assert_eq!(out, [2]);
}

fn double(x: u32) -> u32 {
    x * 2
}

#[test]
fn a_plain_function_even_inside_a_device_function() {
    #[device]
    fn step(x: u32) -> u32 {
        double(x)
    }
    #[kernel]
    fn k(out: &mut [u32]) {
        out[0] = step(out[0]);
    }
    refused(
        k,
        "double(x)",
        "plain function `double`",
        "put `#[device]` on it",
    );
    assert_eq!(
        k.cuda_source().unwrap_err().findings()[0].sites()[1].label(),
        "called here"
    );
}

#[test]
fn a_heap_type() {
    #[kernel]
    fn by_macro(out: &mut [u32]) {
        let mut list = vec![1];
        list.push(2);
        out[0] = list[1];
    }
    #[kernel]
    fn by_name(out: &mut [u32]) {
        let boxed: Box<u32> = Box::new(2);
        out[0] = *boxed;
    }
    refused(by_macro, "vec![1]", "allocates", "use an array");
    refused(by_name, "let boxed", "Box<u32>", "derive(DeviceCopy)");
}

#[test]
fn an_overloaded_operator() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Metres(u32);
    impl std::ops::Add for Metres {
        type Output = Self;
        fn add(self, other: Self) -> Self {
            Self(self.0 + other.0)
        }
    }
    #[kernel]
    fn k(out: &mut [u32]) {
        let one = Metres(out[0]);
        out[0] = (one + one).0;
    }
    refused(
        k,
        "one + one",
        "an operator on a struct",
        "work on the fields",
    );
}

#[test]
fn an_overloaded_dereference() {
    #[derive(Clone, Copy, DeviceCopy)]
    struct Wrapper {
        x: u32,
        inner: uint2,
    }
    impl std::ops::Deref for Wrapper {
        type Target = uint2;
        fn deref(&self) -> &uint2 {
            &self.inner
        }
    }
    const WRAPPER: Wrapper = Wrapper {
        x: 1,
        inner: uint2::new(2, 2),
    };
    #[kernel]
    fn explicit(out: &mut [u32]) {
        out[0] = (*WRAPPER).x;
    }
    #[kernel]
    fn implicit(out: &mut [u32]) {
        out[0] = WRAPPER.y;
    }
    refused(explicit, "(*WRAPPER).x", "`Deref` of", "name the field");
    refused(implicit, "WRAPPER.y", "`Deref` of", "name the field");
}

#[test]
fn a_reference_that_would_outlive_its_variable_in_cpp() {
    #[kernel]
    fn temporary(out: &mut [u32]) {
        let one = out[0];
        let pair = if one > 0 { &[one, one] } else { &[0, 0] };
        out[0] = pair[0] + pair[1];
    }
    #[kernel]
    fn item(out: &mut [u32]) {
        let values = [1_u32, 2, 0];
        let mut best = &values[0];
        for value in values.iter() {
            if *value > *best {
                best = value;
            }
        }
        out[0] = *best;
    }
    refused(temporary, "&[one, one]", "borrowed temporary", "a variable");
    refused(item, "best = value", "iterator's item", "the indices");
}

#[test]
fn an_enum_without_the_derive_or_with_fields() {
    #[derive(Clone, Copy)]
    enum Plain {
        Two = 2,
    }
    #[kernel]
    fn underived(out: &mut [u32]) {
        out[0] = Plain::Two as u32;
    }
    #[kernel]
    fn with_fields(out: &mut [u32]) {
        if let Ok(two) = Result::<u32, ()>::Ok(2) {
            out[0] = two;
        }
    }
    refused(underived, "Plain::Two", "Plain`", "derive(DeviceEnum)");
    refused(with_fields, "Ok(two)", "`Ok`", "`DeviceEnum` and values");
}

/// Each of these would stop compiling if rustc were asked about it away from its place.
#[test]
fn names_that_only_the_body_can_resolve() {
    #[derive(Clone, Copy)]
    struct Pair<T>(T);
    impl Pair<u32> {
        const TWO: Self = Self(2);
    }
    trait Two {
        const TWO: Self;
    }
    impl Two for u32 {
        const TWO: Self = 2;
    }
    macro_rules! declare {
        ($name:ident) => {
            #[allow(non_snake_case)]
            let $name = 2;
        };
    }
    #[kernel]
    fn of_a_generic_type(out: &mut [u32]) {
        out[0] = Pair::TWO.0;
    }
    #[kernel]
    fn of_a_trait(out: &mut [u32]) {
        out[0] = Two::TWO;
    }
    #[kernel]
    fn from_a_macro(out: &mut [u32]) {
        declare!(N);
        out[0] = N;
    }
    #[kernel]
    fn never_compiled(out: &mut [u32]) {
        out[0] = 1 + matches!(
            [
                #[cfg(any())]
                MISSING,
                2
            ][0],
            2
        ) as u32;
    }
    refused(
        of_a_generic_type,
        "Pair::TWO",
        "may be inferred",
        "angle brackets",
    );
    refused(of_a_trait, "Two::TWO", "may be inferred", "angle brackets");
    refused(
        from_a_macro,
        "declare!(N)",
        "the macro `declare!`",
        "#[device]",
    );
    refused(
        never_compiled,
        "1 + matches!",
        "a macro's arguments",
        "cfg!(..)",
    );
}

/// On hardware it would hang.
#[test]
fn a_grid_barrier_without_a_cooperative_launch() {
    #[device]
    fn meet() {
        grid_sync();
    }
    #[kernel]
    fn k(out: &mut [u32]) {
        out[0] = 2;
        if gridDim.x > 1 {
            meet();
        }
    }
    refused(
        k,
        "grid_sync();",
        "isn't cooperative",
        "#[kernel(cooperative)]",
    );
}
