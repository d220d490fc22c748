//! Calls of functions: device functions, constructors, and the few plain ones that CUDA has.

use super::{Inference, Inferred, Meaning};
use crate::description::tree::{Call, Expr, Kind, Origin, Type};
use crate::description::{Answer, Facts, Form};
use crate::export::code::Code;
use crate::export::methods::Slot;
use crate::export::module::Role;
use crate::export::ty::Ty;

impl Inference<'_> {
    /// The call's type if its callee is a device function, which is then exported.
    pub(super) fn device_call(
        &mut self,
        expr: &'static Expr,
        call: &'static Call,
    ) -> Inferred<Option<Ty>> {
        let describe = match call
            .callee
            .and_then(|question| self.facts.answers.get(&question))
        {
            Some(Answer::DeviceFunction(describe)) => describe,
            _ => return Ok(None),
        };
        let callee = self
            .module
            .add_function(&Facts::of(*describe), Role::Device)
            .map_err(|finding| match self.at {
                Some(at) => finding.also_at(&at.location, None, "called here"),
                None => finding,
            })?;
        for (argument, param) in call.args.iter().zip(&callee.params) {
            self.expect(argument, param)?;
        }
        self.effects.acts = true;
        let output = callee.output.clone();
        self.mean(expr, Meaning::Device(callee));
        Ok(Some(output))
    }

    pub(super) fn call(
        &mut self,
        expr: &'static Expr,
        call: &'static Call,
        wanted: Option<&Ty>,
    ) -> Inferred {
        if let Some(output) = self.device_call(expr, call)? {
            return Ok(output);
        }
        let owner = match call.owner {
            Type::Infer => None,
            _ => Some(self.ty(&call.owner)?),
        };
        if owner
            .as_ref()
            .is_some_and(|owner| owner.is_scalar() && self.may_be_users(call, owner))
        {
            return self.users_method(call);
        }
        let (meaning, output) = match (owner, call.prefix, call.name, call.args) {
            (None, "" | "Option", "Some", [value]) => {
                (Meaning::Present, self.present(value, wanted)?)
            }
            (_, _, name, _) if name.starts_with(char::is_uppercase) => {
                let ty = self.constructed(name, &call.owner, wanted)?;
                self.fields(ty, call.args)?
            }
            (None, _, "rsqrtf" | "erff", [value]) => {
                self.check_is_the_runtimes(call)?;
                self.expect(value, &Ty::F32)?;
                (Meaning::Math, Ty::F32)
            }
            (None, ..) if call.origin == Origin::Foreign => return self.plain_function(call),
            (Some(ty @ Ty::Struct(record)), _, "new", _) if record.is_vector => {
                self.fields(ty, call.args)?
            }
            (Some(ty), _, name, _) if name.starts_with("make_") && call.prefix.is_empty() => {
                self.fields(ty, call.args)?
            }
            (Some(ty), _, "default", []) if has_zero_default(&ty) => (Meaning::Zero, ty),
            (None, "Default", "default", []) if wanted.is_some_and(has_zero_default) => {
                (Meaning::Zero, wanted.cloned().unwrap_or(Ty::Never))
            }
            (Some(ty), _, "from" | "from_f32", [value]) if ty.is_scalar() => {
                let from = self.operand(value)?;
                if call.name == "from_f32" {
                    self.unify(&from, &Ty::F32)?;
                }
                if !self.is_comparable(&from) {
                    return self.plain_function(call);
                }
                (Meaning::Convert, ty)
            }
            (Some(ty @ Ty::Float(_)), _, "from_bits", [bits]) => {
                self.expect(bits, &Slot::Unsigned.of(&ty))?;
                (Meaning::FromBits, ty)
            }
            (Some(ty), _, _, [receiver, ..]) if ty.is_scalar() => {
                self.expect(receiver, &ty)?;
                return self.numeric(expr, call, &ty);
            }
            (None, "cmp", "min" | "max", [receiver, _]) => {
                let ty = self.operand(receiver)?;
                return self.numeric(expr, call, &ty);
            }
            (None, "" | "mem", "size_of" | "align_of", []) => (self.measure(call)?, Ty::USIZE),
            (None, "" | "mem", "swap", [one, other]) => {
                self.replaced(one)?;
                self.expect(other, &self.typed.ty(one).clone())?;
                (Meaning::Swap, Ty::UNIT)
            }
            (None, "" | "mem", "replace", [place, value]) => {
                let ty = self.replaced(place)?;
                self.expect(value, &ty)?;
                (Meaning::Replace, ty)
            }
            (None, "" | "mem", "take", [place]) => match self.replaced(place)? {
                ty if has_zero_default(&ty) || self.unknowns.is_number(&ty) => {
                    (Meaning::Replace, ty)
                }
                _ => return self.refuse("taking this type", "give `mem::replace` the new value"),
            },
            _ => return self.plain_function(call),
        };
        self.mean(expr, meaning);
        Ok(output)
    }

    /// The type of the place that `reference` lends, which may be a reference itself.
    fn replaced(&mut self, reference: &'static Expr) -> Inferred {
        let target = self.infer(reference, None)?.target().clone();
        self.effects.assigns = true;
        let ty = match &reference.2 {
            Kind::Borrow(_, place) => self.unknowns.resolve(self.typed.ty(place)),
            _ => target,
        };
        self.outgoing.push(ty.clone());
        Ok(ty)
    }

    fn check_is_the_runtimes(&self, call: &Call) -> Inferred<()> {
        let answer = call
            .callee
            .and_then(|question| self.facts.answers.get(&question));
        match (answer, call.origin) {
            (Some(Answer::Type(_, path)), _) if path.starts_with("kernel_runtime::") => Ok(()),
            (Some(Answer::Type(..)), _) => self.plain_function(call),
            (_, Origin::Foreign) => self.refuse(
                &format!(
                    "a call of `{}`, which may be a plain function of yours,",
                    call.name
                ),
                &format!(
                    "if it is CUDA's, write `kernel_runtime::{}`; otherwise put `#[device]` on it",
                    call.name
                ),
            ),
            _ if matches!(call.prefix, "" | "kernel_runtime" | "prelude") => Ok(()),
            _ => self.plain_function(call),
        }
    }

    fn fields(&mut self, ty: Ty, values: &'static [Expr]) -> Inferred<(Meaning, Ty)> {
        match ty {
            Ty::Struct(record) if record.fields.len() == values.len() => {
                for (field, value) in record.fields.iter().zip(values) {
                    self.field_value(&ty, field.name, value)?;
                }
                Ok((Meaning::Construct, ty))
            }
            _ => self.unclear(),
        }
    }

    fn measure(&mut self, call: &'static Call) -> Inferred<Meaning> {
        let form = match call.turbofish {
            [Type::Primitive(name)] => Form::Primitive(name),
            [Type::Named(question)] => match self.facts.answers.get(question) {
                Some(Answer::Type(form, _)) => *form,
                _ => Form::Opaque,
            },
            _ => Form::Opaque,
        };
        if Ty::of(form).is_none() {
            return self.refuse("measuring this type", "put the result in a `const`");
        }
        let bytes = if call.name == "size_of" {
            form.size()
        } else {
            form.align()
        };
        Ok(Meaning::Constant(Code::number(bytes)))
    }

    /// Whether a method of `ty` that has a standard name may be a trait's of the user's.
    pub(super) fn may_be_users(&self, call: &Call, ty: &Ty) -> bool {
        let is_bounded = |question| matches!(self.facts.answers.get(question), Some(Answer::Type(form, _)) if Ty::of(*form).as_ref() == Some(ty));
        match call.origin {
            Origin::Standard => false,
            // Method lookup finds a slice's own methods first.
            Origin::Users => !matches!(ty, Ty::Slice(_)) || call.name == "cast",
            _ => {
                !matches!(call.name, "default" | "from" | "into" | "clone")
                    && self.tree.bounded.iter().any(is_bounded)
            }
        }
    }

    pub(super) fn users_method<T>(&self, call: &Call) -> Inferred<T> {
        self.refuse(
            &format!("a call of `{}`, which may be a plain method of a trait of yours,", call.name),
            "if it is, put `#[device]` on it; otherwise rename the trait's method, or name the type, as in `f32::abs(x)`",
        )
    }

    pub(super) fn plain_function<T>(&self, call: &Call) -> Inferred<T> {
        self.refuse(
            &format!("a call of the plain function `{}`", call.name),
            "if the function is yours, put `#[device]` on it; otherwise write out what it does",
        )
    }
}

fn has_zero_default(ty: &Ty) -> bool {
    match ty {
        Ty::Struct(record) => record.is_vector,
        Ty::Array(element, _) => has_zero_default(element),
        _ => ty.is_scalar(),
    }
}
