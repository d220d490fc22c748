//! Patterns: the test of one, and its variables.

use super::Writer;
use super::option::Opened;
use super::value::Value;
use crate::description::tree::{Pattern, VariableId};
use crate::export::code::Code;
use crate::export::ty::Ty;

/// The variable, if the pattern is nothing more.
pub(super) fn only_variable(pattern: &Pattern) -> Option<VariableId> {
    match pattern {
        Pattern::Bind(id, Pattern::Wild) => Some(*id),
        Pattern::Typed(inner, _) => only_variable(inner),
        _ => None,
    }
}

pub(super) fn is_wild(pattern: &Pattern) -> bool {
    matches!(pattern, Pattern::Wild | Pattern::Typed(Pattern::Wild, _))
}

fn all(tests: impl IntoIterator<Item = Code>) -> Option<Code> {
    tests
        .into_iter()
        .reduce(|one, other| one.binary("&&", &other))
}

/// Each part of a pattern with the part of the value that it meets, and that part's type.
fn parts<'p>(
    patterns: &'static [(&str, Pattern)],
    value: Value,
    ty: &'p Ty,
) -> impl Iterator<Item = (&'static Pattern, Value, Ty)> + 'p {
    let (whole, ty) = (value.deref(ty), ty.target());
    patterns.iter().filter_map(move |(name, pattern)| {
        let (position, part) = ty.part(name)?;
        Some((pattern, whole.part(position, ty), part))
    })
}

impl Writer<'_> {
    /// Declares the pattern's variables. `value` must have no effects.
    pub(super) fn bind(&mut self, pattern: &'static Pattern, value: Value, ty: &Ty) {
        match pattern {
            Pattern::Bind(id, inner) => {
                let (variable, own_type) = (&self.tree.variables[*id], &self.typed.variables[*id]);
                let own = self.coerce(value.clone(), ty, own_type);
                self.variables[*id] =
                    self.declare(variable.name, own_type, Some(own), !variable.mutable);
                self.bind(inner, value, ty);
            }
            Pattern::Typed(inner, _) => self.bind(inner, value, ty),
            Pattern::Deref(inner) => self.bind(inner, value.deref(ty), ty.target()),
            Pattern::Parts(patterns) => parts(patterns, value, ty)
                .for_each(|(pattern, value, ty)| self.bind(pattern, value, &ty)),
            Pattern::Present(inner) => {
                let opened = Opened::of(value, ty);
                self.bind(inner, opened.value, &opened.value_type);
            }
            Pattern::Or([first, ..]) => self.bind(first, value, ty),
            _ => {}
        }
    }

    /// `let pattern;`
    pub(super) fn declare_unset(&mut self, pattern: &'static Pattern) {
        match pattern {
            Pattern::Bind(id, _) => {
                self.variables[*id] = self.declare(
                    self.tree.variables[*id].name,
                    &self.typed.variables[*id],
                    None,
                    false,
                );
            }
            Pattern::Typed(inner, _) => self.declare_unset(inner),
            Pattern::Parts(patterns) => patterns
                .iter()
                .for_each(|(_, pattern)| self.declare_unset(pattern)),
            _ => {}
        }
    }

    /// When the value matches, or `None` for always. For a guard, the variables stand for its parts.
    pub(super) fn test(
        &mut self,
        pattern: &'static Pattern,
        value: Value,
        ty: &Ty,
    ) -> Option<Code> {
        let compare = |writer: &mut Self, operator, bound| {
            let bound = writer.code(bound);
            writer.operate(
                operator,
                &value.clone().deref(ty).code(),
                &bound,
                ty.target(),
            )
        };
        match pattern {
            Pattern::Wild => None,
            Pattern::Bind(id, inner) => {
                self.variables[*id] = value.clone();
                self.test(inner, value, ty)
            }
            Pattern::Typed(inner, _) => self.test(inner, value, ty),
            Pattern::Deref(inner) => self.test(inner, value.deref(ty), ty.target()),
            Pattern::Parts(patterns) => all(parts(patterns, value, ty)
                .filter_map(|(pattern, value, ty)| self.test(pattern, value, &ty))),
            Pattern::Absent => Some(Opened::of(value, ty).is_some.not()),
            Pattern::Present(inner) => {
                let opened = Opened::of(value, ty);
                let inner = self.test(inner, opened.value, &opened.value_type);
                all([opened.is_some].into_iter().chain(inner))
            }
            // A pattern never calls the enum's own `==`.
            Pattern::Equals(variant) if matches!(ty.target(), Ty::Enum(_)) => {
                Some(value.deref(ty).code().binary("==", &self.code(variant)))
            }
            Pattern::Equals(expected) => Some(compare(self, "==", expected)),
            Pattern::Range(range) => {
                let is_unsigned = matches!(ty.target(), Ty::Int(int) if !int.signed);
                let start = range.start.map(|start| compare(self, ">=", start));
                let end = range
                    .end
                    .map(|end| compare(self, if range.inclusive { "<=" } else { "<" }, end));
                all(start
                    .filter(|start| !(is_unsigned && start.text.ends_with(">= 0")))
                    .into_iter()
                    .chain(end))
            }
            Pattern::Or(cases) => {
                let tests: Vec<_> = cases
                    .iter()
                    .map(|case| self.test(case, value.clone(), ty))
                    .collect::<Option<_>>()?;
                tests
                    .into_iter()
                    .reduce(|one, other| one.binary("||", &other))
            }
        }
    }
}
