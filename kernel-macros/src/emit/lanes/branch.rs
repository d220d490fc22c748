//! `if`, `&&` and `||`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{BinOp, Expr, ExprBinary, ExprIf, Stmt};

use super::facts::{Choice, Finding, Key};
use super::frames::{Frame, Kind, label};
use super::value::{Data, OfThreadX, Pointer, Shape, Spread, Value};
use super::variable::Variable;
use super::{Lowered, Lowering, generated, refuse};
use crate::syntax::unwrapped;

/// Lowers one arm.
pub(super) type Lower<'l, 'a> = &'l mut dyn FnMut(&mut Lowering<'a>) -> Lowered;

impl<'a> Lowering<'a> {
    pub(super) fn conditional(&mut self, it: &ExprIf, wanted: bool) -> Lowered {
        let ([condition], key) = (self.operands([&*it.cond])?, Key::of(it));
        let Some((_, otherwise)) = &it.else_branch else {
            let mut then = |lowering: &mut Self| lowering.block(&it.then_branch, false);
            self.arms_of(key, &condition, None, it, &mut then, None)?;
            if let Some(OfThreadX::Within(reach)) = condition.of_thread_x
                && matches!(unwrapped(&it.cond), Expr::Binary(_))
                && !self.facts.chosen(key, Choice::BlockLevel)
            {
                self.end_phase_within(reach);
            }
            return Ok(Value::Unit);
        };
        // An arm that is a literal needs no code, if the value starts as that.
        if wanted && !condition.shape.is_uniform() && is_literal(otherwise) {
            let literal = self.expr(otherwise, true)?;
            let result = self.declare(key.part(0), Some(literal), None, it)?;
            let mut then = |lowering: &mut Self| lowering.block(&it.then_branch, true);
            self.arms_of(key, &condition, Some(result), it, &mut then, None)?;
            return Ok(self.read(result));
        }
        if wanted
            && condition.shape.is_uniform()
            && matches!(it.then_branch.stmts[..], [Stmt::Expr(_, None)])
            && !self.facts.has(Finding::Impure(key))
        {
            let (code, values) = self.captured(false, |lowering| {
                Ok([
                    lowering.block(&it.then_branch, true)?,
                    lowering.expr(otherwise, true)?,
                ])
            });
            let [then, otherwise] = values?;
            if let Some(chosen) =
                choice(&condition, then.clone(), otherwise).filter(|_| code.is_empty())
            {
                return Ok(chosen);
            }
            self.facts.find(Finding::Impure(key));
            return Ok(then);
        }
        self.branch(
            key,
            &condition,
            wanted,
            it,
            &mut |lowering| lowering.block(&it.then_branch, wanted),
            Some(&mut |lowering| lowering.expr(otherwise, wanted)),
        )
    }

    pub(super) fn branch(
        &mut self,
        key: Key,
        condition: &Data,
        wanted: bool,
        source: &impl ToTokens,
        then: Lower<'_, 'a>,
        otherwise: Option<Lower<'_, 'a>>,
    ) -> Lowered {
        let result = wanted
            .then(|| self.declare(key.part(0), None, None, source))
            .transpose()?;
        self.arms_of(key, condition, result, source, then, otherwise)?;
        Ok(result.map_or(Value::Unit, |result| self.read(result)))
    }

