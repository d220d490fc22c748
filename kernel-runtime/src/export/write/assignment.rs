//! Writing to places.

use super::Writer;
use super::call::zero;
use super::control::Destination;
use super::memory::is_place;
use super::value::Value;
use crate::description::tree::{Expr, Kind};
use crate::export::code::Level;
use crate::export::ty::Ty;

impl<'a> Writer<'a> {
    /// The place on the left of `=`, which may be a tuple of them.
    fn target(&mut self, place: &'static Expr) -> Value {
        match &place.2 {
            Kind::Tuple(parts) | Kind::Array(parts) => {
                Value::Parts(parts.iter().map(|part| self.target(part)).collect())
            }
            _ if is_place(place) => self.value(place),
            _ => self.refuse(
                "assigning to this",
                "assign to a variable, an element or a field",
            ),
        }
    }

    pub(super) fn assign(&mut self, place: &'static Expr, value: &'static Expr) -> Value {
        let ty = self.ty(place);
        if let Kind::Variable(id) = place.2 {
            self.deliver(
                value,
                &Destination::Store(self.variables[id].clone(), ty.clone()),
            );
            return Value::Nothing;
        }
        let (place_effects, value_effects) = (self.typed.effects(place), self.typed.effects(value));
        let mut new = self.value_as(value, ty);
        let is_destructured = !is_place(place);
        if is_destructured || !place_effects.is_pure() {
            new = self.snapshot(new, ty, "value");
        } else if value_effects.assigns {
            new = self.reusable(new, ty);
        }
        if let Kind::Tuple(parts) | Kind::Array(parts) = &place.2 {
            // Each place is evaluated after the one before it has been written.
            for (at, part) in parts.iter().enumerate() {
                let target = self.target(part);
                self.store(&target, new.part(at, ty), self.ty(part));
            }
        } else {
            let target = self.target(place);
            self.overwrite(&target, new, ty);
        }
        Value::Nothing
    }

    /// Writes a value that may be made of the place's old one.
    pub(super) fn overwrite(&mut self, place: &Value, value: Value, ty: &Ty) {
        let is_piecewise =
            matches!(value, Value::Parts(_)) && ty.contains(&|part| matches!(part, Ty::Array(..)));
        let value = if is_piecewise {
            self.snapshot(value, ty, "element")
        } else {
            value
        };
        self.store(place, value, ty);
    }

    pub(super) fn update(
        &mut self,
        operator: &str,
        place: &'static Expr,
        value: &'static Expr,
    ) -> Value {
        let (ty, value_type) = (self.ty(place).target(), self.ty(value).target());
        let mut operand = self.read(value);
        if self
            .typed
            .effects(place)
            .conflicts_with(self.typed.effects(value))
        {
            operand = self.snapshot(operand, value_type, "operand");
        }
        let (operand, target) = (operand.code(), self.code(place));
        let result = self.operate(operator, &target, &operand, ty);
        let is_plain = result.level == target.binary(operator, &operand).level;
        let statement = match result
            .text
            .strip_prefix(&format!("{target} {operator} "))
            .filter(|_| is_plain)
        {
            Some(right) if right == operand.at(Level::Postfix) => {
                format!("{target} {operator}= {operand};")
            }
            Some(right) => format!("{target} {operator}= {right};"),
            None => format!("{target} = {result};"),
        };
        self.emit(statement);
        Value::Nothing
    }

    /// The place that a `&mut` lends, which stays the same whatever is written next, and its type.
    fn lent(&mut self, reference: &'static Expr) -> (Value, &'a Ty) {
        let outer = std::mem::replace(&mut self.freezes_indices, true);
        let lent = match &reference.2 {
            Kind::Borrow(_, place) if is_place(place) => (self.value(place), self.ty(place)),
            Kind::Borrow(_, value) => {
                let (value, ty) = (self.value(value), self.ty(value));
                (self.in_variable(value, ty), ty)
            }
            _ => (self.base(reference), self.ty(reference).target()),
        };
        self.freezes_indices = outer;
        lent
    }

    pub(super) fn swap(&mut self, args: &'static [Expr]) -> Value {
        let ((one, ty), (other, other_type)) = (self.lent(&args[0]), self.lent(&args[1]));
        if ty != other_type || matches!(ty, Ty::Slice(_)) {
            return self.refuse(
                "swapping two different types",
                "give both variables one type with `let name: Type`",
            );
        }
        self.exchange(&one, &other, ty)
    }

    /// `mem::replace`, or `mem::take` if there is no second argument.
    pub(super) fn replace(&mut self, args: &'static [Expr], ty: &Ty) -> Value {
        let (place, _) = self.lent(&args[0]);
        let new = args
            .get(1)
            .map_or_else(|| zero(ty), |new| self.value_as(new, ty));
        let new = self.snapshot(new, ty, "replacement");
        let old = self.declare("replaced", ty, Some(place.clone()), true);
        self.store(&place, new, ty);
        old
    }

    pub(super) fn exchange(&mut self, one: &Value, other: &Value, ty: &Ty) -> Value {
        let first = self.declare("swapped", ty, Some(one.clone()), true);
        self.store(one, other.clone(), ty);
        self.store(other, first, ty);
        Value::Nothing
    }
}
