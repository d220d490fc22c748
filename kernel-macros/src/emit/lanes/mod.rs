//! The form of a body that the lanes engine runs.
//!
//! The body is lowered again and again until the [`Facts`] stop changing: each pass may find that a
//! variable differs between lanes, that a loop diverges or that a branch holds a barrier, which
//! changes the code that was already written. What lanes can't express is a [`Refusal`].

/// `quote!` whose variables and labels can't meet the user's.
macro_rules! code {
    ($($tokens:tt)*) => { quote::quote_spanned!(proc_macro2::Span::mixed_site()=> $($tokens)*) };
}

mod argument;
mod assertion;
mod binding;
mod branch;
mod call;
mod counting;
mod expression;
mod facts;
mod flags;
mod form;
mod frames;
mod function;
mod grid_stride;
mod invocation;
mod local;
mod looping;
mod matching;
mod meeting;
mod memory;
mod mirror;
mod operator;
mod output;
mod scalar;
mod statement;
mod value;
mod variable;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::Ident;

use self::facts::{Facts, Key};
pub(super) use self::form::form;
use self::frames::Frame;
use self::mirror::Mirror;
use self::output::Output;
use self::value::Value;
use self::variable::Binding;
use super::spots::Spots;
use crate::analysis::Scopes;
use crate::runtime_path::Runtime;
use crate::syntax::{Extent, Function};

/// Far more passes than any kernel has needed; past them it runs on threads.
const MOST_PASSES: usize = 64;

/// rustc's time grows with the square of a closure's slots, of which a line has about three.
const MOST_SLOTS: usize = 700;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Strategy {
    /// A device function runs inside its caller's phase, so neither it nor a callee may meet.
    OneGang,
    /// Calls within loops and branches are taken not to meet.
    CallsInPhases,
    /// Any call may meet, so every construct around one is run by the whole block.
    CallsBetweenPhases,
}

/// One way to run a function.
struct Closure {
    code: TokenStream,
    /// The runtime's function that takes it.
    taker: TokenStream,
    asyncness: Option<syn::Token![async]>,
    slots: Vec<Slot>,
    /// It takes a callee not to meet where another strategy wouldn't.
    hopes: bool,
    /// A loop that a call's result may end.
    loop_on_call: Option<Extent>,
}

/// Stands for a type that rustc will infer.
struct Slot {
    name: Ident,
    /// One of the runtime's. Without one it is a callee, which must not meet.
    need: Option<&'static str>,
    statement: Extent,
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
    strategy: Strategy,
    /// See [`Closure`].
    hopes: bool,
    slots: Vec<Slot>,
    mirrors: Vec<Mirror>,
    /// The outermost frame that an exit has left since the current construct began.
    escapes_to: usize,
    /// The buffers that the statement already fetches ahead in.
    looked_ahead: HashSet<String>,
    /// The variables that are computed from `gridDim`.
    grid_sizes: HashSet<Ident>,
    /// The counter of the open loop that runs one lane at a time.
    scalar_counters: Vec<Ident>,
    /// The calls whose results are taken apart, and into how many parts.
    tuples: HashMap<Key, usize>,
    /// How far that loop has come in each buffer that it indexes by its counter.
    walks: Vec<Ident>,
    /// See [`Closure`].
    loop_on_call: Option<Extent>,
    counts_turns: bool,
    written: HashSet<Key>,
    /// The masked frames in which each variable has been assigned.
    assigned_in: Vec<(Key, Key)>,
    /// Warp functions that only some lanes have called since the last barrier, with their frames.
    partial_meetings: Vec<(Ident, Key)>,
    work: scalar::Work,
}

fn lower(
    function: &Function,
    rt: &Runtime,
    spots: &mut Spots,
    strategy: Strategy,
) -> Lowered<Closure> {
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
            frames: vec![Frame::root(strategy != Strategy::OneGang)],
            out: Output::default(),
            statement: Extent::of(&function.name),
            strategy,
            hopes: false,
            slots: Vec::new(),
            mirrors: Vec::new(),
            escapes_to: usize::MAX,
            looked_ahead: HashSet::new(),
            grid_sizes: HashSet::new(),
            scalar_counters: Vec::new(),
            tuples: HashMap::new(),
            walks: Vec::new(),
            loop_on_call: None,
            counts_turns: false,
            written: HashSet::new(),
            assigned_in: Vec::new(),
            partial_meetings: Vec::new(),
            work: scalar::Work::default(),
        };
        let lowered = pass.function();
        let crossing = pass.out.crossing;
        // A refusal may rest on facts that have since changed.
        if facts.are_settled(lowered.is_ok().then_some(crossing)) {
            return lowered.inspect_err(|_| spots.forget_since(mark));
        }
        spots.forget_since(mark);
    }
    refuse(&function.name, "its control flow is too tangled to analyse")
}

impl Lowering<'_> {
    /// A slot for the type of one expression; `need` names one of the runtime's.
    fn slot(&mut self, need: &'static str) -> Ident {
        self.new_slot(Some(need))
    }

    fn callee_slot(&mut self) -> Ident {
        self.new_slot(None)
    }

    fn new_slot(&mut self, need: Option<&'static str>) -> Ident {
        // A function's two closures share a scope.
        let prefix = match self.strategy {
            Strategy::CallsBetweenPhases => "other_slot",
            _ => "slot",
        };
        let (name, statement) = (generated(prefix, self.slots.len()), self.statement);
        self.slots.push(Slot {
            name: name.clone(),
            need,
            statement,
        });
        name
    }

    /// Refuses what a gang can't do by itself, if it has to.
    fn needs_the_block(&self, source: &impl ToTokens) -> Lowered<()> {
        match self.strategy {
            Strategy::OneGang => refuse(source, "it needs the whole block"),
            _ => Ok(()),
        }
    }

    /// The statement's spot, for a panic.
    fn here(&mut self) -> TokenStream {
        self.spots.at(self.statement, "")
    }
}
