//! The statements of a block.

use super::control::{Destination, needs_statements};
use super::value::Value;
use super::{Writer, pattern};
use crate::description::tree::{Expr, Kind, Pattern, Statement, VariableId};
use crate::diagnostic::Spot;
use crate::export::code::Code;
use crate::export::text;
use crate::export::ty::Ty;

impl Writer<'_> {
    /// Delivers `expr` into a C++ block that the caller has opened for it.
    pub(super) fn statements_of(&mut self, expr: &'static Expr, destination: &Destination) {
        match &expr.2 {
            Kind::Block(None, statements, tail) => self.statements(statements, *tail, destination),
            _ => self.deliver(expr, destination),
        }
    }

    pub(super) fn statements(
        &mut self,
        statements: &'static [Statement],
        tail: Option<&'static Expr>,
        destination: &Destination,
    ) {
        statements
            .iter()
            .for_each(|statement| self.statement(statement));
        if let Some(tail) = tail {
            self.copy_remarks(tail.1);
            self.deliver(tail, destination);
        }
    }

    fn copy_remarks(&mut self, at: Option<&'static Spot>) {
        let remarks = at
            .map(|at| text::remarks_above(&at.location))
            .unwrap_or_default();
        let is_first = self.lines.is_empty();
        self.lines.extend(
            remarks
                .into_iter()
                .skip_while(|line| is_first && line.is_empty()),
        );
    }

    pub(super) fn statement(&mut self, statement: &'static Statement) {
        let outer = self.at;
        match statement {
            Statement::Let(at, pattern, value) => {
                self.at = Some(at);
                self.copy_remarks(self.at);
                self.local(pattern, value.as_ref());
            }
            Statement::LetElse(at, pattern, value, otherwise) => {
                self.at = Some(at);
                self.copy_remarks(self.at);
                self.local_or_else(pattern, value, otherwise);
            }
            Statement::Shared(at, variable, _) => {
                self.copy_remarks(Some(at));
                self.shared(*variable);
            }
            Statement::Expr(expr) => {
                self.copy_remarks(expr.1);
                self.deliver(expr, &Destination::Discard);
            }
        }
        self.at = outer;
    }

    fn local(&mut self, pattern: &'static Pattern, value: Option<&'static Expr>) {
        match (pattern::only_variable(pattern), value) {
            (_, None) => self.declare_unset(pattern),
            (Some(id), Some(value)) => {
                let (variable, ty) = (&self.tree.variables[id], &self.typed.variables[id]);
                let branches =
                    needs_statements(value) || (matches!(value.2, Kind::If(..)) && !ty.is_scalar());
                if branches && !ty.is_void() && !matches!(ty, Ty::Closure(..)) {
                    self.variables[id] = self.declare(variable.name, ty, None, !variable.mutable);
                    self.deliver(
                        value,
                        &Destination::Store(self.variables[id].clone(), ty.clone()),
                    );
                } else {
                    let value = self.value_as(value, ty);
                    self.variables[id] =
                        self.declare(variable.name, ty, Some(value), !variable.mutable);
                }
            }
            (None, Some(value)) if pattern::is_wild(pattern) => {
                self.deliver(value, &Destination::Discard)
            }
            (None, Some(expr)) => {
                let (value, ty) = (self.value(expr), self.ty(expr));
                let value = self.reusable(value, ty);
                self.bind(pattern, value, ty);
            }
        }
    }

    fn local_or_else(
        &mut self,
        pattern: &'static Pattern,
        expr: &'static Expr,
        otherwise: &'static Expr,
    ) {
        let (value, ty) = (self.value(expr), self.ty(expr));
        let value = self.reusable(value, ty);
        if let Some(test) = self.test(pattern, value.clone(), ty) {
            self.block(&format!("if ({})", test.not()), |writer| {
                writer.statements_of(otherwise, &Destination::Discard)
            });
        }
        self.bind(pattern, value, ty);
    }

    fn shared(&mut self, id: VariableId) {
        let (name, ty) = (
            self.fresh_name(self.tree.variables[id].name, false),
            &self.typed.variables[id],
        );
        self.shared.push(id);
        self.variables[id] = if let Ty::Slice(element) = ty {
            let declaration = self.module.declaration(element, &format!("{name}[]"));
            self.emit(format!("extern __shared__ __align__(16) {declaration};"));
            let size = Code::call("sizeof", [self.module.type_name(element)]);
            Value::Slice {
                start: Code::atom(name),
                len: Code::atom("dynamic_shared_bytes()").binary("/", &size),
            }
        } else {
            let is_loose = self.module.casts
                && !ty.contains(&|part| matches!(part, Ty::Struct(record) if record.align >= 16));
            let (alignment, declaration) = (
                if is_loose { "__align__(16) " } else { "" },
                self.module.declaration(ty, &name),
            );
            self.emit(format!("__shared__ {alignment}{declaration};"));
            Value::One(Code::atom(name))
        };
    }
}
