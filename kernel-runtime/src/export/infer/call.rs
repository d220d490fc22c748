//! Calls of functions: device functions, constructors, and the few plain ones that CUDA has.

use super::{Inference, Inferred, Meaning};
use crate::description::tree::{Call, Expr, Kind, Type};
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
            Some(Answer::RecursiveFunction) => {
                return self.refuse(
                    &format!("the recursive function `{}`", call.name),
                    "write it as a loop, with an array for a stack if it needs one",
                );
            }
            _ => return Ok(None),
        };
        let mut facts = Facts::default();
        describe(&mut facts);
        let callee =
            self.module
                .add_function(&facts, Role::Device)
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
            .is_some_and(|owner| self.may_be_users(call, owner))
        {
            return self.plain_function(call);
        }
        let (meaning, output) = match (owner, call.prefix, call.name, call.args) {
            (_, _, name, _) if name.starts_with(char::is_uppercase) => {
                let ty = self.constructed(name, &call.owner, wanted)?;
                self.fields(ty, call.args)?
            }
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
            (None, "" | "kernel_runtime", "rsqrtf" | "erff", [value])
                if self.is_the_runtimes(call) =>
            {
                self.expect(value, &Ty::F32)?;
                (Meaning::Math, Ty::F32)
            }
            (None, "" | "mem", "size_of" | "align_of", []) => (self.measure(call)?, Ty::USIZE),
            (None, "mem", "swap", [one, other])
                if [one, other]
                    .iter()
                    .all(|it| matches!(it.2, Kind::Borrow(..))) =>
            {
                let ty = self.infer(one, None)?;
                self.expect(other, &ty)?;
                self.effects.assigns = true;
                (Meaning::Swap, Ty::UNIT)
            }
            _ => return self.plain_function(call),
        };
        self.mean(expr, meaning);
        Ok(output)
    }

    fn is_the_runtimes(&self, call: &Call) -> bool {
        match call
            .callee
            .and_then(|question| self.facts.answers.get(&question))
        {
            Some(Answer::Type(_, path)) => path.starts_with("kernel_runtime::"),
            _ => true,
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

    /// Whether the call may go to a trait of the user's that `ty` has as a type parameter.
    pub(super) fn may_be_users(&mut self, call: &Call, ty: &Ty) -> bool {
        let is_bounded = self
            .tree
            .bounded
            .iter()
            .any(|bounded| self.ty(bounded).is_ok_and(|it| it == *ty));
        is_bounded
            && call.callee.is_some()
            && !matches!(call.name, "default" | "from" | "into" | "clone")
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
