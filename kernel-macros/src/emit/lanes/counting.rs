//! `for`, over a range or an array.

use quote::ToTokens;
use syn::{BinOp, Expr, ExprForLoop, ExprRange, RangeLimits};

use super::expression::Computed;
use super::facts::{Choice, Key};
use super::looping::Loop;
use super::value::{Data, Shape, Value};
use super::{Lowered, Lowering, refuse};
use crate::syntax::{mentions, unwrapped};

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

impl Lowering<'_> {
    pub(super) fn for_loop(
        &mut self,
        source: &Expr,
        it: &ExprForLoop,
        may_be_scalar: bool,
    ) -> Lowered<()> {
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
            // The turns of nested loops multiply.
            let is_loop = |word: &syn::Ident| word == "for" || word == "while" || word == "loop";
            let nests = mentions(it.body.to_token_stream(), is_loop);
            let most = if nests { 8 } else { 1024 };
            let is_small = |bound: &Data| {
                bound
                    .code
                    .to_string()
                    .parse()
                    .is_ok_and(|bound: u32| bound <= most)
            };
            let iterable = Data {
                fallible: true,
                ..Data::computed(iterable, &operands)
            };
            return self.uniform_for(
                source,
                it,
                &iterable,
                bounds.len() == 2 && bounds.iter().all(is_small) || !nests && walks_a_buffer(it),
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
            strides_grid: false,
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
        let strides_grid = matches!(start.shape, Shape::Ramp { .. })
            && matches!(unwrapped(&it.expr), Expr::MethodCall(call) if call.args.iter().any(|step| self.spans_grid(step)));
        let [start, end] = [start, end].map(|bound| self.frozen(bound.clone()));
        let step = step.map_or_else(
            || Data::new(Shape::Block, code!(1)),
            |step| self.frozen(step.clone()),
        );
        let (first, stride) = (start.in_lane(&code!(0)), &step.code);
        self.emit(start.shape, code!(if false { #slot.is(#first); }));
        let limit = self.lane_by_lane(
            &[end.clone(), step.clone()],
            Computed::InActiveLanes,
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
                    strides_grid,
                    before_turn: &mut bind,
                    after_turn: &mut advance,
                })?;
                Ok(Value::Unit)
            },
            None,
        )
        .map(drop)
    }
}
