//! Written types, constants and patterns.

use super::{Inference, Inferred};
use crate::description::tree::{Expr, Kind, Pattern, Question, Type};
use crate::description::{Answer, Form};
use crate::export::code::Code;
use crate::export::ty::{Length, Ty};

const DERIVE: &str = "use numbers, `bool`, arrays, tuples, slices and `Option`; give a struct `#[derive(DeviceCopy)]`, an enum without fields `#[derive(DeviceEnum)]`, and a type parameter the bound `DeviceCopy`";

impl Inference<'_> {
    pub(super) fn ty(&mut self, ty: &'static Type) -> Inferred {
        Ok(match ty {
            Type::Infer => self.any_type(),
            Type::Primitive(name) => self.of_form(Form::Primitive(name), name)?,
            Type::Named(question) => match self.facts.answers.get(question) {
                Some(Answer::Type(form, name)) => self.of_form(*form, name)?,
                _ => return self.unclear(),
            },
            Type::Reference(mutable, to) => Ty::pointer(*mutable, self.ty(to)?),
            Type::Slice(element) => Ty::Slice(Box::new(self.ty(element)?)),
            Type::Array(element, len) => Ty::Array(Box::new(self.ty(element)?), self.length(len)?),
            Type::Tuple(parts) => Ty::Tuple(self.types(parts)?),
            Type::Optional(value) => Ty::optional(self.ty(value)?),
            Type::Closure(params, output) => {
                Ty::Closure(self.types(params)?, Box::new(self.ty(output)?))
            }
        })
    }

    fn types(&mut self, types: &'static [Type]) -> Inferred<Vec<Ty>> {
        types.iter().map(|ty| self.ty(ty)).collect()
    }

    fn of_form(&mut self, form: Form, name: &str) -> Inferred {
        let Some(ty) = Ty::of(form) else {
            return self.refuse(&format!("the type `{name}`"), DERIVE);
        };
        self.note_records(form);
        Ok(ty)
    }

    fn note_records(&mut self, form: Form) {
        match form {
            Form::Array(element, _) => self.note_records(*element),
            Form::Struct(record) if !self.module.records.contains(&record) => {
                self.module.records.push(record);
                record
                    .fields
                    .iter()
                    .for_each(|field| self.note_records(field.form));
            }
            _ => {}
        }
    }

    pub(super) fn constant(
        &mut self,
        question: Question,
        name: &'static str,
    ) -> Inferred<(Ty, Code)> {
        let Some(Answer::Constant(form, type_name, datum)) = self.facts.answers.get(&question)
        else {
            return self.unclear();
        };
        let ty = self.of_form(*form, type_name)?;
        let code = self.module.constant(name, &ty, datum);
        Ok((ty, code))
    }

    pub(super) fn length(&mut self, len: &'static Expr) -> Inferred<Length> {
        let code = self.arithmetic(len)?;
        match code.constant.map(usize::try_from) {
            Some(Ok(value)) => Ok(Length {
                value,
                spelling: code.text,
            }),
            _ => self.refuse("this length", "give it a name with `const`"),
        }
    }

    fn arithmetic(&mut self, expr: &'static Expr) -> Inferred<Code> {
        Ok(match &expr.2 {
            Kind::Integer(value, _) => Code::number(*value as usize),
            Kind::Constant(question, name) => self.constant(*question, name)?.1,
            Kind::Binary(operator, left, right) => {
                let (left, right) = (self.arithmetic(left)?, self.arithmetic(right)?);
                let constant =
                    left.constant
                        .zip(right.constant)
                        .and_then(|(left, right)| match *operator {
                            "+" => left.checked_add(right),
                            "-" => left.checked_sub(right),
                            "*" => left.checked_mul(right),
                            _ => left.checked_div(right),
                        });
                Code {
                    constant,
                    ..left.binary(operator, &right)
                }
            }
            _ => Code::atom(""),
        })
    }

    /// The type that a pattern is annotated with.
    pub(super) fn annotation(&mut self, pattern: &'static Pattern) -> Inferred<Option<Ty>> {
        match pattern {
            Pattern::Typed(_, ty) => self.ty(ty).map(Some),
            _ => Ok(None),
        }
    }

    /// Gives the pattern's variables their types. Its annotation is the caller's business.
    pub(super) fn pattern(&mut self, pattern: &'static Pattern, ty: &Ty) -> Inferred<()> {
        let ty = self.unknowns.resolve(ty);
        match pattern {
            Pattern::Wild => {}
            Pattern::Bind(variable, inner) => {
                if matches!(ty, Ty::Iterator(_)) {
                    return self.refuse(
                        "a range or an iterator in a variable",
                        "write it in the `for` or the index that uses it",
                    );
                }
                self.pattern(inner, &ty)?;
                self.typed.variables[*variable] = ty;
            }
            Pattern::Typed(inner, _) => self.pattern(inner, &ty)?,
            Pattern::Deref(inner) => self.pattern(inner, ty.target())?,
            Pattern::Parts(_) if matches!(ty, Ty::Pointer { mutable: true, .. }) => {
                return self.refuse("taking a `&mut` apart", "use its fields one by one");
            }
            Pattern::Absent => drop(self.value_in(&ty)?),
            Pattern::Present(inner) => {
                let value = self.value_in(&ty)?;
                self.pattern(inner, &value)?;
            }
            Pattern::Parts(_) if matches!(ty.target(), Ty::Enum(_) | Ty::Optional(_)) => {
                return self.refuse("a variant with braces", "leave the braces out");
            }
            Pattern::Parts(parts) => {
                let is_tuple = parts.iter().all(|(name, _)| name.parse::<usize>().is_ok());
                if matches!(ty, Ty::Open(_)) && is_tuple {
                    let tuple = Ty::Tuple(parts.iter().map(|_| self.any_type()).collect());
                    self.unify(&ty, &tuple)?;
                }
                let whole = self.unknowns.resolve(ty.target());
                for (name, part) in *parts {
                    let Some((_, ty)) = whole.part(name) else {
                        return self.refuse(
                            "this pattern",
                            "match on numbers, tuples, arrays and `DeviceCopy` structs",
                        );
                    };
                    self.pattern(part, &ty)?;
                }
            }
            Pattern::Equals(value) if self.is_comparable(ty.target()) => {
                self.expect(value, ty.target())?
            }
            Pattern::Equals(_) => {
                return self.refuse("this pattern", "compare the fields one by one");
            }
            Pattern::Range(range) => {
                for bound in range.start.iter().chain(&range.end) {
                    self.expect(bound, ty.target())?;
                }
            }
            Pattern::Or(cases) => cases.iter().try_for_each(|case| self.pattern(case, &ty))?,
        }
        Ok(())
    }

    /// Whether it is a number, a `bool` or an enum, or may yet be.
    pub(super) fn is_comparable(&self, ty: &Ty) -> bool {
        ty.is_scalar() || matches!(ty, Ty::Enum(_) | Ty::Open(_) | Ty::Never)
    }
}
