//! Iterators, each as a count and a way to find the item at an index.

use super::arithmetic::convert;
use super::call::zero;
use super::memory::Elements;
use super::value::{Value, exact};
use super::{Writer, braced};
use crate::description::tree::{Call, Expr, Kind, Range};
use crate::export::code::Code;
use crate::export::constants;
use crate::export::ty::{Int, Ty};

pub(super) struct Sequence {
    pub count: Code,
    pub item: Ty,
    source: Source,
    /// Whether an item may be left out or has an effect, so that it can't be found by its index.
    is_sequential: bool,
}

enum Source {
    /// The numbers from this one.
    Numbers(Code),
    Elements(Elements),
    Reversed(Box<Sequence>),
    Skipped(Box<Sequence>, Code),
    Stepped(Box<Sequence>, Code),
    Enumerated(Box<Sequence>),
    Zipped(Box<Sequence>, Box<Sequence>),
    /// With the closure and its type.
    Mapped(Box<Sequence>, Code, Ty),
    Filtered(Box<Sequence>, Code, Ty),
    /// The same items, read through their references.
    Copied(Box<Sequence>),
}

fn size(code: Code) -> Code {
    exact(code, &Ty::USIZE)
}

impl Writer<'_> {
    fn kept(&mut self, code: Code, ty: &Ty, name: &str) -> Code {
        self.snapshot(Value::One(code), ty, name).code()
    }

    fn kept_argument(&mut self, expr: &'static Expr, name: &str) -> Code {
        let code = self.code(expr);
        self.kept(code, self.ty(expr).target(), name)
    }

    pub(super) fn sequence(&mut self, values: &'static Expr) -> Sequence {
        let ty = self.ty(values);
        match (&values.2, ty) {
            (Kind::Range(range), Ty::Iterator(item)) => self.numbers(range, item),
            (Kind::Method(call), Ty::Iterator(item))
                if matches!(self.ty(&call.args[0]), Ty::Iterator(_)) =>
            {
                self.adapted(call, item)
            }
            (Kind::Method(call), Ty::Iterator(item)) => {
                self.over_elements(&call.args[0], (**item).clone(), call.name == "into_iter")
            }
            (_, Ty::Iterator(_)) => {
                self.refuse(
                    "this iterator",
                    "write it directly in the `for` that uses it",
                );
                Sequence {
                    count: Code::number(0),
                    item: Ty::USIZE,
                    source: Source::Numbers(Code::number(0)),
                    is_sequential: false,
                }
            }
            _ => {
                let element = ty.target().element().cloned().unwrap_or(Ty::Never);
                let item = if matches!(ty, Ty::Pointer { mutable: true, .. }) {
                    Ty::pointer(true, element)
                } else {
                    element
                };
                self.over_elements(values, item, true)
            }
        }
    }

    fn over_elements(&mut self, values: &'static Expr, item: Ty, by_value: bool) -> Sequence {
        let (ty, outer) = (
            self.ty(values),
            std::mem::replace(&mut self.freezes_indices, true),
        );
        let mut value = self.value(values);
        self.freezes_indices = outer;
        // The loop may change the variable that it started from.
        let mut root = values;
        while let Kind::Field(base, _) | Kind::Index(base, _) = &root.2 {
            root = base;
        }
        let is_local = matches!(root.2, Kind::Variable(id) if self.tree.variables[id].mutable && !self.shared.contains(&id));
        if matches!(ty, Ty::Pointer { .. })
            || (by_value
                && is_local
                && matches!(self.ty(root), Ty::Array(..) | Ty::Struct(_) | Ty::Tuple(_))
                && matches!(ty, Ty::Array(..)))
        {
            value = self.snapshot(value, ty, "values");
        }
        let elements = self.elements_of(value, ty.target());
        let count = self.kept(elements.len.clone(), &Ty::USIZE, "count");
        Sequence {
            count,
            item,
            source: Source::Elements(elements),
            is_sequential: false,
        }
    }

    fn numbers(&mut self, range: &'static Range, item: &Ty) -> Sequence {
        if matches!(item, Ty::Int(Int { bits: 128, .. })) {
            self.refuse("a range of 128-bit numbers", "write it as a `while` loop");
        }
        let first = range
            .start
            .map_or(Code::number(0), |start| self.kept_argument(start, "first"));
        let count = match range.end.map(|end| self.kept_argument(end, "end")) {
            None => constants::integer(Int::new(64, false), u128::MAX),
            Some(end) if first.constant == Some(0) && !range.inclusive && *item == Ty::USIZE => end,
            Some(end) => {
                let [from, to] =
                    [&first, &end].map(|bound| size(convert(bound.clone(), item, &Ty::USIZE)));
                let count = to.minus(&from).plus(&Code::number(range.inclusive.into()));
                let any = first.binary(if range.inclusive { "<=" } else { "<" }, &end);
                if range.inclusive && matches!(item, Ty::Int(Int { bits: 64, .. })) {
                    self.check_countable(&any, &count);
                }
                self.kept(any.choose(&count, &Code::number(0)), &Ty::USIZE, "count")
            }
        };
        Sequence {
            count,
            item: item.clone(),
            source: Source::Numbers(first),
            is_sequential: false,
        }
    }

    fn adapted(&mut self, call: &'static Call, item: &Ty) -> Sequence {
        let inner = Box::new(self.sequence(&call.args[0]));
        let (all, mut is_sequential) = (size(inner.count.clone()), inner.is_sequential);
        let mut count = inner.count.clone();
        let source = match call.name {
            "rev" => Source::Reversed(inner),
            "enumerate" => Source::Enumerated(inner),
            "skip" => {
                let skipped = size(self.kept_argument(&call.args[1], "skipped"));
                count = Code::call("sub_or_zero", [&all, &skipped]);
                Source::Skipped(inner, skipped)
            }
            "take" => {
                count = Code::call("min", [all, size(self.code(&call.args[1]))]);
                Source::Copied(inner)
            }
            "step_by" => {
                let step = size(self.kept_argument(&call.args[1], "step"));
                count = Code::call(
                    "div_ceil",
                    [
                        all,
                        self.checked_nonzero(step.clone(), "assertion failed: step != 0"),
                    ],
                );
                Source::Stepped(inner, step)
            }
            "zip" => {
                let other = Box::new(self.sequence(&call.args[1]));
                is_sequential |= other.is_sequential;
                count = Code::call("min", [all, size(other.count.clone())]);
                Source::Zipped(inner, other)
            }
            "map" | "filter" => {
                let (closure, ty) = (
                    self.kept_argument(&call.args[1], call.name),
                    self.ty(&call.args[1]).target().clone(),
                );
                is_sequential |=
                    call.name == "filter" || !self.typed.effects(&call.args[1]).is_pure();
                if call.name == "map" {
                    Source::Mapped(inner, closure, ty)
                } else {
                    Source::Filtered(inner, closure, ty)
                }
            }
            _ => Source::Copied(inner),
        };
        if is_sequential && matches!(call.name, "enumerate" | "skip" | "take" | "step_by" | "zip") {
            self.refuse(
                &format!(
                    "`{}` after `filter`, or after a `map` with effects,",
                    call.name
                ),
                "write it as a `for` loop",
            );
        }
        Sequence {
            count: self.kept(count, &Ty::USIZE, "count"),
            item: item.clone(),
            source,
            is_sequential,
        }
    }

    /// The item at `index`, which has no effects. It is asked for first in a turn of a loop.
    pub(super) fn item(&mut self, sequence: &Sequence, index: &Code) -> Value {
        let ty = &sequence.item;
        match &sequence.source {
            Source::Numbers(first) => Value::One(convert(first.plus(index), &Ty::USIZE, ty)),
            Source::Elements(elements) if *ty == elements.element => elements.at(index),
            Source::Elements(elements) => self.address_of(elements.at(index), &elements.element),
            Source::Reversed(inner) => self.item(
                inner,
                &size(inner.count.clone())
                    .minus(&Code::number(1))
                    .minus(index),
            ),
            Source::Skipped(inner, skipped) => self.item(inner, &index.plus(skipped)),
            Source::Stepped(inner, step) => self.item(inner, &index.binary("*", step)),
            Source::Enumerated(inner) => {
                Value::Parts(vec![Value::One(index.clone()), self.item(inner, index)])
            }
            Source::Zipped(one, other) => {
                Value::Parts(vec![self.item(one, index), self.item(other, index)])
            }
            Source::Copied(inner) => {
                let item = self.item(inner, index);
                self.coerce(item, &inner.item, ty)
            }
            Source::Mapped(inner, closure, closure_type) => {
                let item = self.item(inner, index);
                let mapped = self.apply_to(closure, closure_type, vec![(item, &inner.item)]);
                self.snapshot(mapped, ty, "item")
            }
            Source::Filtered(inner, closure, closure_type) => {
                let item = self.item(inner, index);
                let passes = self
                    .apply_to(closure, closure_type, vec![(item.clone(), ty)])
                    .code();
                self.emit(braced(
                    &format!("if ({})", passes.not()),
                    &["continue;".to_owned()],
                ));
                item
            }
        }
    }

    fn apply_to(&mut self, closure: &Code, ty: &Ty, args: Vec<(Value, &Ty)>) -> Value {
        let Ty::Closure(params, _) = ty else {
            return Value::Nothing;
        };
        let values = args
            .into_iter()
            .zip(params)
            .map(|((value, from), to)| self.coerce(value, from, to))
            .collect();
        self.apply(closure, ty, values)
    }

    /// `sum`, `fold` and the others that use an iterator up.
    pub(super) fn consume(&mut self, call: &'static Call, output: &Ty) -> Value {
        if let (Kind::Range(range), "contains") = (&call.args[0].2, call.name) {
            return Value::One(self.contains(range, &call.args[1]));
        }
        let sequence = self.sequence(&call.args[0]);
        let start = match (call.name, output) {
            ("fold", _) => self.value_as(&call.args[1], output),
            // Rust starts from -0.0, the number that changes no other.
            ("sum", Ty::Float(float)) => {
                Value::One(constants::float(*float, 1 << (float.bits() - 1)))
            }
            ("product", _) => Value::One(convert(Code::number(1), &Ty::I32, output)),
            ("all", _) => Value::One(Code::atom("true")),
            _ => zero(output),
        };
        let total = self.declare(
            if call.name == "fold" {
                "folded"
            } else {
                call.name
            },
            output,
            Some(start),
            false,
        );
        let closure = call.args[1..].last().map(|closure| {
            (
                self.kept_argument(closure, "each"),
                self.ty(closure).target(),
            )
        });
        self.count_to(&sequence.count, |writer, index| {
            let (item, so_far) = (writer.item(&sequence, index), total.clone().code());
            let Some((closure, ty)) = closure else {
                let term = if call.name == "count" {
                    Code::number(1)
                } else {
                    item.deref(&sequence.item).code()
                };
                let next = writer.operate(
                    if call.name == "product" { "*" } else { "+" },
                    &so_far,
                    &term,
                    output,
                );
                return writer.store(&total, Value::One(next), output);
            };
            let mut args = vec![(item, &sequence.item)];
            if call.name == "fold" {
                args.insert(0, (total.clone(), output));
            }
            let result = writer.apply_to(&closure, ty, args);
            writer.store(&total, result, output);
            if matches!(call.name, "any" | "all") {
                let is_settled = if call.name == "any" {
                    so_far
                } else {
                    so_far.not()
                };
                writer.emit(braced(
                    &format!("if ({is_settled})"),
                    &["break;".to_owned()],
                ));
            }
        });
        total
    }

    fn contains(&mut self, range: &'static Range, value: &'static Expr) -> Code {
        let value = if let Kind::Borrow(_, inner) = &value.2 {
            inner
        } else {
            value
        };
        let exprs = range.start.into_iter().chain(range.end).chain([value]);
        let operands: Vec<_> = exprs.map(|expr| self.reading(expr)).collect();
        let mut codes: Vec<_> = self
            .pure_operands(&operands)
            .into_iter()
            .map(Value::code)
            .collect();
        let value = codes.pop().unwrap_or(Code::number(0));
        let operators = [
            range.start.map(|_| ">="),
            range.end.map(|_| if range.inclusive { "<=" } else { "<" }),
        ];
        let tests = operators
            .into_iter()
            .flatten()
            .zip(&codes)
            .map(|(operator, bound)| value.binary(operator, bound));
        tests
            .reduce(|one, other| one.binary("&&", &other))
            .unwrap_or(Code::atom("true"))
    }
}
