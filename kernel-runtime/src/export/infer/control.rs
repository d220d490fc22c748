//! Blocks, branches, loops and jumps.

use super::{Inference, Inferred};
use crate::description::tree::{Arm, Expr, Header, Kind, Label, Loop, Statement};
use crate::export::ty::Ty;

impl Inference<'_> {
    pub(super) fn control(&mut self, expr: &'static Expr, wanted: Option<&Ty>) -> Inferred {
        match &expr.2 {
            Kind::Block(label, statements, tail) => {
                let mut diverges = false;
                for statement in *statements {
                    diverges |= self.statement(statement)? == Ty::Never;
                }
                let ty = match tail {
                    Some(tail) => self.infer(tail, wanted)?,
                    None if diverges => Ty::Never,
                    None => Ty::UNIT,
                };
                label.map_or(Ok(ty.clone()), |(label, _)| self.leave(label, &ty))
            }
            Kind::If(condition, then, otherwise) => {
                self.expect(condition, &Ty::Bool)?;
                let ty = self.alternatives([*then].into_iter().chain(*otherwise), wanted)?;
                Ok(if otherwise.is_some() { ty } else { Ty::UNIT })
            }
            Kind::Match(value, arms) => self.matching(value, arms, wanted),
            Kind::Loop(it) => self.looping(it),
            Kind::Break(label, value) => {
                let ty = value.map_or(Ok(Ty::UNIT), |value| self.infer(value, None))?;
                let ty = self.leave(*label, &ty)?;
                self.breaks.insert(*label, ty);
                self.jump()
            }
            Kind::Return(Some(value)) => {
                let output = self.outputs.last().cloned().unwrap_or(Ty::UNIT);
                self.expect(value, &output)?;
                self.jump()
            }
            _ => self.jump(),
        }
    }

    fn jump(&mut self) -> Inferred {
        self.effects.assigns = true;
        Ok(Ty::Never)
    }

    /// The value of a loop or a block that may also be left with `ty`.
    fn leave(&mut self, label: Label, ty: &Ty) -> Inferred {
        let earlier = self.breaks.get(&label).cloned().unwrap_or(Ty::Never);
        self.join(&earlier, ty)
    }

    fn join(&mut self, one: &Ty, other: &Ty) -> Inferred {
        self.unify(one, other)?;
        Ok(self.unknowns.join(one, other))
    }

    /// The one type of several expressions.
    pub(super) fn alternatives(
        &mut self,
        mut each: impl Iterator<Item = &'static Expr>,
        wanted: Option<&Ty>,
    ) -> Inferred {
        each.try_fold(Ty::Never, |joined, expr| {
            self.alternative(&joined, expr, wanted)
        })
    }

    fn alternative(&mut self, earlier: &Ty, expr: &'static Expr, wanted: Option<&Ty>) -> Inferred {
        let ty = self.infer(expr, wanted.or(Some(earlier)))?;
        if matches!(ty, Ty::Closure(..) | Ty::Iterator(_)) {
            return self.refuse(
                "choosing between closures or iterators",
                "put the choice inside the closure, or choose the bounds",
            );
        }
        self.join(earlier, &ty)
    }

    /// `Never` if the statement doesn't end normally.
    fn statement(&mut self, statement: &'static Statement) -> Inferred {
        let outer = self.at;
        let ty = match statement {
            Statement::Let(at, pattern, value) => {
                self.at = Some(at);
                let written = self.annotation(pattern)?;
                let found = value
                    .as_ref()
                    .map(|value| self.infer(value, written.as_ref()))
                    .transpose()?;
                if let (Some(found), Some(written)) = (&found, &written) {
                    self.coerce(found, written)?;
                }
                let ty = written.or(found.clone()).unwrap_or_else(|| self.any_type());
                self.pattern(pattern, &ty)?;
                found.unwrap_or(Ty::UNIT)
            }
            Statement::LetElse(at, pattern, value, otherwise) => {
                self.at = Some(at);
                let written = self.annotation(pattern)?;
                let found = self.infer(value, written.as_ref())?;
                written.map_or(Ok(()), |written| self.coerce(&found, &written))?;
                self.infer(otherwise, None)?;
                self.pattern(pattern, &found)?;
                Ty::UNIT
            }
            Statement::Shared(at, variable, ty) => {
                self.at = Some(at);
                self.typed.variables[*variable] = self.ty(ty)?;
                self.shared.push(*variable);
                Ty::UNIT
            }
            Statement::Expr(expr) => self.infer(expr, None)?,
        };
        self.at = outer;
        Ok(ty)
    }

    fn matching(
        &mut self,
        value: &'static Expr,
        arms: &'static [Arm],
        wanted: Option<&Ty>,
    ) -> Inferred {
        let scrutinee = self.infer(value, None)?;
        arms.iter().try_fold(Ty::Never, |joined, arm| {
            self.pattern(&arm.pattern, &scrutinee)?;
            arm.guard
                .iter()
                .try_for_each(|guard| self.expect(guard, &Ty::Bool))?;
            self.alternative(&joined, &arm.body, wanted)
        })
    }

    fn looping(&mut self, it: &'static Loop) -> Inferred {
        match &it.header {
            Header::Forever => {}
            Header::While(condition) => self.expect(condition, &Ty::Bool)?,
            Header::For(pattern, values) => {
                let item = self.item_of(values)?;
                self.pattern(pattern, &item)?;
            }
        }
        self.infer(&it.body, None)?;
        self.leave(
            it.label,
            &if matches!(it.header, Header::Forever) {
                Ty::Never
            } else {
                Ty::UNIT
            },
        )
    }

    /// What iterating gives: values, but references into a local array that is borrowed mutably.
    pub(super) fn item_of(&mut self, values: &'static Expr) -> Inferred {
        let ty = self.infer(values, None)?;
        self.effects.reads_memory |= !matches!(values.2, Kind::Range(_));
        match (&ty, ty.target().element()) {
            (Ty::Iterator(item), _) => Ok((**item).clone()),
            (Ty::Pointer { mutable: true, .. }, Some(element)) if self.borrows_local(values) => {
                Ok(Ty::pointer(true, element.clone()))
            }
            (_, Some(element)) => Ok(element.clone()),
            _ => self.refuse("a loop over this", "loop over a range, an array or a slice"),
        }
    }

    fn borrows_local(&self, expr: &Expr) -> bool {
        match &expr.2 {
            Kind::Borrow(_, inner) | Kind::Index(inner, _) | Kind::Field(inner, _) => {
                self.borrows_local(inner)
            }
            Kind::Variable(id) => {
                !self.shared.contains(id) && !matches!(self.typed.ty(expr), Ty::Pointer { .. })
            }
            _ => false,
        }
    }
}
