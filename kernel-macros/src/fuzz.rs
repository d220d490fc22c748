//! Whatever the tokens, a macro gives Rust code or a compile error, and never panics.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

use crate::runtime_path::Runtime;
use crate::{derive, emit, launch};

const ROUNDS: usize = 1500;

/// Damages tokens at random, the same way on every run.
struct Mutator {
    state: u64,
    spares: Vec<TokenTree>,
}

impl Mutator {
    fn new() -> Self {
        let spares = quote!(< > , ; : . = & - # ! () [] {} (1, 2) 0 1.5 "text" _ N r#fn fn const mut self as
            999999999999999999999999999999999999999999 7weird);
        Self {
            state: 1,
            spares: spares.into_iter().collect(),
        }
    }

    fn below(&mut self, bound: usize) -> usize {
        self.state = self
            .state
            .wrapping_mul(6_364_136_223_846_793_005)
            .wrapping_add(1);
        (self.state >> 33) as usize % bound
    }

    fn mutate(&mut self, tokens: &TokenStream) -> TokenStream {
        (0..=self.below(3)).fold(tokens.clone(), |tokens, _| self.edit(tokens))
    }

    fn edit(&mut self, tokens: TokenStream) -> TokenStream {
        let mut tokens: Vec<_> = tokens.into_iter().collect();
        let (at, spare) = (self.below(tokens.len() + 1), self.below(self.spares.len()));
        let spare = self.spares[spare].clone();
        match (tokens.get(at), self.below(5)) {
            (Some(TokenTree::Group(group)), 1..) => {
                tokens[at] = Group::new(group.delimiter(), self.edit(group.stream())).into();
            }
            (Some(_), 0 | 1) => drop(tokens.remove(at)),
            (Some(_), 2) => tokens[at] = spare,
            (Some(_), 3) => tokens.truncate(at),
            _ => tokens.insert(at, spare),
        }
        tokens.into_iter().collect()
    }
}

/// Asserts that each of many mutations of `seed` expands to a `T`, and that some are no error.
fn assert_expands<T: syn::parse::Parse>(
    seed: TokenStream,
    expand: impl Fn(TokenStream) -> Option<TokenStream>,
) {
    let (mut mutator, mut accepted) = (Mutator::new(), 0);
    for _ in 0..ROUNDS {
        let input = mutator.mutate(&seed);
        let Some(output) = expand(input.clone()) else {
            continue;
        };
        accepted += usize::from(!output.to_string().contains("compile_error"));
        if let Err(error) = syn::parse2::<T>(output.clone()) {
            panic!("`{input}` expands to `{output}`: {error}");
        }
    }
    assert!((1..ROUNDS).contains(&accepted), "{accepted} were accepted");
}

/// rustc hands attributes and derives nothing but items.
fn as_item(tokens: TokenStream) -> Option<TokenStream> {
    syn::parse2::<syn::Item>(tokens.clone())
        .is_ok()
        .then_some(tokens)
}

#[test]
fn launch_tokens() {
    let seed = quote!(ops::k::<f32, 2><<<(N + 1) >> 8, (const { 2 }, Dim3::new(1, 2, 3).x as u8), -4, &s>>>(a.b[0], &mut c));
    assert_expands::<syn::Expr>(seed, |tokens| Some(launch::expand(quote!([rt] #tokens))));
    assert_expands::<syn::Expr>(quote!(k<<<1, 2>>>()), |tokens| {
        Some(launch::expand(quote!([rt] #tokens)))
    });
}

#[test]
fn kernel_options() {
    let (rt, item) = (
        Runtime::find(),
        quote!(
            fn k<const N: usize>() {}
        ),
    );
    let seed = quote!(
        block = (N, 2),
        arch = "sm_13",
        launch_bounds = 8,
        cooperative,
        allow(data_race),
        deny(inactive_lane)
    );
    assert_expands::<syn::File>(seed, |options| {
        Some(emit::kernel(options, item.clone(), &rt))
    });
}

#[test]
fn kernel_item() {
    let rt = Runtime::find();
    let seed = quote! {
        pub fn k<'a, T: Copy, const N: usize>(a: T, b: &'a [T], c: &mut [[f32; N]], d: Option<&u8>) where T: Sync {
            #[shared]
            let mut s: [f32; N];
            s[threadIdx.x] = atomicAdd(&mut c[0][1], 1.5);
            __syncthreads();
        }
    };
    assert_expands::<syn::File>(seed, |item| {
        Some(emit::kernel(quote!(), as_item(item)?, &rt))
    });
}

#[test]
fn derive() {
    let rt = Runtime::find();
    let seed = quote!(
        #[repr(C)]
        struct S<T: Tr, const N: usize> {
            a: [T; N],
            b: T::X,
            c: u8,
        }
    );
    assert_expands::<syn::File>(seed, |item| Some(derive::device_copy(as_item(item)?, &rt)));
}
