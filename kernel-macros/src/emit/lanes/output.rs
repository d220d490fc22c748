//! Where generated code goes: once for the block, or into a phase, which is a loop over its gangs.

use std::collections::{BTreeSet, HashSet};

use proc_macro2::{Span, TokenStream, TokenTree};
use syn::Ident;

use super::facts::Finding;
use super::frames::Kind;
use super::value::{Data, Shape};
use super::{Lowering, generated};
use crate::syntax::Role;

#[derive(Default)]
pub(super) struct Output {
    /// Runs once, before the first block.
    pub(super) setup: TokenStream,
    /// The block-level code of the innermost block-level construct, up to the open phase.
    block_code: TokenStream,
    phase: Option<Phase>,
    /// The code of the open gang-level constructs, innermost last.
    nested: Vec<TokenStream>,
    /// The variables that earlier phases have defined.
    defined: HashSet<String>,
    /// Those that a later phase uses.
    pub(super) crossing: BTreeSet<String>,
    names: usize,
}

#[derive(Default)]
struct Phase {
    /// The code up to the definition of each variable that outlives the phase.
    segments: Vec<(TokenStream, Ident)>,
    rest: TokenStream,
    defined: Vec<String>,
    written: HashSet<String>,
    /// The regions that lose lanes in it.
    narrowed: BTreeSet<usize>,
    /// It holds an assertion, which may be what keeps later code from a fault.
    asserts: bool,
    /// Only gangs within this reach of `threadIdx.x` have anything to do in it.
    reach: Option<TokenStream>,
    /// Counts the gangs that have run it.
    visits: Option<Ident>,
}

/// Every identifier in the code, in order.
pub(super) fn words_in(code: &TokenStream) -> Vec<Ident> {
    fn collect(code: TokenStream, words: &mut Vec<Ident>) {
        for token in code {
            match token {
                TokenTree::Ident(word) => words.push(word),
                TokenTree::Group(group) => collect(group.stream(), words),
                _ => {}
            }
        }
    }
    let mut words = Vec::new();
    collect(code.clone(), &mut words);
    words
}

/// The generated variables that the code names.
pub(super) fn names_in(code: &TokenStream) -> BTreeSet<String> {
    words_in(code)
        .iter()
        .map(ToString::to_string)
        .filter(|name| name.starts_with("__"))
        .collect()
}

fn store_of(variable: &str) -> Ident {
    Ident::new(&format!("{variable}_kept"), Span::mixed_site())
}

fn segment_label(number: usize) -> syn::Lifetime {
    syn::Lifetime::new(&format!("'segment{number}"), Span::mixed_site())
}

