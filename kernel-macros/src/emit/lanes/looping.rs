//! `loop`, `while` and `for`.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{BinOp, Block, Expr, ExprForLoop, ExprRange, Label, RangeLimits};

use super::facts::{Choice, Finding, Key};
use super::frames::{Exit, Frame, Kind, label};
use super::value::{Data, Shape, Spread, Value};
use super::variable::{Binding, Variable};
use super::{Lowered, Lowering, generated, output, refuse};
use crate::analysis::{Local, Waiting, waiting};
use crate::syntax::builtin::Builtin;
use crate::syntax::{mentions, unwrapped};

/// A count of what has been lowered, to judge a loop by.
#[derive(Clone, Copy, Default)]
pub(super) struct Work {
    pub(super) operations: usize,
    scattered: usize,
    strided: usize,
}

impl Work {
    pub(super) fn count(&mut self, access: Spread) {
        self.scattered += usize::from(access == Spread::Scattered);
        self.strided += usize::from(access == Spread::Strided);
    }

    /// A loop that mostly gathers gains nothing from vectors, and would wait for its longest lane.
    fn is_better_scalar_than(self, before: Self) -> bool {
        let scattered = self.scattered - before.scattered;
        scattered > self.strided - before.strided
            && self.operations - before.operations <= 2 * scattered
    }
}

/// What a loop does around its body.
struct Loop<'e, 'l, 'a> {
    source: &'e Expr,
    label: Option<&'e Label>,
    body: &'e Block,
    /// `loop`, or `for item in ..`.
    header: TokenStream,
    result: Option<Variable>,
    /// Whether it has so few turns that the time limit can wait.
    brief: bool,
    before_turn: &'l mut dyn FnMut(&mut Lowering<'a>) -> Lowered<()>,
    after_turn: &'l mut dyn FnMut(&mut Lowering<'a>) -> Lowered<()>,
}

/// `start..end`, with the adapters that follow it, innermost first.
struct Counting<'e> {
    range: &'e ExprRange,
    /// The step of each `step_by`, and `None` for each `rev`.
    adapters: Vec<Option<&'e Expr>>,
}

fn counting(iterable: &Expr) -> Option<Counting<'_>> {
    match unwrapped(iterable) {
        Expr::Range(range) if range.start.is_some() => Some(Counting {
            range,
            adapters: Vec::new(),
        }),
        Expr::MethodCall(call)
            if call.method == "step_by" && call.args.len() == 1
                || call.method == "rev" && call.args.is_empty() =>
        {
            let mut counting = counting(&call.receiver)?;
            counting.adapters.push(call.args.first());
            Some(counting)
        }
        _ => None,
    }
}

/// Whether each turn starts by indexing with the counter, so that a length bounds the turns.
fn walks_a_buffer(it: &ExprForLoop) -> bool {
    fn indexes_by(expr: &Expr, counter: &syn::Ident) -> bool {
        match unwrapped(expr) {
            Expr::Index(it) => {
                crate::syntax::as_name(&it.index) == Some(counter) || indexes_by(&it.expr, counter)
            }
            Expr::Binary(it) => {
                indexes_by(&it.left, counter)
                    || !matches!(it.op, BinOp::And(_) | BinOp::Or(_))
                        && indexes_by(&it.right, counter)
            }
            Expr::Assign(it) => indexes_by(&it.left, counter) || indexes_by(&it.right, counter),
            _ => false,
        }
    }
    let first = match it.body.stmts.first() {
        Some(syn::Stmt::Expr(expr, _)) => Some(expr),
        Some(syn::Stmt::Local(local)) => local.init.as_ref().map(|init| &*init.expr),
        _ => None,
    };
    matches!((&*it.pat, first), (syn::Pat::Ident(counter), Some(first)) if indexes_by(first, &counter.ident))
}

