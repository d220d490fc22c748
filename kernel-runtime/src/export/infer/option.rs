//! The types of `Option`s and of the variants of enums.

use super::{Inference, Inferred, Meaning};
use crate::description::tree::{Call, Expr, Type};
use crate::export::ty::Ty;

impl Inference<'_> {
    /// The type of the value in `option`.
    pub(super) fn value_in(&mut self, option: &Ty) -> Inferred {
        if matches!(option, Ty::Pointer { mutable: true, .. }) {
            return self.refuse("a `&mut Option`", "copy it, and assign it back");
        }
        let value = self.any_type();
        self.unify(option.target(), &Ty::optional(value.clone()))?;
        Ok(self.unknowns.resolve(&value))
    }

    /// `Some(value)`
    pub(super) fn present(&mut self, value: &'static Expr, wanted: Option<&Ty>) -> Inferred {
        Ok(Ty::optional(match wanted {
            Some(Ty::Optional(wanted)) if matches!(**wanted, Ty::Pointer { .. }) => {
                self.expect(value, wanted)?;
                (**wanted).clone()
            }
            Some(Ty::Optional(wanted)) => self.infer(value, Some(wanted))?,
            _ => self.infer(value, None)?,
        }))
    }

    /// `option?`
    pub(super) fn tried(&mut self, option: &'static Expr) -> Inferred {
        let ty = self.infer(option, None)?;
        let output = self.outputs.last().cloned().unwrap_or(Ty::UNIT);
        self.value_in(&output)?;
        self.effects.assigns = true;
        self.value_in(&ty)
    }

    pub(super) fn of_option(&mut self, call: &'static Call, value: &Ty) -> Inferred<(Meaning, Ty)> {
        let output = match (call.name, &call.args[1..]) {
            ("is_some" | "is_none", []) => Ty::Bool,
            ("copied" | "cloned", []) if call.name == "copied" || value.target().is_scalar() => {
                self.effects.reads_memory = true;
                Ty::optional(value.target().clone())
            }
            ("unwrap", []) => {
                self.effects.acts = true;
                value.clone()
            }
            ("unwrap_or", [default]) => self.expect(default, value).map(|()| value.clone())?,
            _ => {
                return self.refuse(
                    &format!("the method `{}` of an `Option`", call.name),
                    "write it with `match` or `if let`",
                );
            }
        };
        Ok((Meaning::OfOption, output))
    }

    /// The type of `owner::Variant`, which may be settled only by where the value goes.
    pub(super) fn variant(&mut self, written: &'static Type, owner: &'static str) -> Inferred {
        let ty = self.ty(written)?;
        self.variants.push((ty.clone(), owner, self.at));
        Ok(ty)
    }

    pub(super) fn check_variants(&mut self) -> Inferred<()> {
        for (ty, owner, at) in std::mem::take(&mut self.variants) {
            if !matches!(self.unknowns.resolve(&ty), Ty::Enum(_) | Ty::Struct(_)) {
                self.at = at;
                return self.refuse(
                    &format!("this `{owner}`"),
                    &format!("if it is an enum with `#[derive(DeviceEnum)]`, name its type once: `let value: {owner} = ..`"),
                );
            }
        }
        Ok(())
    }
}