impl Lowering<'_> {
    /// Code that ends the open phase for this gang.
    pub(super) fn leave_phase(&self) -> TokenStream {
        let label = segment_label(
            self.out
                .phase
                .as_ref()
                .map_or(0, |phase| phase.segments.len()),
        );
        code!(break #label;)
    }

    pub(super) fn fresh(&mut self, prefix: &str) -> Ident {
        generated(prefix, self.fresh_number())
    }

    pub(super) fn fresh_number(&mut self) -> usize {
        self.out.names += 1;
        self.out.names
    }

    /// Whether the code being written is outside every gang-level construct.
    pub(super) fn at_block_level(&self) -> bool {
        self.out.nested.is_empty()
    }

    /// Writes a statement. One of shape `Block` has no effect, so it goes ahead of the open phase,
    /// unless that phase may leave no thread to run it.
    pub(super) fn emit(&mut self, shape: Shape, statement: TokenStream) {
        if let Some(nested) = self.out.nested.last_mut() {
            nested.extend(statement);
        } else if shape != Shape::Block {
            self.out
                .phase
                .get_or_insert_default()
                .rest
                .extend(statement);
        } else if self
            .out
            .phase
            .as_ref()
            .is_some_and(|phase| phase.asserts || !phase.narrowed.is_empty())
        {
            self.between_phases(statement);
        } else {
            self.for_the_block(statement);
        }
    }

    /// Writes a statement that runs once for the block, after everything so far.
    pub(super) fn between_phases(&mut self, statement: TokenStream) {
        if self.at_block_level() {
            self.end_phase();
            self.for_the_block(statement);
        } else {
            self.emit(Shape::Gang, statement);
        }
    }

    fn for_the_block(&mut self, statement: TokenStream) {
        let (gang, masks) = (self.gang(), self.masks());
        if names_in(&statement).contains(&gang.to_string()) {
            let leader = if self.has_everyone() {
                code!(context.first_gang())
            } else {
                code!(context.leader(#masks))
            };
            self.out.block_code.extend(code!(let #gang = #leader;));
        }
        self.out.block_code.extend(statement);
    }

    /// Whether every thread of the block is active here.
    fn has_everyone(&self) -> bool {
        self.region() == 0 && self.function.role == Role::Kernel
    }

    /// Whether the next gang-level statement will be the first of its phase.
    pub(super) fn is_before_a_phase(&self) -> bool {
        self.at_block_level() && self.out.phase.is_none()
    }

    /// Ends the open phase, which does nothing in the gangs beyond a `threadIdx.x`.
    pub(super) fn end_phase_within(&mut self, reach: TokenStream) {
        if let Some(phase) = &mut self.out.phase {
            phase.reach = Some(reach);
        }
        self.end_phase();
    }

    /// A variable that counts how often the code here has run. One serves a whole phase, less its loops.
    pub(super) fn count_of_runs(&mut self) -> Ident {
        let mut open = self.frames.iter().filter(|frame| !frame.block_level);
        let in_loop = open.any(|frame| matches!(frame.kind, Kind::Loop | Kind::Scalar));
        let shared = self
            .out
            .phase
            .as_ref()
            .and_then(|phase| phase.visits.clone());
        if let Some(visits) = shared.filter(|_| !in_loop) {
            return visits;
        }
        let count = self.fresh("runs");
        self.out.setup.extend(code!(let mut #count = 0usize;));
        if in_loop {
            self.emit(Shape::Gang, code!(#count = #count.wrapping_add(1);));
        } else {
            self.out.phase.get_or_insert_default().visits = Some(count.clone());
        }
        count
    }

    /// A block-level statement that works on vectors.
    pub(super) fn vectorized(&self, statement: TokenStream) -> TokenStream {
        if self.facts.has(Finding::SyncsGrid) {
            code!(context.vectorized(#[inline(always)] || { #statement });)
        } else {
            statement
        }
    }

    pub(super) fn define_temporary(&mut self, shape: Shape, value: &TokenStream) -> Ident {
        let name = self.fresh("value");
        self.define(shape, &name, value);
        name
    }

    pub(super) fn define(&mut self, shape: Shape, name: &Ident, value: &TokenStream) {
        self.emit(shape, code!(let mut #name = #value;));
        if let (true, Some(phase)) = (
            self.at_block_level() && shape != Shape::Block,
            &mut self.out.phase,
        ) {
            phase.defined.push(name.to_string());
            if self.facts.crossing.contains(&name.to_string()) {
                phase
                    .segments
                    .push((std::mem::take(&mut phase.rest), name.clone()));
                let store = store_of(&name.to_string());
                self.out
                    .setup
                    .extend(code!(let mut #store = context.store();));
            }
        }
    }

    /// The open phase changes this variable.
    pub(super) fn note_write(&mut self, name: &Ident) {
        self.out
            .phase
            .get_or_insert_default()
            .written
            .insert(name.to_string());
    }

    /// The open phase may end in a `panic!`.
    pub(super) fn note_assertion(&mut self) {
        self.out.phase.get_or_insert_default().asserts = true;
    }

    /// The open phase takes lanes out of this block-level region.
    pub(super) fn note_narrowing(&mut self, region: usize) {
        self.out
            .phase
            .get_or_insert_default()
            .narrowed
            .insert(region);
    }

    /// Keeps every thread's value for code that stands between phases.
    pub(super) fn keep(&mut self, data: &Data) -> Ident {
        let (lanes, store) = (self.lanes(data), self.new_store());
        self.emit(Shape::Gang, code!(#store.set(gang, &#lanes);));
        store
    }

    pub(super) fn new_store(&mut self) -> Ident {
        let store = self.fresh("store");
        self.out
            .setup
            .extend(code!(let mut #store = context.store();));
        store
    }

    /// Returns the code that `lower` writes, in place of writing it.
    pub(super) fn captured<R>(
        &mut self,
        block_level: bool,
        lower: impl FnOnce(&mut Self) -> R,
    ) -> (TokenStream, R) {
        if block_level {
            let outer = std::mem::take(&mut self.out.block_code);
            let result = lower(self);
            self.end_phase();
            (std::mem::replace(&mut self.out.block_code, outer), result)
        } else {
            self.out.nested.push(TokenStream::new());
            let result = lower(self);
            (self.out.nested.pop().unwrap_or_default(), result)
        }
    }

    /// Writes the open phase as a loop over the gangs.
    pub(super) fn end_phase(&mut self) {
        let Some(Phase {
            segments,
            rest,
            defined,
            written,
            narrowed,
            reach,
            visits,
            ..
        }) = self.out.phase.take()
        else {
            return;
        };
        // Leaving the phase early must still keep the variables that are defined by then.
        let last = segment_label(segments.len());
        let body = segments.into_iter().enumerate().rfold(
            code!(#last: { #rest }),
            |later, (number, (code, variable))| {
                let (label, store) = (segment_label(number), store_of(&variable.to_string()));
                code!(#label: { #code #later #store.set(gang, &#variable); })
            },
        );
        let (names, region) = (names_in(&body), self.region());
        let (mut before, mut after) = (TokenStream::new(), TokenStream::new());
        for other in self.open_regions().filter(|&other| other != region) {
            let (gang, masks) = (generated("gang", other), generated("masks", other));
            if names.contains(&gang.to_string()) {
                before.extend(code!(let mut #gang = gang.within(#masks);));
            }
        }
        for name in names.iter().filter(|name| self.out.defined.contains(*name)) {
            let (variable, store) = (Ident::new(name, Span::mixed_site()), store_of(name));
            before.extend(code!(let mut #variable = #store.get(gang);));
            after.extend(
                written
                    .contains(name)
                    .then(|| code!(#store.set(gang, &#variable);)),
            );
            self.out.crossing.insert(name.clone());
        }
        after.extend(visits.map(|count| code!(#count = #count.wrapping_add(1);)));
        for &region in &narrowed {
            let (gang, masks) = (generated("gang", region), generated("masks", region));
            after.extend(code!(#masks.set(#gang);));
        }
        self.out.defined.extend(defined);
        let (gang, masks) = (self.gang(), self.masks());
        let gangs = if self.has_everyone() {
            code!(all_gangs)
        } else {
            code!(gangs)
        };
        let reach = reach.map(|reach| code!(.up_to(#reach)));
        let skip = (!self.has_everyone()).then(|| code!(if #gang.is_idle() { continue; }));
        let phase = self.vectorized(
            code!(for gang in context.#gangs(#masks) #reach { let mut #gang = gang; #skip #before #body #after }),
        );
        self.out.block_code.extend(phase);
        if !narrowed.is_empty() {
            let label = super::frames::label(region);
            self.out
                .block_code
                .extend(code!(if #masks.is_idle() { break #label; }));
        }
    }
}
