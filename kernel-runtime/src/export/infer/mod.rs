//! Type inference for a function that rustc has accepted.
//!
//! It follows rustc's rules for the constructs that have a CUDA form, down to the `i32` and `f64`
//! of a literal that nothing constrains. Since the function is valid, a mismatch can only mean a
//! construct that these rules don't cover, so it is reported as unsupported.

mod builtin;
mod call;
mod control;
mod expression;
mod method;
mod option;
mod types;
mod unify;

use std::collections::HashMap;
use std::ops::BitOr;
use std::rc::Rc;

use self::unify::{Sort, Unknowns};
use super::code::Code;
use super::methods::Method;
use super::module::{Module, Signature};
use super::ty::Ty;
use super::unsupported;
use crate::description::Facts;
use crate::description::tree::{Expr, Function, Label};
use crate::diagnostic::{Finding, Spot};

/// What evaluating an expression does, which decides whether it may move past another.
#[derive(Clone, Copy, Default)]
pub(super) struct Effects {
    /// It assigns or jumps.
    pub assigns: bool,
    /// It calls something that may write memory or wait.
    pub acts: bool,
    /// It reads what a call could change.
    pub reads_memory: bool,
    /// It reads what only an assignment could change.
    pub reads_variable: bool,
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            assigns: self.assigns | other.assigns,
            acts: self.acts | other.acts,
            reads_memory: self.reads_memory | other.reads_memory,
            reads_variable: self.reads_variable | other.reads_variable,
        }
    }
}

impl Effects {
    /// Whether it may be evaluated twice.
    pub fn is_pure(self) -> bool {
        !self.assigns && !self.acts
    }

    /// Whether it has the same value wherever it is evaluated.
    pub fn is_fixed(self) -> bool {
        self.is_pure() && !self.reads_memory && !self.reads_variable
    }

    /// Whether the order of the two matters.
    pub fn conflicts_with(self, other: Self) -> bool {
        let disturbs = |one: Self, other: Self| {
            (one.assigns && !other.is_fixed()) || (one.acts && (other.acts || other.reads_memory))
        };
        disturbs(self, other) || disturbs(other, self)
    }
}

/// What a name or a call turned out to be.
#[derive(Clone)]
pub(super) enum Meaning {
    Constant(Code),
    Device(Rc<Signature>),
    /// A method of this number, whose receiver is the first argument.
    Numeric(Method),
    /// A struct or a vector, from its fields in order.
    Construct,
    /// The first argument, as the result's type.
    Convert,
    FromBits,
    Zero,
    /// The same function in CUDA.
    Math,
    Swap,
    /// `mem::replace` or `mem::take`.
    Replace,
    /// A method of a slice or an array.
    OfSlice,
    /// `Some(..)`
    Present,
    OfOption,
    /// A method that makes an iterator.
    Adapter,
    /// A method that uses one up.
    Consumer,
}

/// The results for one function.
#[derive(Default)]
pub(super) struct Typed {
    pub params: Vec<Ty>,
    pub variables: Vec<Ty>,
    pub output: Option<Ty>,
    /// Whether a reference may leave the block that made it: by an assignment, or as a value.
    pub moves_references: bool,
    types: HashMap<usize, Ty>,
    effects: HashMap<usize, Effects>,
    meanings: HashMap<usize, Meaning>,
}

impl Typed {
    pub fn ty(&self, expr: &Expr) -> &Ty {
        &self.types[&expr.0]
    }

    pub fn effects(&self, expr: &Expr) -> Effects {
        self.effects[&expr.0]
    }

    pub fn meaning(&self, expr: &Expr) -> Option<&Meaning> {
        self.meanings.get(&expr.0)
    }
}

struct Inference<'a> {
    tree: &'static Function,
    facts: &'a Facts,
    module: &'a mut Module,
    typed: Typed,
    unknowns: Unknowns,
    /// The types of the indices into memory, where an untyped number is a `usize`.
    indices: Vec<Ty>,
    /// The result of the function, then those of the closures that are open.
    outputs: Vec<Ty>,
    /// The value of each loop or block that has been broken out of.
    breaks: HashMap<Label, Ty>,
    shared: Vec<usize>,
    /// Those of the expression so far.
    effects: Effects,
    /// The innermost place that is known.
    at: Option<&'static Spot>,
    /// The type of each variant, the name that is written for it, and the place.
    variants: Vec<(Ty, &'static str, Option<&'static Spot>)>,
    /// The types of what leaves a block: results, the values of branches, and what is assigned.
    outgoing: Vec<Ty>,
    /// Each expression's place, for a type that stays unknown.
    places: Vec<(usize, Option<&'static Spot>)>,
}

type Inferred<T = Ty> = Result<T, Finding>;

