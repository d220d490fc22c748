//! Loops and calls that run one lane at a time.

use quote::ToTokens;
use syn::Expr;

use super::facts::{Choice, Key};
use super::frames::{Frame, Kind, label};
use super::value::{Data, Shape, Spread, Value};
use super::variable::Binding;
use super::{Lowered, Lowering, generated, output};
use crate::analysis::bindings;
use crate::syntax::{as_name, unwrapped};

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
    pub(super) fn is_better_scalar_than(self, before: Self) -> bool {
        let scattered = self.scattered - before.scattered;
        scattered > self.strided - before.strided
            && self.operations - before.operations <= 2 * scattered
    }
}

impl Lowering<'_> {
    /// The variable that holds the lane, inside a construct that runs one lane at a time.
    pub(super) fn scalar_lane(&self) -> Option<syn::Ident> {
        self.frames
            .iter()
            .rfind(|frame| frame.kind == Kind::Scalar)
            .map(|frame| generated("lane", frame.number))
    }

    /// Whether it is the counter of such a loop, perhaps cast.
    pub(super) fn is_scalar_counter(&self, index: &Expr) -> bool {
        match unwrapped(index) {
            Expr::Cast(cast) => self.is_scalar_counter(&cast.expr),
            index => as_name(index).is_some_and(|name| self.scalar_counters.contains(name)),
        }
    }

    /// There every value from outside is that lane's.
    pub(super) fn in_scalar_loop(&self, value: Value) -> Value {
        match (value, self.scalar_lane()) {
            (Value::Data(data), Some(lane)) if !data.shape.is_uniform() => Value::Data(Data {
                primitive: data.primitive,
                ..Data::new(Shape::Gang, data.in_lane(&code!(#lane)))
            }),
            (value, _) => value,
        }
    }

    /// Whether the construct has no meeting and no exit, and isn't inside such a one already.
    pub(super) fn may_be_scalar(&self, key: Key) -> bool {
        !self.facts.chosen(key, Choice::NeverScalar)
            && !self.facts.chosen(key, Choice::BlockLevel)
            && self.scalar_lane().is_none()
    }

    /// Writes what `lower` makes of `it` as a loop over the active lanes.
    pub(super) fn one_lane_at_a_time(
        &mut self,
        it: &Expr,
        lower: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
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
                if let Expr::ForLoop(counted) = it {
                    let names = bindings(&counted.pat).into_iter();
                    lowering.scalar_counters.extend(names.map(|name| name.ident.clone()));
                }
                lower(lowering)?;
                lowering.scalar_counters.clear();
                for (original, copy) in copies.into_iter().filter(|&(_, copy)| lowering.was_written(copy)).collect::<Vec<_>>() {
                    let value = lowering.read(copy);
                    lowering.assign(original, value, it)?;
                }
                Ok(())
            })?;
            let walks = std::mem::take(&mut lowering.walks);
            Ok(code!(for #lane in #outer.lanes() { let mut #gang = #outer.alone(#lane); #label: { #body } #(#gang.look_along(#walks);)* }))
        })
    }
}