impl<'a> Lowering<'a> {
    pub(super) fn looping(&mut self, it: &Expr, wanted: bool) -> Lowered {
        self.refuse_waiting(it)?;
        let key = Key::of(it);
        let may_be_scalar = !wanted
            && !self.facts.chosen(key, Choice::NeverScalar)
            && !self.facts.chosen(key, Choice::BlockLevel)
            && self.scalar_lane().is_none();
        if may_be_scalar && self.facts.chosen(key, Choice::Scalar) {
            return self.scalar_loop(it).map(|()| Value::Unit);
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
        let polls = || {
            mentions(it.to_token_stream(), |word| {
                Builtin::named(word).is_some_and(Builtin::takes_place)
            })
        };
        match waiting(it, &outside) {
            Waiting::Spin { .. } => refuse(it, "a loop waits for memory to change"),
            Waiting::Maybe if polls() => refuse(it, "an atomic may decide when a loop ends"),
            _ => Ok(()),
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
        self.run_loop(Loop {
            source: it,
            label,
            body,
            header: code!(loop),
            result,
            brief: false,
            before_turn: &mut test,
            after_turn: &mut |_| Ok(()),
        })?;
        Ok(result.map_or(Value::Unit, |result| self.read(result)))
    }

    /// Takes the lanes in which the condition fails out of the innermost frame, which is a loop.
    fn go_on_while(&mut self, condition: &Data) {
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

    fn run_loop(&mut self, it: Loop<'_, '_, 'a>) -> Lowered<()> {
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
                    let (gang, spot) = (lowering.gang(), lowering.here());
                    lowering.emit(Shape::Block, code!(#gang.turn(&mut turns, #spot);));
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

    fn for_loop(&mut self, source: &Expr, it: &ExprForLoop, may_be_scalar: bool) -> Lowered<()> {
        let key = Key::of(source);
        let block_level = self.at_block_level() && self.facts.chosen(key, Choice::BlockLevel);
        let runs_as_written =
            |shape: Shape| shape == Shape::Block || shape == Shape::Gang && !block_level;
        let Some(Counting { range, adapters }) = counting(&it.expr) else {
            let array = self.expr(&it.expr, true)?;
            return match array {
                Value::Data(array) if runs_as_written(array.shape) => {
                    let (slot, code) = (self.slot("ARRAY"), self.guarded(&array));
                    self.uniform_for(
                        source,
                        it,
                        &Data::new(array.shape, code!(#slot.is(#code))),
                        true,
                    )
                }
                _ => refuse(
                    &it.expr,
                    "a `for` goes over something other than a range, or an array that all threads share",
                ),
            };
        };
        let operands = self.operand_list(
            range
                .start
                .as_deref()
                .into_iter()
                .chain(range.end.as_deref())
                .chain(adapters.iter().flatten().copied()),
        )?;
        let (bounds, steps) = operands.split_at(1 + usize::from(range.end.is_some()));
        if operands
            .iter()
            .all(|operand| runs_as_written(operand.shape))
        {
            let (start, end, limits, mut steps) = (
                &bounds[0].code,
                bounds.get(1).map(|end| &end.code),
                range.limits,
                steps.iter(),
            );
            let iterable = adapters.iter().fold(
                code!((#start #limits #end)),
                |iterable, adapter| match adapter.and_then(|_| steps.next()) {
                    Some(Data { code, .. }) => code!(#iterable.step_by(#code)),
                    None => code!(#iterable.rev()),
                },
            );
            let is_small = |bound: &Data| {
                bound
                    .code
                    .to_string()
                    .parse()
                    .is_ok_and(|bound: u32| bound <= 1024)
            };
            let iterable = Data {
                fallible: true,
                ..Data::computed(iterable, &operands)
            };
            return self.uniform_for(
                source,
                it,
                &iterable,
                bounds.len() == 2 && bounds.iter().all(is_small) || walks_a_buffer(it),
            );
        }
        match (bounds, steps) {
            ([start, end], [] | [_])
                if adapters.len() == steps.len()
                    && steps.iter().all(|step| step.shape.is_uniform()) =>
            {
                self.masked_for(
                    source,
                    it,
                    [start, end],
                    steps.first(),
                    matches!(range.limits, RangeLimits::Closed(_)),
                )
            }
            _ => {
                if may_be_scalar {
                    self.facts.choose(key, Choice::Scalar);
                }
                refuse(
                    &it.expr,
                    "a `for` that holds a meeting or an exit is reversed, endless or has a step that differs between threads",
                )
            }
        }
    }

    fn uniform_for(
        &mut self,
        source: &Expr,
        it: &ExprForLoop,
        iterable: &Data,
        brief: bool,
    ) -> Lowered<()> {
        let (item, items) = (self.fresh("item"), self.guarded(iterable));
        let value = Value::Data(Data {
            primitive: counting(&it.expr).is_some(),
            ..Data::new(iterable.shape, code!(#item))
        });
        let mut bind = |lowering: &mut Self| lowering.bind(&it.pat, Some(value.clone()));
        let (label, header) = (it.label.as_ref(), code!(for #item in #items));
        self.run_loop(Loop {
            source,
            label,
            body: &it.body,
            header,
            result: None,
            brief,
            before_turn: &mut bind,
            after_turn: &mut |_| Ok(()),
        })
    }

    /// A `for` whose bounds differ between lanes. The counter keeps its start's shape, and is tested
    /// before it is advanced, so that it can't overflow.
    fn masked_for(
        &mut self,
        source: &Expr,
        it: &ExprForLoop,
        [start, end]: [&Data; 2],
        step: Option<&Data>,
        inclusive: bool,
    ) -> Lowered<()> {
        let (key, slot) = (Key::of(source), self.slot("INTEGER"));
        let [start, end] = [start, end].map(|bound| self.frozen(bound.clone()));
        let step = step.map_or_else(
            || Data::new(Shape::Block, code!(1)),
            |step| self.frozen(step.clone()),
        );
        let (first, stride) = (start.in_lane(&code!(0)), &step.code);
        self.emit(start.shape, code!(if false { #slot.is(#first); }));
        let limit = self.lane_by_lane(
            &[end.clone(), step.clone()],
            true,
            |operands| code!(#slot.last_turn(#(#operands),*, #inclusive)),
        );
        let limit = self.frozen(Data {
            fallible: limit.shape.is_uniform(),
            ..limit
        });
        let entry = self.binary(
            if inclusive {
                BinOp::Le(Default::default())
            } else {
                BinOp::Lt(Default::default())
            },
            start.clone(),
            end,
        );
        self.branch(
            key.part(3),
            &entry,
            false,
            source,
            &mut |lowering| {
                let counter = lowering.declare(
                    key.part(4),
                    Some(Value::Data(Data {
                        primitive: true,
                        ..start.clone()
                    })),
                    None,
                    source,
                )?;
                let mut bind = |lowering: &mut Self| {
                    let value = lowering.read(counter);
                    lowering.bind(&it.pat, Some(value))
                };
                let mut advance = |lowering: &mut Self| {
                    let now = lowering.read(counter);
                    let now = lowering.data(now, source)?;
                    let goes_on =
                        lowering.binary(BinOp::Lt(Default::default()), now.clone(), limit.clone());
                    lowering.go_on_while(&goes_on);
                    let code = &now.code;
                    let next = match now.shape {
                        Shape::Ramp { .. } => {
                            lowering.temporary(now.shape, &code!(#code.advanced(#stride)))
                        }
                        Shape::Block | Shape::Gang => {
                            Data::computed(code!(#slot.advanced(#code, #stride)), [&now, &step])
                        }
                        _ => lowering.arithmetic(
                            "WrappingAdd",
                            &now,
                            &Data::new(step.shape, code!(#slot.step(#stride))),
                            &code!({ let _ = b; #slot.advanced(a, #stride) }),
                        ),
                    };
                    lowering.assign(counter, Value::Data(next), source)
                };
                let (label, header) = (it.label.as_ref(), code!(loop));
                lowering.run_loop(Loop {
                    source,
                    label,
                    body: &it.body,
                    header,
                    result: None,
                    brief: false,
                    before_turn: &mut bind,
                    after_turn: &mut advance,
                })?;
                Ok(Value::Unit)
            },
            None,
        )
        .map(drop)
    }

    /// The variable that holds the lane, inside a loop that runs one lane at a time.
    fn scalar_lane(&self) -> Option<syn::Ident> {
        self.frames
            .iter()
            .rfind(|frame| frame.kind == Kind::Scalar)
            .map(|frame| generated("lane", frame.number))
    }

    /// Inside such a loop every value from outside is that lane's.
    pub(super) fn in_scalar_loop(&self, value: Value) -> Value {
        match (value, self.scalar_lane()) {
            (Value::Data(data), Some(lane)) if !data.shape.is_uniform() => Value::Data(Data {
                primitive: data.primitive,
                ..Data::new(Shape::Gang, data.in_lane(&code!(#lane)))
            }),
            (value, _) => value,
        }
    }

    fn scalar_loop(&mut self, it: &Expr) -> Lowered<()> {
        let key = Key::of(it);
        self.construct(key, |lowering| {
            let frame = Frame { masked: true, ..lowering.frame(key, key.part(5), Kind::Scalar) };
            let (outer, gang, lane, label) = (lowering.gang(), generated("gang", frame.number), generated("lane", frame.number), label(frame.number));
            let body = lowering.inside(frame, |lowering| {
                let mut copies = Vec::new();
                for (number, name) in output::words_in(&it.to_token_stream()).into_iter().enumerate() {
                    let Some(&Binding::Variable(original)) = lowering.scopes.get(&name) else { continue };
                    // From its second mention on, a name stands for its copy.
                    let is_copy = copies.iter().any(|&(_, copy)| copy == original);
                    if !is_copy && let value @ Value::Data(_) = lowering.read(original) {
                        let value = lowering.in_scalar_loop(value);
                        let copy = lowering.declare(key.part(6).part(number), Some(value), None, it)?;
                        lowering.scopes.declare(&name, Binding::Variable(copy));
                        copies.push((original, copy));
                    }
                }
                lowering.vector_loop(it, false, false)?;
                for (original, copy) in copies.into_iter().filter(|&(_, copy)| lowering.was_written(copy)).collect::<Vec<_>>() {
                    let value = lowering.read(copy);
                    lowering.assign(original, value, it)?;
                }
                Ok(())
            })?;
            Ok(code!(for #lane in #outer.lanes() { let mut #gang = #outer.alone(#lane); #label: { #body } }))
        })
    }
}