    fn arms_of(
        &mut self,
        key: Key,
        condition: &Data,
        result: Option<Variable>,
        source: &impl ToTokens,
        then: Lower<'_, 'a>,
        otherwise: Option<Lower<'_, 'a>>,
    ) -> Lowered<()> {
        self.construct(key, |lowering| {
            let mut frames =
                [1, 2].map(|arm| lowering.frame(key, key.part(arm), Kind::Arm(condition.shape)));
            let (block_level, arms) = (frames[0].block_level, 1 + usize::from(otherwise.is_some()));
            let uniform =
                condition.shape == Shape::Block || condition.shape == Shape::Gang && !block_level;
            let test = if uniform {
                lowering.guarded(condition)
            } else {
                TokenStream::new()
            };
            if !uniform {
                lowering.split(condition, &mut frames[..arms]);
            }
            let mut code = Vec::new();
            let mut lower_arm = |frame: Frame, lower: Lower<'_, 'a>| {
                let number = frame.number;
                let body = lowering.inside(frame, |lowering| {
                    lower(lowering).and_then(|value| lowering.give(result, value, source))
                })?;
                let (label, active) = (
                    label(number),
                    generated(if block_level { "masks" } else { "gang" }, number),
                );
                code.push(if uniform {
                    code!({ #body })
                } else {
                    code!(if !#active.is_idle() { #label: { #body } })
                });
                Ok(())
            };
            let [first, second] = frames;
            lower_arm(first, then)?;
            otherwise.map_or(Ok(()), |otherwise| lower_arm(second, otherwise))?;
            Ok(if uniform {
                code!(if #test #(#code)else*)
            } else {
                code!(#(#code)*)
            })
        })
    }

    /// Gives each arm its lanes.
    fn split(&mut self, condition: &Data, arms: &mut [Frame]) {
        let (mask, gang) = (self.mask(condition), self.gang());
        let mask = self.temporary(Shape::Mask, &mask).code;
        for (frame, pick) in arms.iter_mut().zip([code!(only), code!(except)]) {
            frame.masked = true;
            let (own, masks) = (
                generated("gang", frame.number),
                generated("masks", frame.number),
            );
            if frame.block_level {
                self.declare_masks(&masks);
                self.emit(Shape::Block, code!(#masks.clear();));
                self.emit(Shape::Gang, code!(#masks.set(#gang.#pick(#mask));));
            } else {
                self.emit(Shape::Gang, code!(let mut #own = #gang.#pick(#mask);));
            }
        }
    }

    pub(super) fn logical(&mut self, it: &ExprBinary) -> Lowered {
        let [left] = self.operands([&*it.left])?;
        let (key, both) = (Key::of(it), matches!(it.op, BinOp::And(_)));
        let mut right = |lowering: &mut Self| lowering.expr(&it.right, true);
        let result = self.short_circuit(key, &left, both, it, &mut right)?;
        let fails_with_left = both
            && matches!(unwrapped(&it.left), Expr::Binary(_))
            && !self.facts.chosen(key, Choice::BlockLevel)
            && !self.facts.has(Finding::Impure(key.part(0)));
        let of_thread_x = left.of_thread_x.filter(|_| fails_with_left);
        Ok(Value::Data(Data {
            of_thread_x,
            ..result
        }))
    }

    /// `left && right` if `both`, and otherwise `left || right`.
    pub(super) fn short_circuit(
        &mut self,
        key: Key,
        left: &Data,
        both: bool,
        source: &impl ToTokens,
        right: Lower<'_, 'a>,
    ) -> Lowered<Data> {
        let known = Value::Data(Data::new(Shape::Block, (!both).into_token_stream()));
        if self.at_block_level() && self.facts.chosen(key, Choice::BlockLevel)
            || self.facts.has(Finding::Impure(key.part(0)))
        {
            let mut known = |_: &mut Self| Ok(known.clone());
            let (then, otherwise): (Lower<'_, 'a>, Lower<'_, 'a>) = if both {
                (right, &mut known)
            } else {
                (&mut known, right)
            };
            let value = self.branch(key, left, true, source, then, Some(otherwise))?;
            return self.data(value, source);
        }
        let uniform = left.shape.is_uniform() && !self.facts.has(Finding::Impure(key));
        let left_mask = if uniform {
            TokenStream::new()
        } else {
            self.mask(left)
        };
        let frame = Frame {
            masked: !uniform,
            ..self.frame(key, key, Kind::Arm(Shape::Gang))
        };
        let (outer, inner, mut value) = (self.gang(), generated("gang", frame.number), None);
        let escapes_to = std::mem::replace(&mut self.escapes_to, usize::MAX);
        let code = self.inside(frame, |lowering| {
            let data = right(lowering).and_then(|value| lowering.data(value, source))?;
            value = Some(if uniform {
                data
            } else {
                Data::new(Shape::Mask, lowering.mask(&data))
            });
            Ok(())
        })?;
        if std::mem::replace(&mut self.escapes_to, escapes_to) < self.frames.len() {
            self.facts.find(Finding::Impure(key.part(0)));
        }
        let Some(right) = value else {
            return refuse(source, "the right side has no value");
        };
        let (a, b) = (&left.code, &right.code);
        let result = if uniform {
            if !code.is_empty() || !right.shape.is_uniform() {
                self.facts.find(Finding::Impure(key));
            }
            Data::computed(
                if both {
                    code!((#a && #b))
                } else {
                    code!((#a || #b))
                },
                [left, &right],
            )
        } else {
            let (pick, join) = if both {
                (code!(only), code!(right))
            } else {
                (code!(except), code!(left.or(right)))
            };
            self.temporary(Shape::Mask, &code!({
                let left = #left_mask;
                let #inner = #outer.#pick(left);
                let right = if #inner.is_idle() { #inner.active() } else { #code #inner.active().and(#b) };
                #join
            }))
        };
        Ok(Data {
            primitive: true,
            ..result
        })
    }
}

/// `if condition { then } else { otherwise }` as one expression, if both are uniform.
fn choice(condition: &Data, then: Value, otherwise: Value) -> Option<Value> {
    let pick = |a: &TokenStream, b: &TokenStream| {
        let test = &condition.code;
        code!((if #test { #a } else { #b }))
    };
    match (then, otherwise) {
        (Value::Data(a), Value::Data(b)) if a.shape.is_uniform() && b.shape.is_uniform() => {
            Some(Value::Data(Data {
                primitive: a.primitive || b.primitive,
                ..Data::computed(pick(&a.code, &b.code), [condition, &a, &b])
            }))
        }
        (Value::Pointer(a), Value::Pointer(b)) if a.is_like(&b) => {
            let spread = a
                .spread
                .max(b.spread)
                .max(if condition.shape == Shape::Block {
                    Spread::Block
                } else {
                    Spread::Gang
                });
            Some(Value::Pointer(Pointer {
                spread,
                code: pick(&a.code, &b.code),
                ..a
            }))
        }
        (Value::Tuple(a), Value::Tuple(b)) if a.len() == b.len() => a
            .into_iter()
            .zip(b)
            .map(|(a, b)| choice(condition, a, b))
            .collect::<Option<_>>()
            .map(Value::Tuple),
        _ => None,
    }
}

fn is_literal(arm: &Expr) -> bool {
    match arm {
        Expr::Block(it) => matches!(it.block.stmts[..], [Stmt::Expr(Expr::Lit(_), None)]),
        _ => false,
    }
}
