//! The type of each kind of expression.

use super::unify::Sort;
use super::{Inference, Inferred, Meaning};
use crate::description::tree::{Closure, Expr, Kind, Range, Type};
use crate::export::code::is_comparison;
use crate::export::ty::{POSITION, Ty};

impl Inference<'_> {
    pub(super) fn kind(&mut self, expr: &'static Expr, wanted: Option<&Ty>) -> Inferred {
        Ok(match &expr.2 {
            Kind::Integer(_, suffix) => self.literal(suffix, Sort::Integer),
            Kind::Float(_, suffix) => self.literal(suffix, Sort::Float),
            Kind::Bool(_) => Ty::Bool,
            Kind::Variable(id) => {
                let variable = &self.tree.variables[*id];
                let ty = self.unknowns.resolve(&self.typed.variables[*id]);
                let may_change =
                    variable.mutable && variable.lent && !matches!(ty, Ty::Pointer { .. });
                self.effects.reads_variable |= variable.mutable;
                self.effects.reads_memory |= may_change || self.shared.contains(id);
                ty
            }
            Kind::Constant(question, name) => {
                let (ty, code) = self.constant(*question, name)?;
                self.mean(expr, Meaning::Constant(code));
                ty
            }
            Kind::Variant(ty, owner, _) => self.variant(ty, owner)?,
            Kind::Absent => Ty::optional(self.any_type()),
            Kind::Try(option) => self.tried(option)?,
            Kind::Position(_) => Ty::Struct(&POSITION),
            Kind::Negate(operand) | Kind::Not(operand) => self.primitive_operand(operand)?,
            Kind::Binary(operator, left, right) => self.binary(operator, left, right)?,
            Kind::Update(operator, place, value) => {
                self.binary(operator, place, value)?;
                self.effects.assigns = true;
                Ty::UNIT
            }
            Kind::Assign(place, value) => {
                let ty = self.infer(place, None)?;
                self.expect(value, &ty)?;
                self.outgoing.push(ty);
                self.effects.assigns = true;
                Ty::UNIT
            }
            Kind::Cast(value, ty) => self.cast(value, ty)?,
            Kind::Borrow(mutable, place) => match self.infer(place, wanted.map(Ty::target))? {
                // Rust would coerce `&mut &mut [T]` to `&mut [T]`.
                Ty::Pointer { mutable: inner, to } => Ty::pointer(*mutable && inner, *to),
                ty => Ty::pointer(*mutable, ty),
            },
            Kind::Deref(pointer) => {
                let target = self.operand(pointer)?;
                if !matches!(
                    self.unknowns.resolve(self.typed.ty(pointer)),
                    Ty::Pointer { .. }
                ) {
                    self.refuse_deref(&target)?;
                }
                target
            }
            Kind::Field(base, name) => {
                let whole = self.operand(base)?;
                match whole.part(name) {
                    Some((_, ty)) => ty,
                    None => return self.refuse_deref(&whole).and(self.unclear()),
                }
            }
            Kind::Index(base, index) => self.index(base, index)?,
            Kind::Range(range) => self.range(range)?,
            Kind::Tuple(parts) => {
                let wanted = |at: usize| {
                    wanted
                        .and_then(|ty| ty.part(&at.to_string()))
                        .map(|(_, ty)| ty)
                };
                let parts = parts
                    .iter()
                    .enumerate()
                    .map(|(at, part)| self.infer(part, wanted(at).as_ref()));
                Ty::Tuple(parts.collect::<Inferred<_>>()?)
            }
            Kind::Array(elements) => {
                let element = self.alternatives(elements.iter(), wanted.and_then(Ty::element))?;
                Ty::Array(Box::new(element), elements.len().into())
            }
            Kind::Repeat(element, len) => Ty::Array(
                Box::new(self.infer(element, wanted.and_then(Ty::element))?),
                self.length(len)?,
            ),
            Kind::Struct(name, ty, fields, base) => {
                let base = base.map(|base| self.operand(base)).transpose()?;
                let ty = self.constructed(name, ty, base.as_ref().or(wanted))?;
                for (name, value) in *fields {
                    self.field_value(&ty, name, value)?;
                }
                ty
            }
            Kind::Call(call) => self.call(expr, call, wanted)?,
            Kind::Method(call) => self.method(expr, call)?,
            Kind::Invoke(closure, args) => self.invoke(closure, args)?,
            Kind::Builtin(name, args) => self.builtin(name, args)?,
            Kind::Closure(closure) => self.closure(closure, wanted)?,
            Kind::Print(format) | Kind::Panic(format) => {
                format
                    .1
                    .iter()
                    .try_for_each(|value| self.operand(value).map(drop))?;
                self.effects.acts = true;
                if matches!(expr.2, Kind::Print(_)) {
                    Ty::UNIT
                } else {
                    Ty::Never
                }
            }
            _ => {
                let ty = self.control(expr, wanted)?;
                self.outgoing.push(ty.clone());
                ty
            }
        })
    }

    fn refuse_deref(&self, ty: &Ty) -> Inferred<()> {
        match ty {
            Ty::Struct(record) if record.derefs => self.refuse(
                &format!("the `Deref` of `{}`", record.name),
                "name the field that it leads to, or use a `#[device]` method",
            ),
            _ => Ok(()),
        }
    }

    fn literal(&mut self, suffix: &str, sort: Sort) -> Ty {
        Ty::primitive(suffix).unwrap_or_else(|| self.unknowns.fresh(sort))
    }

    fn primitive_operand(&mut self, operand: &'static Expr) -> Inferred {
        match self.operand(operand)? {
            ty if self.is_comparable(&ty) => Ok(ty),
            _ => self.refuse(
                "an operator on a struct, a tuple, an array or an `Option`",
                "work on the fields or the elements, in a `#[device]` function if you like",
            ),
        }
    }

    fn binary(&mut self, operator: &str, left: &'static Expr, right: &'static Expr) -> Inferred {
        let (left, right) = (
            self.primitive_operand(left)?,
            self.primitive_operand(right)?,
        );
        if !matches!(operator, "<<" | ">>") {
            self.unify(&left, &right)?;
        }
        Ok(if is_comparison(operator) {
            Ty::Bool
        } else {
            self.unknowns.join(&left, &right)
        })
    }

    fn cast(&mut self, value: &'static Expr, ty: &'static Type) -> Inferred {
        let (from, to) = (self.primitive_operand(value)?, self.ty(ty)?);
        // A literal takes the type that it is cast to, if it can.
        let mut inner = value;
        while let Kind::Negate(next) | Kind::Not(next) | Kind::Block(None, _, Some(next)) = &inner.2
        {
            inner = next;
        }
        if matches!(inner.2, Kind::Integer(_, "") | Kind::Float(_, "")) && to.is_scalar() {
            self.unknowns.unify(&from, &to);
        }
        if self.is_comparable(&to) {
            Ok(to)
        } else {
            self.refuse("this cast", "borrow with `&`, and cast only numbers")
        }
    }

    fn index(&mut self, base: &'static Expr, index: &'static Expr) -> Inferred {
        let Some(element) = self.operand(base)?.element().cloned() else {
            return self.refuse("indexing this", "index an array or a slice");
        };
        let Kind::Range(range) = &index.2 else {
            self.position(index)?;
            return Ok(element);
        };
        range
            .start
            .iter()
            .chain(&range.end)
            .try_for_each(|bound| self.position(bound))?;
        Ok(Ty::Slice(Box::new(element)))
    }

    /// An index, which may be of any integer type.
    pub(super) fn position(&mut self, index: &'static Expr) -> Inferred<()> {
        let (ty, integer) = (self.operand(index)?, self.unknowns.fresh(Sort::Integer));
        self.indices.push(ty.clone());
        self.unify(&ty, &integer)
    }

    fn range(&mut self, range: &'static Range) -> Inferred {
        let item = self.unknowns.fresh(Sort::Integer);
        range
            .start
            .iter()
            .chain(&range.end)
            .try_for_each(|bound| self.expect(bound, &item))?;
        Ok(Ty::Iterator(Box::new(item)))
    }

    /// The struct that a literal or a constructor called `name` makes.
    pub(super) fn constructed(
        &mut self,
        name: &str,
        written: &'static Type,
        wanted: Option<&Ty>,
    ) -> Inferred {
        if !matches!(written, Type::Infer) {
            return self.ty(written);
        }
        let mut namesakes = self
            .module
            .records
            .iter()
            .filter(|record| record.name == name);
        match (wanted, namesakes.next(), namesakes.next()) {
            (Some(Ty::Struct(record)), ..) if record.name == name => Ok(Ty::Struct(record)),
            (_, Some(record), None) => Ok(Ty::Struct(record)),
            _ => self.refuse(
                &format!("this `{name}`"),
                &format!("if it is a struct with `#[derive(DeviceCopy)]`, give it a `let` of its own: `let value: {name} = ..`; write a variant that has fields as a `DeviceEnum` and values beside it"),
            ),
        }
    }

    pub(super) fn field_value(
        &mut self,
        whole: &Ty,
        name: &str,
        value: &'static Expr,
    ) -> Inferred<()> {
        match whole.part(name) {
            Some((_, ty)) => self.expect(value, &ty),
            None => self.unclear(),
        }
    }

    fn closure(&mut self, closure: &'static Closure, wanted: Option<&Ty>) -> Inferred {
        let (mut params, output) = (Vec::new(), self.ty(&closure.output)?);
        for (at, pattern) in closure.params.iter().enumerate() {
            let ty = match (wanted, self.annotation(pattern)?) {
                (Some(Ty::Closure(wanted, _)), written) if at < wanted.len() => {
                    written.map_or(Ok(()), |written| self.coerce(&wanted[at], &written))?;
                    wanted[at].clone()
                }
                (_, written) => written.unwrap_or_else(|| self.any_type()),
            };
            self.pattern(pattern, &ty)?;
            params.push(ty);
        }
        if let Some(Ty::Closure(_, wanted)) = wanted {
            self.unify(&output, wanted)?;
        }
        self.outputs.push(output.clone());
        self.outgoing.push(output.clone());
        self.expect(&closure.body, &output)?;
        self.outputs.pop();
        Ok(Ty::Closure(params, Box::new(output)))
    }

    fn invoke(&mut self, closure: &'static Expr, args: &'static [Expr]) -> Inferred {
        let Ty::Closure(params, output) = self.operand(closure)? else {
            return self.refuse(
                "a call of a function pointer",
                "call a `#[device]` function or a closure",
            );
        };
        args.iter()
            .zip(&params)
            .try_for_each(|(argument, param)| self.expect(argument, param))?;
        // It may change the variables that it captures.
        (self.effects.acts, self.effects.assigns) = (true, true);
        Ok(*output)
    }
}
