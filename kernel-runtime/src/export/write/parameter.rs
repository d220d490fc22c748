//! The parameters of functions and closures.

use super::value::Value;
use super::{Writer, pattern};
use crate::description::tree::{Expr, Pattern};
use crate::export::code::Code;
use crate::export::ty::Ty;

/// A parameter in C++. A slice has two declarations if its length is used, and a kernel's tuple has
/// one for each part.
pub(super) struct Param {
    pub declarations: Vec<String>,
    pub value: Value,
}

impl Param {
    /// For callers that can't know whether a slice's length is used.
    pub fn with_length(mut self) -> Self {
        if let (Value::Slice { .. }, [_]) = (&self.value, &self.declarations[..]) {
            self.declarations.push("size_t".to_owned());
        }
        self
    }
}

/// Whether the host can hand a value of this type to a kernel.
fn is_launchable(ty: &Ty) -> bool {
    let has_layout = |ty: &Ty| {
        !ty.contains(&|part| {
            matches!(
                part,
                Ty::Tuple(_) | Ty::Optional(_) | Ty::Closure(..) | Ty::Pointer { .. }
            )
        })
    };
    match ty {
        Ty::Tuple(parts) if !parts.is_empty() => parts
            .iter()
            .all(|part| !matches!(part, Ty::Pointer { .. }) && is_launchable(part)),
        _ => has_layout(ty.target()),
    }
}

impl Writer<'_> {
    pub(super) fn kernel_param(&mut self, pattern: &Pattern, ty: &Ty) -> Param {
        if !is_launchable(ty) {
            self.refuse(
                "a kernel's parameter that holds an `Option`, a closure, a reference or an array of tuples",
                "pass the parts one by one, or a struct with `#[derive(DeviceCopy)]`",
            );
        }
        self.spread(pattern, "argument", ty)
    }

    /// `unnamed` is the parameter's name if the pattern gives it none.
    fn spread(&mut self, pattern: &Pattern, unnamed: &str, ty: &Ty) -> Param {
        let Ty::Tuple(parts) = ty else {
            return self.named_param(pattern, unnamed, ty, true);
        };
        let stem =
            pattern::only_variable(pattern).map_or(unnamed, |id| self.tree.variables[id].name);
        let (mut declarations, mut values) = (Vec::new(), Vec::new());
        for (at, part) in parts.iter().enumerate() {
            let inner = match pattern {
                Pattern::Parts(patterns) => &patterns[at].1,
                _ => &Pattern::Wild,
            };
            let param = self.spread(inner, &format!("{stem}_{at}"), part);
            declarations.extend(param.declarations);
            values.push(param.value);
        }
        Param {
            declarations,
            value: Value::Parts(values),
        }
    }

    pub(super) fn param(&mut self, pattern: &Pattern, ty: &Ty) -> Param {
        self.named_param(pattern, "argument", ty, false)
    }

    fn named_param(
        &mut self,
        pattern: &Pattern,
        unnamed: &str,
        ty: &Ty,
        may_restrict: bool,
    ) -> Param {
        let variable = pattern::only_variable(pattern).map(|id| &self.tree.variables[id]);
        let wanted = variable.map_or(unnamed, |variable| variable.name);
        let is_fixed = variable.is_none_or(|variable| !variable.mutable);
        let name = self.fresh_name(wanted, is_fixed);
        let code = Code::atom(&name);
        let (declaration, value) = match ty {
            // Nothing may write what a launch lends with `&`.
            Ty::Pointer { mutable: false, .. } if may_restrict => (
                self.module.pointer(ty, &format!("__restrict__ {name}")),
                code,
            ),
            Ty::Pointer { .. } => (self.module.pointer(ty, &name), code),
            Ty::Array(..) => (
                format!("{} {name}", self.module.passed_as(ty)),
                code.member("data"),
            ),
            _ => (self.module.declaration(ty, &name), code),
        };
        let mut declarations = vec![declaration];
        if !ty.is_slice_pointer() {
            return Param {
                declarations,
                value: Value::One(value),
            };
        }
        let len = self.length_name(&name, is_fixed);
        declarations.extend(self.used.contains(&len).then(|| format!("size_t {len}")));
        Param {
            declarations,
            value: Value::Slice {
                start: value,
                len: Code::atom(len),
            },
        }
    }

    /// The statements of a function or a closure.
    pub(super) fn body<'t>(
        &mut self,
        params: impl Iterator<Item = ((&'static Pattern, Param), &'t Ty)>,
        body: &'static Expr,
    ) {
        for ((pattern, param), ty) in params {
            self.receive(pattern, param.value, ty);
        }
        self.statements_of(body, &self.result_destination());
    }

    /// A variable is its parameter, unless that is in parts and the variable may be changed whole.
    fn receive(&mut self, pattern: &'static Pattern, value: Value, ty: &Ty) {
        match (pattern::only_variable(pattern), pattern, value, ty) {
            (Some(id), _, value, _)
                if !(matches!(value, Value::Parts(_)) && self.tree.variables[id].mutable) =>
            {
                self.variables[id] = value;
            }
            (_, Pattern::Parts(patterns), Value::Parts(values), Ty::Tuple(types)) => {
                for (((_, pattern), value), ty) in patterns.iter().zip(values).zip(types) {
                    self.receive(pattern, value, ty);
                }
            }
            (_, _, value, _) => self.bind(pattern, value, ty),
        }
    }
}
