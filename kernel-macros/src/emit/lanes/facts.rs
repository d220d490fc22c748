//! What one pass over a body learns for the next.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use syn::punctuated::Punctuated;

use super::value::{Shape, Spread};
use crate::syntax::Extent;

/// Names a node of the syntax tree, or a part of one, the same in every pass.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    address: usize,
    /// Tells a node from its first child.
    size: usize,
    part: u64,
}

impl Key {
    pub(super) const ROOT: Self = Self {
        address: 0,
        size: 0,
        part: 0,
    };

    pub(super) fn of<T>(node: &T) -> Self {
        Self {
            address: std::ptr::from_ref(node).addr(),
            size: size_of::<T>(),
            part: 0,
        }
    }

    pub(super) fn part(self, number: usize) -> Self {
        Self {
            part: self
                .part
                .wrapping_mul(0x9e37_79b9_7f4a_7c15)
                .wrapping_add(number as u64 + 1),
            ..self
        }
    }
}

/// What a variable holds.
#[derive(Clone)]
pub(super) enum Form {
    Data {
        shape: Shape,
        primitive: bool,
    },
    Pointer {
        spread: Spread,
        real: bool,
        writable: bool,
        ty: Option<Box<syn::Type>>,
    },
    Tuple(usize),
}

/// How a construct is run. Changing one of these starts the shapes afresh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Choice {
    /// It holds a meeting, so the block runs it together, and its body is cut into phases.
    BlockLevel,
    /// The loop or the call runs one lane at a time.
    Scalar,
    /// It can't.
    NeverScalar,
}

/// What follows from the shapes. These only ever grow.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Finding {
    /// Lanes leave the frame at different times.
    Divergent(Key),
    /// A `continue` ends this turn.
    Exited(Key),
    /// The `if` can't be one expression.
    Impure(Key),
    /// The variable is used after the frame in which it is assigned.
    Outlives { variable: Key, frame: Key },
    /// It uses the `y` or `z` of a position.
    UsesRows,
    /// A gang-level loop calls a function.
    CallsInLoop,
    /// The kernel calls `grid_sync()`, so its closure is `async`.
    SyncsGrid,
}

#[derive(Default)]
pub(super) struct Facts {
    choices: HashSet<(Key, Choice)>,
    /// Choices for speed, which are made only once the shapes have settled.
    proposed: HashSet<(Key, Choice)>,
    forms: HashMap<Key, Form>,
    findings: HashSet<Finding>,
    numbers: HashMap<Key, usize>,
    /// The generated variables that live from one phase into another.
    pub(super) crossing: BTreeSet<String>,
    /// What is costly to find again, and trees that must keep their addresses.
    extents: HashMap<Key, Extent>,
    macro_arguments: HashMap<Key, Option<Rc<[syn::Expr]>>>,
    chose: bool,
    found: bool,
}

impl Facts {
    pub(super) fn chosen(&self, key: Key, choice: Choice) -> bool {
        self.choices.contains(&(key, choice))
    }

    pub(super) fn choose(&mut self, key: Key, choice: Choice) {
        self.chose |= self.choices.insert((key, choice));
    }

    pub(super) fn propose(&mut self, key: Key, choice: Choice) {
        self.proposed.insert((key, choice));
    }

    pub(super) fn has(&self, finding: Finding) -> bool {
        self.findings.contains(&finding)
    }

    pub(super) fn find(&mut self, finding: Finding) {
        self.found |= self.findings.insert(finding);
    }

    pub(super) fn form(&self, key: Key) -> Option<&Form> {
        self.forms.get(&key)
    }

    /// `declared` says whether code has been written for the old form.
    pub(super) fn set_form(&mut self, key: Key, form: Form, declared: bool) {
        self.forms.insert(key, form);
        self.found |= declared;
    }

    /// A number for the variable's name.
    pub(super) fn number(&mut self, key: Key) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(key).or_insert(next)
    }

    pub(super) fn extent_of(&mut self, statement: &syn::Stmt) -> Extent {
        *self
            .extents
            .entry(Key::of(statement))
            .or_insert_with(|| Extent::of(statement))
    }

    pub(super) fn arguments_of(&mut self, call: &syn::Macro) -> Option<Rc<[syn::Expr]>> {
        let parse = || {
            call.parse_body_with(Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated)
                .ok()
                .map(Rc::from_iter)
        };
        self.macro_arguments
            .entry(Key::of(call))
            .or_insert_with(parse)
            .clone()
    }

    /// Ends a pass, and says whether it learned nothing. A pass that was refused has no `crossing`.
    pub(super) fn are_settled(&mut self, crossing: Option<BTreeSet<String>>) -> bool {
        let (proposed, found) = (
            std::mem::take(&mut self.proposed),
            std::mem::take(&mut self.found),
        );
        if !self.chose && !found && crossing.is_some() {
            proposed
                .into_iter()
                .for_each(|(key, choice)| self.choose(key, choice));
        }
        let chose = std::mem::take(&mut self.chose);
        if chose {
            self.forms.clear();
            self.findings.clear();
        }
        let same_crossing = crossing.is_none_or(|crossing| {
            std::mem::replace(&mut self.crossing, crossing) == self.crossing
        });
        !chose && !found && same_crossing
    }
}
