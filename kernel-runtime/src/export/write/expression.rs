//! Dispatch on the kind of expression, and the order of operands.

use super::Writer;
use super::value::{Value, part_type};
use crate::description::tree::{Expr, Kind};
use crate::export::code::{Code, Level};
use crate::export::constants;
use crate::export::infer::Meaning;
use crate::export::ty::{Float, Ty};

/// An expression, and the type that it is coerced to.
pub(super) type Operand = (&'static Expr, Ty);

impl Writer<'_> {
    /// The expression's value, or its place if it is one. A place has no effects.
    pub(super) fn value(&mut self, expr: &'static Expr) -> Value {
        if let Some(variable) = self.promoted.remove(&expr.0) {
            return variable;
        }
        let outer = self.at;
        self.at = expr.1.or(outer);
        let value = self.kind(expr);
        self.at = outer;
        value
    }

    pub(super) fn value_as(&mut self, expr: &'static Expr, ty: &Ty) -> Value {
        let value = self.value(expr);
        self.coerce(value, self.ty(expr), ty)
    }

    /// The value, read through a reference if it is one.
    pub(super) fn read(&mut self, expr: &'static Expr) -> Value {
        self.value(expr).deref(self.ty(expr))
    }

    pub(super) fn code(&mut self, expr: &'static Expr) -> Code {
        self.read(expr).code()
    }

    /// The operand that reads `expr`.
    pub(super) fn reading(&self, expr: &'static Expr) -> Operand {
        (expr, self.ty(expr).target().clone())
    }

    /// Values that C++ may evaluate in any order, each once.
    pub(super) fn operands(&mut self, operands: &[Operand]) -> Vec<Value> {
        self.ordered(operands, false)
    }

    /// The same, for values that may also be evaluated twice or not at all.
    pub(super) fn pure_operands(&mut self, operands: &[Operand]) -> Vec<Value> {
        self.ordered(operands, true)
    }

    fn ordered(&mut self, operands: &[Operand], must_be_pure: bool) -> Vec<Value> {
        let mut values = Vec::new();
        for (at, (expr, ty)) in operands.iter().enumerate() {
            let effects = self.typed.effects(expr);
            let conflicts = operands[at + 1..]
                .iter()
                .any(|(later, _)| effects.conflicts_with(self.typed.effects(later)));
            let value = self.value_as(expr, ty);
            let is_kept = conflicts || (must_be_pure && !effects.is_pure());
            values.push(if is_kept {
                self.snapshot(value, ty, "operand")
            } else {
                value
            });
        }
        values
    }

    /// The numbers that these expressions read.
    pub(super) fn codes(&mut self, exprs: impl IntoIterator<Item = &'static Expr>) -> Vec<Code> {
        let operands: Vec<_> = exprs.into_iter().map(|expr| self.reading(expr)).collect();
        self.operands(&operands)
            .into_iter()
            .map(Value::code)
            .collect()
    }

    fn kind(&mut self, expr: &'static Expr) -> Value {
        let ty = self.ty(expr);
        Value::One(match (&expr.2, ty) {
            (Kind::Integer(bits, _), Ty::Int(int)) => constants::integer(*int, *bits),
            (Kind::Float(digits, _), Ty::Float(Float::F32)) => {
                constants::float(Float::F32, digits.parse().map_or(0, f32::to_bits).into())
            }
            (Kind::Float(digits, _), _) => {
                constants::float(Float::F64, digits.parse().map_or(0, f64::to_bits))
            }
            (Kind::Bool(value), _) => Code::atom(value.to_string()),
            (Kind::Variable(id), _) => return self.variables[*id].clone(),
            (Kind::Position(name), _) => {
                return Value::Parts(self.position(name).map(Value::One).into());
            }
            (Kind::Negate(_) | Kind::Not(_), _) if !ty.is_scalar() && !ty.is_void() => {
                self.overloaded()
            }
            (Kind::Negate(operand), _) => self.negate(operand, ty),
            (Kind::Not(operand), _) => self.invert(operand, ty),
            (Kind::Binary(operator @ ("&&" | "||"), left, right), _) => {
                let left = self.code(left);
                self.short_circuit(operator, left, right)
            }
            (Kind::Binary(operator, left, right), _) => {
                let codes = self.codes([*left, *right]);
                self.operate(operator, &codes[0], &codes[1], self.ty(left).target())
            }
            (Kind::Cast(value, _), _) => {
                let code = self.code(value);
                match (self.ty(value).target(), ty) {
                    (Ty::Enum(_), Ty::Int(int)) => code.cast(int.cpp()),
                    (from, _) => super::arithmetic::convert(code, from, ty),
                }
            }
            _ => return self.compound(expr, ty),
        })
    }

    fn compound(&mut self, expr: &'static Expr, ty: &Ty) -> Value {
        match &expr.2 {
            Kind::Constant(..) => match self.typed.meaning(expr) {
                Some(Meaning::Constant(code)) => Value::One(code.clone()),
                _ => Value::Nothing,
            },
            Kind::Variant(_, _, name) => self.variant(name, ty),
            Kind::Absent => self.absent(ty),
            Kind::Try(option) => self.tried(option),
            Kind::Assign(place, value) => self.assign(place, value),
            Kind::Update(operator, place, value) => self.update(operator, place, value),
            Kind::Borrow(false, place) if self.promote(place) => {
                let value = self.value(place);
                self.address_of(value, self.ty(place))
            }
            Kind::Borrow(_, place) => self.borrow(place),
            Kind::Deref(pointer) => self.read(pointer),
            Kind::Field(base, name) => {
                let whole = self.ty(base).target();
                let position = whole.part(name).map_or(0, |(position, _)| position);
                self.base(base).part(position, whole)
            }
            Kind::Index(base, index) => self.index(base, index),
            Kind::Tuple([]) => Value::Nothing,
            Kind::Tuple(parts) | Kind::Array(parts) => self.parts(parts, ty),
            Kind::Repeat(element, _) => {
                let (value, ty) = (self.value(element), self.ty(element));
                Value::Repeat(Box::new(self.snapshot(value, ty, "element")))
            }
            Kind::Struct(_, _, fields, base) => self.struct_literal(fields, *base, ty),
            Kind::Call(call) | Kind::Method(call) => self.call(expr, call),
            Kind::Invoke(closure, args) => self.invoke(closure, args),
            Kind::Builtin(name, args) => self.builtin(name, args, ty),
            Kind::Closure(closure) => self.closure(closure, ty),
            Kind::Print(format) => self.print(format),
            Kind::Panic(format) => self.panic(format),
            Kind::Range(_) => self.refuse(
                "a range as a value",
                "write it in the `for` or the index that uses it",
            ),
            _ => self.value_of_control(expr),
        }
    }

    pub(super) fn parts(&mut self, parts: &'static [Expr], ty: &Ty) -> Value {
        if (0..parts.len()).any(|at| part_type(ty, at) == Ty::UNIT) {
            return self.refuse("`()` inside a tuple or an array", "leave it out");
        }
        let operands: Vec<_> = parts
            .iter()
            .enumerate()
            .map(|(at, part)| (part, part_type(ty, at)))
            .collect();
        Value::Parts(self.pure_operands(&operands))
    }

    fn struct_literal(
        &mut self,
        fields: &'static [(&str, Expr)],
        base: Option<&'static Expr>,
        ty: &Ty,
    ) -> Value {
        let Ty::Struct(record) = ty else {
            return Value::Nothing;
        };
        let typed = |(name, value): &'static (&str, Expr)| Some((value, ty.part(name)?.1));
        let operands: Vec<_> = fields
            .iter()
            .filter_map(typed)
            .chain(base.map(|base| self.reading(base)))
            .collect();
        let values = self.pure_operands(&operands);
        let part = |(position, field): (usize, &crate::description::Field)| match fields
            .iter()
            .position(|(name, _)| *name == field.name)
        {
            Some(given) => values[given].clone(),
            None => values[fields.len()].part(position, ty),
        };
        Value::Parts(record.fields.iter().enumerate().map(part).collect())
    }

    /// The three axes. A launch knows its block's shape, and the compiler gains from knowing it too.
    fn position(&self, name: &str) -> [Code; 3] {
        let settings = &self.module.settings;
        match settings
            .block
            .filter(|_| name == "blockDim" && settings.launch.is_some())
        {
            Some(block) => [block.x, block.y, block.z].map(Code::number),
            None => ["x", "y", "z"].map(|axis| Code::atom(format!("{name}.{axis}")).loosely(true)),
        }
    }

    /// `left && right` or `left || right`, where `right` may need statements.
    pub(super) fn short_circuit(
        &mut self,
        operator: &str,
        left: Code,
        right: &'static Expr,
    ) -> Code {
        let name = self.fresh_name("condition", false);
        let (mut lines, right) = self.nested(|writer| writer.code(right));
        if lines.is_empty() {
            self.visible.pop();
            return left.binary(operator, &right);
        }
        let condition = Code::new(name, Level::Postfix);
        self.emit(format!("bool {condition} = {left};"));
        lines.push(format!("{condition} = {right};"));
        let goes_on = if operator == "&&" {
            condition.clone()
        } else {
            condition.not()
        };
        self.emit(super::braced(&format!("if ({goes_on})"), &lines));
        condition
    }
}
