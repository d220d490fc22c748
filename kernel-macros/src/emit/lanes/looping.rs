//! `loop` and `while`, and what all loops share.

use proc_macro2::TokenStream;
use syn::{Block, Expr, Label};

use super::facts::{Choice, Finding, Key};
use super::frames::{Exit, Frame, Kind, label};
use super::value::{Data, Shape, Value};
use super::variable::{Binding, Variable};
use super::{Lowered, Lowering, refuse};
use crate::analysis::{Local, Waiting, deciders, waiting};

/// What a loop does around its body.
pub(super) struct Loop<'e, 'l, 'a> {
    pub(super) source: &'e Expr,
    pub(super) label: Option<&'e Label>,
    pub(super) body: &'e Block,
    /// `loop`, or `for item in ..`.
    pub(super) header: TokenStream,
    pub(super) result: Option<Variable>,
    /// Whether it has so few turns that the time limit can wait.
    pub(super) brief: bool,
    pub(super) strides_grid: bool,
    pub(super) before_turn: &'l mut dyn FnMut(&mut Lowering<'a>) -> Lowered<()>,
    pub(super) after_turn: &'l mut dyn FnMut(&mut Lowering<'a>) -> Lowered<()>,
}

impl<'a> Lowering<'a> {
    pub(super) fn looping(&mut self, it: &Expr, wanted: bool) -> Lowered {
        self.refuse_waiting(it)?;
        let key = Key::of(it);
        let may_be_scalar = !wanted && self.may_be_scalar(key);
        if may_be_scalar && self.facts.chosen(key, Choice::Scalar) {
            self.one_lane_at_a_time(it, |lowering| {
                lowering.vector_loop(it, false, false).map(drop)
            })?;
            return Ok(Value::Unit);
        }
        let before = self.work;
        let value = self.vector_loop(it, wanted, may_be_scalar)?;
        if may_be_scalar
            && self.facts.has(Finding::Divergent(key.part(1)))
            && self.work.is_better_scalar_than(before)
        {
            self.facts.propose(key, Choice::Scalar);
        }
        Ok(value)
    }

    /// A gang runs to its next barrier without letting any other in, so it must never wait for one.
    fn refuse_waiting(&mut self, it: &Expr) -> Lowered<()> {
        let outside = |name: &syn::Ident| {
            let binding = self.scopes.get(name)?;
            let is_memory = match binding {
                Binding::Variable(variable) => self.may_hold_view(*variable),
                other => matches!(other, Binding::Shared(_)),
            };
            Some(Local {
                is_memory,
                is_constant: false,
                is_mutable: matches!(binding, Binding::Variable(_)),
            })
        };
        match waiting(it, &outside) {
            Waiting::Spin { .. } => refuse(it, "a loop waits for memory to change"),
            Waiting::Maybe => {
                let deciders = deciders(it, &outside);
                if deciders.atomics {
                    return refuse(it, "an atomic may decide when a loop ends");
                }
                if deciders.calls {
                    self.loop_on_call.get_or_insert(self.statement);
                }
                Ok(())
            }
            Waiting::No => Ok(()),
        }
    }

    fn vector_loop(&mut self, it: &Expr, wanted: bool, may_be_scalar: bool) -> Lowered {
        let key = Key::of(it);
        let (label, body, condition) = match it {
            Expr::ForLoop(counted) => {
                return self
                    .for_loop(it, counted, may_be_scalar)
                    .map(|()| Value::Unit);
            }
            Expr::While(it) => (it.label.as_ref(), &it.body, Some(&*it.cond)),
            Expr::Loop(it) => (it.label.as_ref(), &it.body, None),
            _ => unreachable!("only loops are passed"),
        };
        let result = (wanted && condition.is_none())
            .then(|| self.declare(key.part(0), None, None, it))
            .transpose()?;
        let mut test = |lowering: &mut Self| {
            let Some(condition) = condition else {
                return Ok(());
            };
            lowering
                .operands([condition])
                .map(|[condition]| lowering.go_on_while(&condition))
        };
        let strides_grid = self.strides_grid(body);
        self.run_loop(Loop {
            source: it,
            label,
            body,
            header: code!(loop),
            result,
            brief: false,
            strides_grid,
            before_turn: &mut test,
            after_turn: &mut |_| Ok(()),
        })?;
        Ok(result.map_or(Value::Unit, |result| self.read(result)))
    }

    /// Takes the lanes in which the condition fails out of the innermost frame, which is a loop.
    pub(super) fn go_on_while(&mut self, condition: &Data) {
        let frame = self.frames.last().expect("the loop's frame is open");
        let (key, label) = (frame.key, label(frame.number));
        if condition.shape == Shape::Block || condition.shape == Shape::Gang && !frame.block_level {
            let test = self.guarded(condition);
            self.between_phases(code!(if !#test { break #label; }));
        } else {
            self.facts.find(Finding::Divergent(key));
            let mask = self.mask(condition);
            self.keep_only(&mask);
        }
    }

    pub(super) fn run_loop(&mut self, it: Loop<'_, '_, 'a>) -> Lowered<()> {
        let scope = self.scopes.open();
        self.mirror_variables(it.source, it.body, Key::of(it.source).part(1))?;
        let lowered = self.turns(it);
        self.scopes.close(scope);
        lowered
    }

    fn turns(&mut self, it: Loop<'_, '_, 'a>) -> Lowered<()> {
        let (key, name) = (Key::of(it.source), it.label.map(|label| label.name.clone()));
        self.construct(key, |lowering| {
            let frame = Frame {
                exit: Some(Exit::Break(name.clone())),
                result: it.result,
                ..lowering.frame(key, key.part(1), Kind::Loop)
            };
            let loop_label = label(frame.number);
            lowering.inherit_mask(&frame);
            let turns = lowering.inside(frame, |lowering| {
                if !it.brief {
                    lowering.counts_turns = true;
                    let (gang, spot) = (lowering.gang(), lowering.here());
                    lowering.emit(Shape::Block, code!(#gang.turn(&mut turns, #spot);));
                }
                if it.strides_grid {
                    lowering.lift_grid_stride();
                }
                (it.before_turn)(lowering)?;
                if lowering.facts.has(Finding::Exited(key.part(2))) {
                    lowering.construct(key, |lowering| {
                        let turn = Frame {
                            exit: Some(Exit::Continue(name)),
                            ..lowering.frame(key, key.part(2), Kind::Turn)
                        };
                        let turn_label = label(turn.number);
                        lowering.inherit_mask(&turn);
                        let body = lowering
                            .inside(turn, |lowering| lowering.block(it.body, false).map(drop))?;
                        Ok(code!(#turn_label: { #body }))
                    })?;
                } else {
                    lowering.block(it.body, false)?;
                }
                (it.after_turn)(lowering)
            })?;
            let header = it.header;
            Ok(code!(#loop_label: #header { #turns }))
        })
    }
}
