//! Calls of methods: those of numbers, of slices and of iterators.

use super::unify::Sort;
use super::{Inference, Inferred, Meaning};
use crate::description::tree::{Call, Expr, Kind};
use crate::export::methods::Method;
use crate::export::ty::Ty;

fn iterator(item: Ty) -> (Meaning, Ty) {
    (Meaning::Adapter, Ty::Iterator(Box::new(item)))
}

impl Inference<'_> {
    pub(super) fn method(&mut self, expr: &'static Expr, call: &'static Call) -> Inferred {
        if let Some(output) = self.device_call(expr, call)? {
            return Ok(output);
        }
        let receiver = self.infer(&call.args[0], None)?;
        let target = receiver.target();
        let is_address = matches!(call.name, "len" | "is_empty" | "cast");
        self.effects.reads_memory |= matches!(receiver, Ty::Pointer { .. }) && !is_address;
        if matches!(target, Ty::Struct(_) | Ty::Enum(_)) && call.name != "cast" {
            return self.plain_function(call);
        }
        if self.may_be_users(call, target) {
            return self.users_method(call);
        }
        let (meaning, output) = match (target, target.element()) {
            (Ty::Iterator(item), _) => self.of_iterator(call, item)?,
            _ if call.name == "cast" => self.of_slice(call, target)?,
            (_, Some(element)) if call.name != "clone" => self.of_slice(call, element)?,
            (Ty::Optional(value), _) => self.of_option(call, value)?,
            // A struct's `clone` may be the user's.
            _ if target.contains(&|part| matches!(part, Ty::Struct(_) | Ty::Enum(_))) => {
                return self.plain_function(call);
            }
            _ if call.name == "clone" => (Meaning::Convert, target.clone()),
            _ if call.name == "into" => (Meaning::Convert, self.any_type()),
            _ => return self.numeric(expr, call, target),
        };
        self.mean(expr, meaning);
        Ok(output)
    }

    /// A method of the number `receiver`, which has been inferred.
    pub(super) fn numeric(
        &mut self,
        expr: &'static Expr,
        call: &'static Call,
        receiver: &Ty,
    ) -> Inferred {
        let stand_in = match (receiver, self.unknowns.sort(receiver)) {
            (Ty::Open(_), Sort::Integer) => &Ty::I32,
            (Ty::Open(_), Sort::Float) => &Ty::F64,
            (Ty::Open(_), Sort::Any) => return self.unclear(),
            _ => receiver,
        };
        let Some(method) = Method::find(stand_in, call.name) else {
            return self.plain_function(call);
        };
        // Rust lets an open number have only the methods of `Ord`, whose types are all its own.
        if stand_in != receiver && !matches!(call.name, "min" | "max" | "clamp") {
            return self.unclear();
        }
        for (argument, param) in call.args[1..].iter().zip(method.params) {
            self.expect(argument, &param.of(receiver))?;
        }
        self.mean(expr, Meaning::Numeric(method));
        Ok(method.output.of(receiver))
    }

    fn of_slice(&mut self, call: &'static Call, element: &Ty) -> Inferred<(Meaning, Ty)> {
        let slice =
            |mutable, element: &Ty| Ty::pointer(mutable, Ty::Slice(Box::new(element.clone())));
        self.effects.assigns |= matches!(call.name, "swap" | "fill" | "copy_from_slice");
        let output = match (call.name, &call.args[1..]) {
            ("iter" | "into_iter", []) => return Ok(iterator(element.clone())),
            ("iter_mut", []) => return Ok(iterator(Ty::pointer(true, element.clone()))),
            ("len", []) => Ty::USIZE,
            ("is_empty", []) => Ty::Bool,
            ("first" | "last", []) => Ty::optional(Ty::pointer(false, element.clone())),
            ("get", [index]) if !matches!(index.2, Kind::Range(_)) => {
                self.expect(index, &Ty::USIZE)?;
                Ty::optional(Ty::pointer(false, element.clone()))
            }
            ("cast", []) => {
                self.module.casts = true;
                let target = self.turbofish(call)?;
                slice(self.is_writable(&call.args[0]), &target)
            }
            ("split_at" | "split_at_mut", [middle]) => {
                self.position(middle)?;
                Ty::Tuple(vec![slice(call.name == "split_at_mut", element); 2])
            }
            ("swap", [one, other]) => {
                self.position(one)?;
                self.position(other)?;
                Ty::UNIT
            }
            ("fill", [value]) => self.expect(value, element).map(|()| Ty::UNIT)?,
            ("copy_from_slice", [source]) => self
                .expect(source, &slice(false, element))
                .map(|()| Ty::UNIT)?,
            _ => {
                return self.refuse(
                    &format!("the method `{}` of a slice", call.name),
                    "write it as a `for` loop over the indices",
                );
            }
        };
        Ok((Meaning::OfSlice, output))
    }

    fn is_writable(&self, place: &Expr) -> bool {
        match (self.unknowns.resolve(self.typed.ty(place)), &place.2) {
            (Ty::Pointer { mutable, .. }, _) => mutable,
            (_, Kind::Index(base, _) | Kind::Field(base, _) | Kind::Deref(base)) => {
                self.is_writable(base)
            }
            (_, kind) => matches!(kind, Kind::Variable(id) if self.tree.variables[*id].mutable),
        }
    }

    fn turbofish(&mut self, call: &'static Call) -> Inferred {
        match call.turbofish {
            [ty] => self.ty(ty),
            _ => Ok(self.any_type()),
        }
    }

    fn of_iterator(&mut self, call: &'static Call, item: &Ty) -> Inferred<(Meaning, Ty)> {
        let closure = |params: &[&Ty], output: &Ty| {
            Ty::Closure(
                params.iter().copied().cloned().collect(),
                Box::new(output.clone()),
            )
        };
        let output = match (call.name, &call.args[1..]) {
            ("rev" | "into_iter", []) => return Ok(iterator(item.clone())),
            ("copied" | "cloned", []) => return Ok(iterator(item.target().clone())),
            ("enumerate", []) => return Ok(iterator(Ty::Tuple(vec![Ty::USIZE, item.clone()]))),
            ("step_by" | "skip" | "take", [count]) => {
                return self
                    .expect(count, &Ty::USIZE)
                    .map(|()| iterator(item.clone()));
            }
            ("zip", [other]) => {
                return Ok(iterator(Ty::Tuple(vec![
                    item.clone(),
                    self.item_of(other)?,
                ])));
            }
            ("filter", [test]) => {
                return self
                    .expect(test, &closure(&[item], &Ty::Bool))
                    .map(|()| iterator(item.clone()));
            }
            ("map", [change]) => {
                let output = self.any_type();
                self.expect(change, &closure(&[item], &output))?;
                return Ok(iterator(output));
            }
            ("sum" | "product", []) => {
                let total = self.turbofish(call)?;
                self.unify(&total, item.target())?;
                if !self.unknowns.is_number(&total) {
                    return self.plain_function(call);
                }
                total
            }
            ("count", []) => Ty::USIZE,
            ("any" | "all", [test]) => self
                .expect(test, &closure(&[item], &Ty::Bool))
                .map(|()| Ty::Bool)?,
            ("for_each", [action]) => self
                .expect(action, &closure(&[item], &Ty::UNIT))
                .map(|()| Ty::UNIT)?,
            ("fold", [start, combine]) => {
                let total = self.infer(start, None)?;
                self.expect(combine, &closure(&[&total, item], &total))?;
                total
            }
            ("contains", [value]) if matches!(call.args[0].2, Kind::Range(_)) => {
                self.expect(value, item).map(|()| Ty::Bool)?
            }
            _ => {
                return self.refuse(
                    &format!("the method `{}` of an iterator", call.name),
                    "write it as a `for` loop",
                );
            }
        };
        Ok((Meaning::Consumer, output))
    }
}