/// `announce` is given the types of the parameters and of the result before any callee is exported.
pub(super) fn function(
    tree: &'static Function,
    facts: &Facts,
    module: &mut Module,
    announce: impl FnOnce(&mut Module, &[Ty], &Ty),
) -> Inferred<Typed> {
    let mut inference = Inference {
        tree,
        facts,
        module,
        typed: Typed {
            variables: vec![Ty::Never; tree.variables.len()],
            ..Typed::default()
        },
        unknowns: Unknowns::default(),
        indices: Vec::new(),
        outputs: Vec::new(),
        breaks: HashMap::new(),
        shared: Vec::new(),
        effects: Effects::default(),
        at: tree.body.1,
        variants: Vec::new(),
        outgoing: Vec::new(),
        places: Vec::new(),
    };
    for (pattern, ty) in tree.params {
        let ty = inference.ty(ty)?;
        inference.pattern(pattern, &ty)?;
        inference.typed.params.push(ty);
    }
    let output = inference.ty(&tree.output)?;
    announce(inference.module, &inference.typed.params, &output);
    inference.outputs.push(output.clone());
    inference.outgoing.push(output.clone());
    inference.expect(&tree.body, &output)?;
    inference.typed.output = Some(output);
    inference.finish()
}

impl Inference<'_> {
    fn refuse<T>(&self, construct: &str, fix: &str) -> Inferred<T> {
        Err(unsupported(self.at, construct, fix))
    }

    fn unclear<T>(&self) -> Inferred<T> {
        self.refuse("this mix of types", "give the variables here their types with `let name: Type`, and use only numbers, arrays, tuples, slices and `DeviceCopy` structs")
    }

    fn unify(&mut self, one: &Ty, other: &Ty) -> Inferred<()> {
        if self.unknowns.unify(one, other) {
            Ok(())
        } else {
            self.unclear()
        }
    }

    /// The type of `expr`. `wanted` is only a hint.
    fn infer(&mut self, expr: &'static Expr, wanted: Option<&Ty>) -> Inferred {
        let (outer_place, outer_effects) = (self.at, std::mem::take(&mut self.effects));
        self.at = expr.1.or(self.at);
        let wanted = wanted.map(|ty| self.unknowns.resolve(ty));
        let ty = self.kind(expr, wanted.as_ref())?;
        self.typed.types.insert(expr.0, ty.clone());
        self.typed.effects.insert(expr.0, self.effects);
        self.places.push((expr.0, self.at));
        (self.at, self.effects) = (outer_place, outer_effects | self.effects);
        Ok(self.unknowns.resolve(&ty))
    }

    /// The type of an operand, which Rust reads through a reference.
    fn operand(&mut self, expr: &'static Expr) -> Inferred {
        let ty = self.infer(expr, None)?;
        if matches!(ty, Ty::Pointer { .. }) {
            self.effects.reads_memory = true;
            self.typed.effects.entry(expr.0).or_default().reads_memory = true;
        }
        Ok(ty.target().clone())
    }

    /// Infers an expression that is coerced to `wanted`.
    fn expect(&mut self, expr: &'static Expr, wanted: &Ty) -> Inferred<()> {
        let found = self.infer(expr, Some(wanted))?;
        self.coerce(&found, wanted)
    }

    /// Iterators give values where Rust's give references, so a value and a reference to it mix.
    fn coerce(&mut self, found: &Ty, wanted: &Ty) -> Inferred<()> {
        match (self.unknowns.resolve(found), self.unknowns.resolve(wanted)) {
            (found @ Ty::Pointer { .. }, wanted @ (Ty::Pointer { .. } | Ty::Open(_)))
                if !self.unknowns.is_number(&wanted) =>
            {
                self.unify(&found, &wanted)
            }
            (found @ Ty::Open(_), wanted) if !self.unknowns.is_number(&found) => {
                self.unify(&found, &wanted)
            }
            (found, wanted) => self.unify(found.target(), wanted.target()),
        }
    }

    fn mean(&mut self, expr: &Expr, meaning: Meaning) {
        self.typed.meanings.insert(expr.0, meaning);
    }

    fn finish(mut self) -> Inferred<Typed> {
        for index in &self.indices {
            self.unknowns.unify(index, &Ty::USIZE);
        }
        self.unknowns.fall_back();
        self.check_variants()?;
        for (id, at) in std::mem::take(&mut self.places) {
            let ty = self.unknowns.resolve(&self.typed.types[&id]);
            if ty.contains(&|part| matches!(part, Ty::Open(_))) {
                self.at = at;
                return self.unclear();
            }
            if ty.contains(&|part| matches!(part, Ty::Optional(value) if value.is_void() || matches!(**value, Ty::Closure(..) | Ty::Iterator(_)))) {
                self.at = at;
                return self.refuse("an `Option` of `()`, a closure or a range", "use a `bool`");
            }
            self.typed.types.insert(id, ty);
        }
        for variable in &mut self.typed.variables {
            *variable = self.unknowns.resolve(variable);
        }
        let is_reference = |ty: &Ty| matches!(ty, Ty::Pointer { .. } | Ty::Closure(..));
        let mut outgoing = self.outgoing.iter().map(|ty| self.unknowns.resolve(ty));
        self.typed.moves_references = outgoing.any(|ty| ty.contains(&is_reference));
        Ok(self.typed)
    }

    fn any_type(&mut self) -> Ty {
        self.unknowns.fresh(Sort::Any)
    }
}
