//! Dispatch on the kind of expression.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{BinOp, Expr, ExprPath, UnOp};

use super::facts::{Finding, Key};
use super::frames::Exit;
use super::local::Borrow;
use super::value::{Data, OfThreadX, Shape, Value};
use super::variable::Binding;
use super::{Lowered, Lowering, refuse};
use crate::analysis::known;
use crate::syntax::builtin::Position;
use crate::syntax::{as_name, is_compound_assignment, unwrapped};

#[derive(Clone, Copy)]
pub(super) enum Computed {
    InActiveLanes,
    /// For code that no operand can make panic.
    InEveryLane,
}

impl Lowering<'_> {
    /// `wanted` says whether anything uses the value.
    pub(super) fn expr(&mut self, expr: &Expr, wanted: bool) -> Lowered {
        match unwrapped(expr) {
            Expr::Lit(it) => {
                let primitive = !matches!(
                    it.lit,
                    syn::Lit::Str(_) | syn::Lit::ByteStr(_) | syn::Lit::CStr(_) | syn::Lit::Char(_)
                );
                if !primitive {
                    return refuse(it, "it works with text");
                }
                Ok(Value::Data(Data {
                    primitive,
                    ..Data::new(Shape::Block, it.lit.to_token_stream())
                }))
            }
            it if self.borrowed_self(it).is_some() => refuse(it, "`self` is used as a reference"),
            place @ (Expr::Path(_)
            | Expr::Index(_)
            | Expr::Field(_)
            | Expr::Unary(syn::ExprUnary {
                op: UnOp::Deref(_), ..
            })) => {
                let place = self.place(place, Borrow::Shared)?;
                self.read_place(place, expr)
            }
            Expr::Reference(it) => self.reference(it),
            Expr::Unary(it) => self.unary(it).map(Value::Data),
            Expr::Binary(it) if matches!(it.op, BinOp::And(_) | BinOp::Or(_)) => self.logical(it),
            Expr::Binary(it) if is_compound_assignment(it.op) => {
                self.compound_assignment(it).map(|()| Value::Unit)
            }
            Expr::Binary(it) => {
                let [left, right] = self.operands([&*it.left, &*it.right])?;
                Ok(Value::Data(self.binary(it.op, left, right)))
            }
            Expr::Assign(it) => {
                if let Expr::Tuple(targets) = unwrapped(&it.left) {
                    self.expect_tuple(&it.right, targets.elems.len());
                }
                let value = self.expr(&it.right, true)?;
                let value = if has_effects(&it.left) {
                    self.frozen_value(value)
                } else {
                    value
                };
                self.assignment(&it.left, value).map(|()| Value::Unit)
            }
            Expr::Cast(it) => {
                let [operand] = self.operands([&*it.expr])?;
                Ok(Value::Data(self.cast(&operand, &it.ty)))
            }
            Expr::Tuple(it) if it.elems.is_empty() => Ok(Value::Unit),
            Expr::Tuple(it) => self.values(it.elems.iter()).map(Value::Tuple),
            Expr::Array(it) => self.aggregate(it.elems.iter(), |parts| code!([#(#parts),*])),
            Expr::Repeat(it) => {
                let len = &it.len;
                self.aggregate([&*it.expr], |parts| code!([#(#parts)*; #len]))
            }
            Expr::Struct(it) if it.qself.is_none() => {
                let (path, members) = (
                    &it.path,
                    it.fields
                        .iter()
                        .map(|field| &field.member)
                        .collect::<Vec<_>>(),
                );
                self.aggregate(
                    it.fields
                        .iter()
                        .map(|field| &field.expr)
                        .chain(it.rest.as_deref()),
                    |parts| {
                        let (fields, rest) = parts.split_at(members.len());
                        code!((#path { #(#members: #fields,)* #(..#rest)* }))
                    },
                )
            }
            call @ Expr::Call(it) => {
                self.call_site(call, wanted, |lowering| lowering.call(call, it, wanted))
            }
            call @ Expr::MethodCall(it) => self.call_site(call, wanted, |lowering| {
                lowering.method_call(call, it, wanted)
            }),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Const(it) => Ok(Value::Data(Data::new(Shape::Block, code!((#it))))),
            Expr::Block(it) => match &it.label {
                Some(label) => self.labelled(
                    Key::of(it),
                    Exit::BreakBlock(label.name.clone()),
                    wanted,
                    None,
                    |lowering| lowering.block(&it.block, wanted),
                ),
                None => self.block(&it.block, wanted),
            },
            Expr::If(it) => self.conditional(it, wanted),
            Expr::Match(it) => self.matching(it, wanted),
            looping @ (Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_)) => {
                self.looping(looping, wanted)
            }
            Expr::Break(it) => self.leave(&Exit::Break(it.label.clone()), it.expr.as_deref(), it),
            Expr::Continue(it) => self.leave(&Exit::Continue(it.label.clone()), None, it),
            Expr::Return(it) => self.leave(&Exit::Return, it.expr.as_deref(), it),
            Expr::Closure(it) => refuse(it, "it uses a closure"),
            Expr::Let(it) => refuse(it, "it uses `if let` or `while let`"),
            Expr::Range(it) => refuse(
                it,
                "a range is used other than in a `for` or between brackets",
            ),
            other => refuse(other, "this kind of expression has no lanes form"),
        }
    }

    /// Lowers expressions from left to right.
    pub(super) fn values<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Lowered<Vec<Value>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        let mut values = Vec::new();
        for (number, expr) in exprs.iter().enumerate() {
            let value = self.expr(expr, true)?;
            values.push(
                if exprs[number + 1..].iter().any(|later| has_effects(later)) {
                    self.frozen_value(value)
                } else {
                    value
                },
            );
        }
        Ok(values)
    }

    pub(super) fn operand_list<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr> + Clone,
    ) -> Lowered<Vec<Data>> {
        let values = self.values(exprs.clone())?;
        values
            .into_iter()
            .zip(exprs)
            .map(|(value, expr)| self.operand(value, expr))
            .collect()
    }

    /// Operators see through a reference to a number.
    pub(super) fn operand(&mut self, value: Value, source: &Expr) -> Lowered<Data> {
        match value {
            Value::Pointer(pointer)
                if pointer
                    .ty
                    .as_ref()
                    .is_some_and(|ty| known::primitive(ty).is_some()) =>
            {
                Ok(self.load(&pointer))
            }
            other => self.data(other, source),
        }
    }

    pub(super) fn operands<const N: usize>(&mut self, exprs: [&Expr; N]) -> Lowered<[Data; N]> {
        let mut operands = self.operand_list(exprs)?.into_iter();
        Ok(std::array::from_fn(|_| {
            operands.next().expect("there is one for each expression")
        }))
    }

    /// An expression without effects that `build` makes from its parts.
    pub(super) fn aggregate<'e>(
        &mut self,
        parts: impl IntoIterator<Item = &'e Expr> + Clone,
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Lowered {
        self.built(parts, Computed::InEveryLane, build)
    }

    pub(super) fn built<'e>(
        &mut self,
        parts: impl IntoIterator<Item = &'e Expr> + Clone,
        computed: Computed,
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Lowered {
        let values = self.values(parts.clone())?;
        let parts = values
            .into_iter()
            .zip(parts)
            .map(|(value, expr)| self.data(value, expr))
            .collect::<Lowered<Vec<_>>>()?;
        Ok(Value::Data(Data {
            primitive: false,
            ..self.lane_by_lane(&parts, computed, build)
        }))
    }

    /// Computes `build` of the operands in each active lane, or once if they are uniform.
    pub(super) fn lane_by_lane(
        &mut self,
        operands: &[Data],
        computed: Computed,
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Data {
        let code = build(
            &operands
                .iter()
                .map(|operand| operand.in_lane(&code!(lane)))
                .collect::<Vec<_>>(),
        );
        if operands.iter().all(|operand| operand.shape.is_uniform()) {
            return Data::computed(code, operands);
        }
        self.work.operations += 1;
        let (gang, slot, spot) = (self.gang(), self.slot("LANES"), self.here());
        let method = match computed {
            Computed::InActiveLanes => code!(each),
            Computed::InEveryLane => code!(every),
        };
        self.temporary(
            Shape::Lanes,
            &code!(#gang.#method(#slot, #spot, |lane| #code)),
        )
    }

    pub(super) fn binding(&self, path: &ExprPath) -> Option<&Binding> {
        path.path
            .get_ident()
            .filter(|_| path.qself.is_none())
            .and_then(|name| self.scopes.get(name))
    }

    /// A path that is no local variable.
    pub(super) fn item(it: &ExprPath) -> Value {
        let names: Vec<_> = it
            .path
            .segments
            .iter()
            .map(|segment| &segment.ident)
            .collect();
        if let Some(position) = names.last().and_then(|name| Position::named(name)) {
            return Value::Position(position);
        }
        let primitive = match names[..] {
            [number, _] => known::is_primitive_name(number),
            [name] => name == "warpSize" || name == "FULL_MASK",
            _ => false,
        };
        Value::Data(Data {
            primitive,
            ..Data::new(Shape::Block, it.to_token_stream())
        })
    }

    /// `position.axis`.
    pub(super) fn coordinate(&mut self, position: Position, axis: &syn::Member) -> Data {
        let name = axis.to_token_stream().to_string();
        if name != "x" {
            self.facts.find(Finding::UsesRows);
        }
        let (shape, code) = match (position, name.as_str()) {
            (Position::ThreadIdx, "x") => (Shape::Ramp { narrow: false }, code!(gang.thread_x())),
            (Position::ThreadIdx, "y") => (Shape::Gang, code!(gang.thread_y())),
            (Position::ThreadIdx, _) => (Shape::Gang, code!(gang.thread_z())),
            _ => {
                let whole = whole_position(position);
                (Shape::Block, code!(#whole.#axis))
            }
        };
        Data {
            primitive: true,
            stable: true,
            of_thread_x: (!shape.is_uniform()).then_some(OfThreadX::Itself),
            ..Data::new(shape, code)
        }
    }
}

/// The variable that holds `blockIdx`, `blockDim` or `gridDim`.
pub(super) fn whole_position(position: Position) -> TokenStream {
    syn::Ident::new(position.method(), proc_macro2::Span::mixed_site()).into_token_stream()
}

/// Whether it may change a variable.
pub(super) fn has_effects(expr: &Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= match expr {
                Expr::Assign(_)
                | Expr::Block(_)
                | Expr::If(_)
                | Expr::Match(_)
                | Expr::Loop(_)
                | Expr::While(_)
                | Expr::ForLoop(_) => true,
                Expr::Binary(it) => is_compound_assignment(it.op),
                Expr::Call(it) => it.args.iter().any(is_lent),
                Expr::MethodCall(it) => !known::is_numeric_method(&it.method) && it.method != "len",
                _ => false,
            };
            if !self.0 {
                visit::visit_expr(self, expr);
            }
        }
    }
    let mut finder = Finder(false);
    finder.visit_expr(expr);
    finder.0
}

fn is_lent(argument: &Expr) -> bool {
    matches!(unwrapped(argument), Expr::Reference(it) if it.mutability.is_some())
        || as_name(argument).is_some_and(|name| name == "self")
}
