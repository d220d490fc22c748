//! The form of a body that the lanes engine runs.
//!
//! The body is lowered again and again until the [`Facts`] stop changing: each pass may find that a
//! variable differs between lanes, that a loop diverges or that a branch holds a barrier, which
//! changes the code that was already written. What lanes can't express is a [`Refusal`].

/// `quote!` whose variables and labels can't meet the user's.
macro_rules! code {
    ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

mod assertion;
mod branch;
mod call;
mod expression;
mod facts;
mod frames;
mod local;
mod looping;
mod meeting;
mod memory;
mod operator;
mod output;
mod statement;
mod value;
mod variable;

use std::collections::HashSet;

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::{Ident, Pat, ReceiverKind, ReturnType};

use self::facts::{Facts, Key};
use self::frames::{Exit, Frame};
use self::output::Output;
use self::value::{Data, Pointer, Shape, Spread, Value};
use self::variable::Binding;
use super::spots::Spots;
use crate::analysis::{Scopes, known};
use crate::runtime_path::Runtime;
use crate::syntax::{Extent, Function, Param, ParamKind, Role, mentions};

/// Far more passes than any kernel has needed; past them it runs on threads.
const MOST_PASSES: usize = 64;

/// What a function's expansion needs for the lanes engine.
pub(super) struct LanesForm {
    /// Items and `let`s that go before everything else.
    pub(super) preamble: TokenStream,
    /// The closure that is repeated for each SIMD level, if there is one.
    closure: Option<TokenStream>,
    /// The slots whose needs the closure depends on.
    needs: TokenStream,
    /// Statements that must follow the closure, when its types have been inferred.
    proofs: TokenStream,
    /// The function's part in the survey.
    pub(super) summary: TokenStream,
}

impl LanesForm {
    /// `entry((first, needs), closures..)`, if there is a closure.
    pub(super) fn passed_to(
        &self,
        entry: &TokenStream,
        first: &TokenStream,
        rt: &Runtime,
    ) -> Option<TokenStream> {
        let (closure, Self { needs, proofs, .. }) = (self.closure.as_ref()?, self);
        let call = if effort() == Effort::EveryLevel {
            code!(#rt::lanes::for_each_level!(#rt::lanes::#entry, (#first, #needs), #closure))
        } else {
            code!(#rt::lanes::#entry((#first, #needs), #[inline(always)] #closure, |_, _| ()))
        };
        Some(code!({
            #[allow(unused, arithmetic_overflow, overflowing_literals, unconditional_panic, unconditional_recursion, clippy::all, clippy::pedantic, clippy::nursery, clippy::restriction)]
            let lanes = #call;
            #proofs
            lanes
        }))
    }
}

/// Why a function has no lanes form.
struct Refusal {
    at: Extent,
    reason: String,
}

type Lowered<T = Value> = Result<T, Refusal>;

fn refuse<T>(code: &impl ToTokens, reason: impl Into<String>) -> Lowered<T> {
    Err(Refusal {
        at: Extent::of(code),
        reason: reason.into(),
    })
}

/// A variable of the generated code.
fn generated(prefix: &str, number: usize) -> Ident {
    Ident::new(&format!("__{prefix}{number}"), Span::mixed_site())
}

struct Lowering<'a> {
    function: &'a Function,
    rt: &'a Runtime,
    spots: &'a mut Spots,
    facts: &'a mut Facts,
    scopes: Scopes<Binding>,
    frames: Vec<Frame>,
    out: Output,
    /// The statement being lowered.
    statement: Extent,
    /// Each slot's name, need and statement.
    slots: Vec<(Ident, &'static str, Extent)>,
    /// The outermost frame that an exit has left since the current construct began.
    escapes_to: usize,
    /// The buffers that the statement already fetches ahead in.
    looked_ahead: HashSet<String>,
    written: HashSet<Key>,
    /// The masked frames in which each variable has been assigned.
    assigned_in: Vec<(Key, Key)>,
    /// Warp functions that only some lanes have called since the last barrier, with their frames.
    partial_meetings: Vec<(Ident, Key)>,
    work: looping::Work,
}

pub(super) fn form(function: &Function, rt: &Runtime, spots: &mut Spots) -> LanesForm {
    let lowered = lower(function, rt, spots);
    let (mut preamble, mut proofs, mut refusal) = (
        TokenStream::new(),
        TokenStream::new(),
        code!(::core::option::Option::None),
    );
    let (mut closure, mut names, mut places) = (None, Vec::new(), Vec::new());
    match lowered {
        Ok((body, slots)) if effort() != Effort::Nothing => {
            let used = output::names_in(&body);
            for (name, need, at) in slots
                .into_iter()
                .filter(|(name, ..)| used.contains(&name.to_string()))
            {
                let need = Ident::new(need, Span::mixed_site());
                preamble.extend(
                    code!(let #name = #rt::lanes::Slot::<_, _, { #rt::lanes::need::#need }>::OPEN;),
                );
                proofs.extend(code!(#name.settle(#name.prover().__proof());));
                places.push(spots.at(at, ""));
                names.push(name.into_token_stream());
            }
            closure = Some(body);
        }
        Ok(_) => {}
        Err(Refusal { at, reason }) => {
            let spot = spots.at(at, "");
            refusal = code!(::core::option::Option::Some((#spot, #reason)));
        }
    }
    let (needs, generated) = (super::nested_pairs(&names), closure.is_some());
    let every_level = effort() == Effort::EveryLevel;
    preamble.extend(code! {
        struct __LanesNotes;
        impl #rt::lanes::Notes for __LanesNotes {
            const GENERATED: bool = #generated;
            const EVERY_LEVEL: bool = #every_level;
            const REFUSAL: ::core::option::Option<(&'static #rt::Spot, &'static str)> = #refusal;
            const SLOTS: &'static [&'static #rt::Spot] = &[#(#places),*];
        }
    });
    LanesForm {
        preamble,
        closure,
        summary: code!(#rt::lanes::Eligibility(__LanesNotes, #needs)),
        needs,
        proofs,
    }
}

/// How much of the lanes engine a build gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effort {
    /// Unoptimized, lanes are far slower than threads.
    Nothing,
    /// `opt-level = 1` asks for a quick build, so AVX-512 is left out.
    UsualLevel,
    EveryLevel,
}

/// A macro learns the optimization level only from the command line of the compiler it runs in.
fn effort() -> Effort {
    let mut effort = Effort::Nothing;
    for argument in std::env::args_os() {
        let argument = argument.to_string_lossy();
        if let Some(level) = argument
            .trim_start_matches("-C")
            .trim_start_matches("--codegen=")
            .strip_prefix("opt-level=")
        {
            effort = match level {
                "0" => Effort::Nothing,
                "1" => Effort::UsualLevel,
                _ => Effort::EveryLevel,
            };
        }
        // Cargo passes a file when the line is too long.
        if argument == "-O" || argument.starts_with('@') {
            effort = Effort::EveryLevel;
        }
    }
    effort
}

type Slots = Vec<(Ident, &'static str, Extent)>;

fn lower(function: &Function, rt: &Runtime, spots: &mut Spots) -> Lowered<(TokenStream, Slots)> {
    if let Some(attribute) = statement::conditional_code(&function.body) {
        return refuse(attribute, "it has code under `#[cfg]`");
    }
    let mut facts = Facts::default();
    for _ in 0..MOST_PASSES {
        let mark = spots.mark();
        let mut pass = Lowering {
            function,
            rt,
            spots,
            facts: &mut facts,
            scopes: Scopes::new(),
            frames: vec![Frame::root()],
            out: Output::default(),
            statement: Extent::of(&function.name),
            slots: Vec::new(),
            escapes_to: usize::MAX,
            looked_ahead: HashSet::new(),
            written: HashSet::new(),
            assigned_in: Vec::new(),
            partial_meetings: Vec::new(),
            work: looping::Work::default(),
        };
        let lowered = pass.function();
        let (slots, crossing) = (pass.slots, pass.out.crossing);
        // A refusal may rest on facts that have since changed.
        if facts.are_settled(lowered.is_ok().then_some(crossing)) {
            return lowered.map(|closure| (closure, slots));
        }
        spots.forget_since(mark);
    }
    refuse(&function.name, "its control flow is too tangled to analyse")
}

impl Lowering<'_> {
    /// The closure: a kernel's runs block after block, and a device function's makes one call.
    fn function(&mut self) -> Lowered<TokenStream> {
        let function = self.function;
        let in_kernel = function.role == Role::Kernel;
        let first = usize::from(function.receiver.is_some());
        self.receiver()?;
        for (position, param) in (first..).zip(&function.params) {
            self.parameter(param, position)?;
        }
        let output = match &function.output {
            ReturnType::Type(_, ty) if ty.to_token_stream().to_string() != "()" => Some(&**ty),
            _ => None,
        };
        let key = Key::of(&function.body);
        let result = self.labelled(key, Exit::Return, output.is_some(), output, |lowering| {
            let value = lowering.block(&function.body, output.is_some())?;
            if in_kernel && lowering.at_block_level() {
                let masks = lowering.masks();
                lowering.between_phases(code!(block.finish(&#masks);));
            }
            Ok(value)
        })?;
        if output.is_some() && !matches!(result, Value::Never) {
            let result = self.data(result, &function.output)?;
            let store = self.keep(&result);
            self.between_phases(code!(entry.give_back(&#store);));
        }
        self.end_phase();
        let Output {
            setup, block_code, ..
        } = &self.out;
        let common = code! {
            let block = context.block;
            let (block_dim, grid_dim, mut turns) = (block.block_dim(), block.grid_dim(), 0u16);
        };
        let root = generated("masks", 0);
        Ok(if in_kernel {
            code!(|context, ()| {
                #common
                let #root = block.everyone();
                #setup
                while block.advance() {
                    let block_idx = block.block_idx();
                    #block_code
                }
            })
        } else {
            code!(move |context, (mut entry, arguments)| {
                #common
                let (block_idx, #root) = (block.block_idx(), entry.active);
                #setup
                #block_code
            })
        })
    }

    fn receiver(&mut self) -> Lowered<()> {
        let Some(receiver) = &self.function.receiver else {
            return Ok(());
        };
        let slot = self.slot("LANES");
        let (packed, borrowed) = match &receiver.kind {
            ReceiverKind::Value => (code!(arguments.0), false),
            ReceiverKind::Reference(_, _, None) => (code!(#slot.copied(arguments.0)), true),
            _ => {
                return refuse(
                    receiver,
                    "a device method that takes `&mut self` runs on threads",
                );
            }
        };
        let value = self.varying_argument(&slot, 0, &packed, false);
        let binding = match receiver.mutability {
            _ if borrowed => Binding::Borrowed(value),
            Some(_) => {
                Binding::Variable(self.declare(Key::of(receiver), Some(value), None, receiver)?)
            }
            None => Binding::Fixed(value),
        };
        self.scopes
            .declare(&Ident::from(receiver.self_token), binding);
        Ok(())
    }

    fn parameter(&mut self, param: &Param, position: usize) -> Lowered<()> {
        if !matches!(param.pattern, Pat::Ident(_) | Pat::Wild(_)) {
            return refuse(&param.pattern, "a parameter is taken apart by a pattern");
        }
        if mentions(param.ty.to_token_stream(), |word| {
            word.to_string().starts_with("Range")
        }) {
            return refuse(&param.ty, "a range is passed as a value");
        }
        let (name, at) = (generated("parameter", position), syn::Index::from(position));
        let (in_kernel, primitive) = (
            self.function.role == Role::Kernel,
            known::primitive(&param.ty).is_some(),
        );
        let argument = match param.kind {
            ParamKind::Value if !in_kernel => {
                let slot = self.slot("LANES");
                let value =
                    self.varying_argument(&slot, position, &code!(arguments.#at), primitive);
                return self.bind(&param.pattern, Some(value));
            }
            _ if !in_kernel => code!(arguments.#at),
            ParamKind::Value => code!(args.#at),
            ParamKind::Read => code!(args.#at.get()),
            ParamKind::Write => code!(args.#at.view()),
        };
        self.out.setup.extend(code!(let #name = #argument;));
        let value = if param.kind == ParamKind::Value {
            Value::Data(Data {
                primitive,
                stable: true,
                ..Data::new(Shape::Block, code!(#name))
            })
        } else {
            let (real, writable) = (
                in_kernel && param.kind == ParamKind::Read,
                param.kind == ParamKind::Write,
            );
            Value::Pointer(Pointer {
                spread: Spread::Block,
                code: code!(#name),
                real,
                writable,
                ty: Some(param.ty.clone()),
            })
        };
        self.bind(&param.pattern, Some(value))
    }

    /// The callee can't know which arguments its caller's threads share, so it assumes none.
    fn varying_argument(
        &mut self,
        slot: &Ident,
        position: usize,
        packed: &TokenStream,
        primitive: bool,
    ) -> Value {
        let store = generated("argument", position);
        self.out
            .setup
            .extend(code!(let #store = entry.argument(#slot, #position, #packed);));
        Value::Data(Data {
            primitive,
            ..self.temporary(Shape::Lanes, &code!(#store.get(gang)))
        })
    }

    /// A slot for the type of one expression; `need` names one of the runtime's.
    fn slot(&mut self, need: &'static str) -> Ident {
        let name = generated("slot", self.slots.len());
        self.slots.push((name.clone(), need, self.statement));
        name
    }

    /// The statement's spot, for a panic.
    fn here(&mut self) -> TokenStream {
        self.spots.at(self.statement, "")
    }
}
