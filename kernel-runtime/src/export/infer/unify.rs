//! The types that are yet to be inferred.

use crate::export::ty::Ty;

/// What an unknown type may turn out to be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sort {
    Any,
    Integer,
    Float,
}

enum Unknown {
    Open(Sort),
    Known(Ty),
}

#[derive(Default)]
pub(super) struct Unknowns(Vec<Unknown>);

impl Unknowns {
    pub fn fresh(&mut self, sort: Sort) -> Ty {
        self.0.push(Unknown::Open(sort));
        Ty::Open(self.0.len() - 1)
    }

    /// The type with all that is known filled in.
    pub fn resolve(&self, ty: &Ty) -> Ty {
        match ty {
            Ty::Open(number) => match &self.0[*number] {
                Unknown::Known(known) => self.resolve(known),
                Unknown::Open(_) => ty.clone(),
            },
            _ => ty.map(|inner| self.resolve(inner)),
        }
    }

    /// `Any` for a type that is no number.
    pub fn sort(&self, ty: &Ty) -> Sort {
        match self.resolve(ty) {
            Ty::Int(_) => Sort::Integer,
            Ty::Float(_) => Sort::Float,
            Ty::Open(number) => match self.0[number] {
                Unknown::Open(sort) => sort,
                Unknown::Known(_) => Sort::Any,
            },
            _ => Sort::Any,
        }
    }

    pub fn is_number(&self, ty: &Ty) -> bool {
        self.sort(ty) != Sort::Any
    }

    /// Makes the two the same, but for what a coercion changes: mutability, and an array's length
    /// behind a pointer.
    pub fn unify(&mut self, one: &Ty, other: &Ty) -> bool {
        match (&self.resolve(one), &self.resolve(other)) {
            (one, other) if one == other => true,
            (Ty::Never, _) | (_, Ty::Never) => true,
            (open @ Ty::Open(number), ty) | (ty, open @ Ty::Open(number))
                if [Sort::Any, self.sort(ty)].contains(&self.sort(open)) =>
            {
                let is_cyclic = ty.contains(&|part| part == open);
                if !is_cyclic {
                    self.0[*number] = Unknown::Known(ty.clone());
                }
                !is_cyclic
            }
            (Ty::Array(one, len), Ty::Array(other, other_len)) => {
                len == other_len && self.unify(one, other)
            }
            (Ty::Slice(one), Ty::Slice(other))
            | (Ty::Optional(one), Ty::Optional(other))
            | (Ty::Iterator(one), Ty::Iterator(other)) => self.unify(one, other),
            (Ty::Pointer { to: one, .. }, Ty::Pointer { to: other, .. }) => {
                match (one.element(), other.element()) {
                    (Some(one), Some(other)) => self.unify(one, other),
                    _ => self.unify(one, other),
                }
            }
            (Ty::Tuple(ones), Ty::Tuple(others)) => self.unify_all(ones, others),
            (Ty::Closure(ones, output), Ty::Closure(others, other_output)) => {
                self.unify_all(ones, others) && self.unify(output, other_output)
            }
            _ => false,
        }
    }

    fn unify_all(&mut self, ones: &[Ty], others: &[Ty]) -> bool {
        ones.len() == others.len()
            && ones
                .iter()
                .zip(others)
                .all(|(one, other)| self.unify(one, other))
    }

    /// The type that two unified types both coerce to.
    pub fn join(&self, one: &Ty, other: &Ty) -> Ty {
        match (self.resolve(one), self.resolve(other)) {
            (Ty::Never, ty) | (ty, Ty::Never) => ty,
            (
                Ty::Pointer { mutable, to },
                Ty::Pointer {
                    mutable: also,
                    to: other,
                },
            ) => {
                let to = match to.element() {
                    Some(element) if to != other => Ty::Slice(Box::new(element.clone())),
                    _ => *to,
                };
                Ty::pointer(mutable && also, to)
            }
            (Ty::Tuple(ones), Ty::Tuple(others)) => Ty::Tuple(
                ones.iter()
                    .zip(&others)
                    .map(|(one, other)| self.join(one, other))
                    .collect(),
            ),
            (Ty::Optional(one), Ty::Optional(other)) => Ty::optional(self.join(&one, &other)),
            (ty, _) => ty,
        }
    }

    /// Gives the numbers that are still open Rust's default types.
    pub fn fall_back(&mut self) {
        for unknown in &mut self.0 {
            match unknown {
                Unknown::Open(Sort::Integer) => *unknown = Unknown::Known(Ty::I32),
                Unknown::Open(Sort::Float) => *unknown = Unknown::Known(Ty::F64),
                _ => {}
            }
        }
    }
}
