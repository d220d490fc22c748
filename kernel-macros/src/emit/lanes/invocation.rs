//! Calls of the user's own functions and methods, which may be plain or device functions.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, Ident};

use super::argument::{Argument, Lending};
use super::facts::{Choice, Finding, Key};
use super::frames::Kind;
use super::function::MOST_PARTS;
use super::local::{Place, Root};
use super::value::{Data, Shape, Spread, Value};
use super::{Lowered, Lowering, Strategy, generated, refuse};
use crate::syntax::{Extent, unwrapped};

/// The call as the runtime makes it for the thread in `call.seat`.
#[derive(Default)]
struct Invocation {
    arguments: Vec<TokenStream>,
    /// For each, its value in every thread, if those differ.
    varying: Vec<Option<TokenStream>>,
    /// For each part of the result that is wanted, its slot and the lanes that take it.
    rooms: Vec<(Ident, TokenStream)>,
    /// The room for a receiver that goes back to a variable.
    receiver: Option<TokenStream>,
    before: TokenStream,
    after: TokenStream,
}

impl Invocation {
    fn pass(&mut self, argument: TokenStream, varying: Option<TokenStream>) {
        self.arguments.push(argument);
        self.varying.push(varying);
    }
}

/// Writes the call on its arguments.
type Written<'w> = &'w dyn Fn(&[TokenStream]) -> TokenStream;

impl Lowering<'_> {
    /// Lowers `call` with `lower`, one lane at a time if that has proved necessary.
    pub(super) fn call_site(
        &mut self,
        call: &Expr,
        wanted: bool,
        lower: impl FnOnce(&mut Self) -> Lowered,
    ) -> Lowered {
        let key = Key::of(call);
        if !self.facts.chosen(key, Choice::Scalar) || !self.may_be_scalar(key) {
            return lower(self);
        }
        let result = wanted
            .then(|| self.declare(key.part(0), None, None, call))
            .transpose()?;
        self.one_lane_at_a_time(call, |lowering| {
            let value = lower(lowering)?;
            lowering.give(result, value, call)
        })?;
        Ok(result.map_or(Value::Unit, |result| self.read(result)))
    }

    /// Notes that a pattern takes `expr` apart, which matters if it is a call.
    pub(super) fn expect_tuple(&mut self, expr: &Expr, parts: usize) {
        if (2..=MOST_PARTS).contains(&parts) {
            self.tuples.insert(Key::of(unwrapped(expr)), parts);
        }
    }

    pub(super) fn invoke(
        &mut self,
        call: &Expr,
        arguments: Vec<Argument>,
        wanted: bool,
        written: Written<'_>,
    ) -> Lowered {
        let differs =
            |it: &Argument| matches!(it, Argument::Pointer(it) if it.spread > Spread::Gang);
        if arguments.iter().any(differs) {
            self.facts.choose(Key::of(call), Choice::Scalar);
            let reason = "a function is given a variable that holds other memory in each thread";
            return refuse(call, reason);
        }
        let may_stand_between = self.scalar_lane().is_none()
            && arguments.iter().all(Argument::can_stand_between_phases);
        let parts = self
            .tuples
            .get(&Key::of(call))
            .copied()
            .unwrap_or(wanted.into());
        if may_stand_between && self.is_better_between_phases() {
            return Ok(self.between_phases_call(call, arguments, parts, written));
        }
        self.hopes |= may_stand_between;
        self.in_phase_call(call, arguments, parts, written)
    }

    /// A call at the top of a body costs little there, and is the likeliest to hold a meeting.
    /// Hoping otherwise would stake the calls in loops on it.
    fn is_better_between_phases(&mut self) -> bool {
        let mut open = self
            .frames
            .iter()
            .skip(2)
            .filter(|frame| !frame.block_level);
        let is_nested = open.clone().next().is_some();
        if open.any(|frame| frame.kind == Kind::Loop) {
            self.facts.find(Finding::CallsInLoop);
        }
        match self.strategy {
            Strategy::OneGang => false,
            Strategy::CallsBetweenPhases => true,
            Strategy::CallsInPhases => {
                !is_nested && (self.at_block_level() || self.facts.has(Finding::CallsInLoop))
            }
        }
    }

    fn between_phases_call(
        &mut self,
        call: &Expr,
        arguments: Vec<Argument>,
        parts: usize,
        written: Written<'_>,
    ) -> Value {
        self.lift_all();
        let mut invocation = Invocation::default();
        for argument in arguments {
            match argument {
                Argument::Data(data) if data.shape != Shape::Block => {
                    let store = self.keep(&data);
                    invocation.pass(
                        code!(call.seat.get(#store.all())),
                        Some(code!(#store.all())),
                    );
                }
                uniform => invocation.pass(uniform.into_uniform(), None),
            }
        }
        let stores: Vec<_> = (0..parts).map(|_| self.new_store()).collect();
        for store in &stores {
            invocation
                .rooms
                .push((self.slot("LANES"), code!(#store.all_mut())));
        }
        let operands = self.call_operands(call, invocation, &code!(callee), written);
        let (rt, masks) = (self.rt, self.masks());
        let statement =
            code!({ let callee = #rt::CallSlot::OPEN; context.call(#masks, #operands); });
        self.between_phases(self.vectorized(statement));
        let restored = |store| Value::Data(self.temporary(Shape::Lanes, &code!(#store.get(gang))));
        result(stores.iter().map(restored).collect())
    }

    fn in_phase_call(
        &mut self,
        call: &Expr,
        arguments: Vec<Argument>,
        parts: usize,
        written: Written<'_>,
    ) -> Lowered {
        let method = if arguments.iter().any(Argument::is_each_threads_own) {
            code!(call_by_lane)
        } else {
            code!(call)
        };
        let (mut invocation, mut lent, lane) =
            (Invocation::default(), Vec::new(), code!(call.seat.lane));
        let callee = self.callee_slot().into_token_stream();
        let all = |lanes: &TokenStream| Some(code!(::core::slice::from_ref(&#lanes)));
        for argument in arguments {
            match argument {
                Argument::Data(data) if !data.shape.is_uniform() => {
                    let lanes = self.lanes(&data);
                    invocation.pass(code!(#lanes.lane(#lane)), all(&lanes));
                }
                Argument::Borrowed(data) if !data.shape.is_uniform() => {
                    let lanes = self.lanes(&data);
                    invocation.pass(code!(&#lanes.lane(#lane)), None);
                }
                Argument::Lent(place, lending) => {
                    let value = self.read_place(place.clone(), call)?;
                    let old = self.data(value, call)?;
                    let lanes = self.lanes(&old);
                    let new = self.temporary(Shape::Lanes, &code!(#lanes.copy()));
                    let (copies, own) = (&new.code, self.fresh("own"));
                    invocation
                        .before
                        .extend(code!(let mut #own = #lanes.lane(#lane);));
                    match lending {
                        Lending::Reference => {
                            invocation.pass(code!(&mut #own), None);
                            invocation
                                .after
                                .extend(code!(#copies.set_lane(#lane, #own);));
                        }
                        Lending::Receiver => {
                            let slot = self.slot("LANES");
                            invocation.pass(code!(#own), all(&lanes));
                            invocation.receiver =
                                Some(code!(#slot.room(::core::slice::from_mut(&mut #copies))));
                            invocation
                                .after
                                .extend(code!(#slot.copies(); call.hand_back(#callee, #own);));
                        }
                    }
                    let primitive = old.primitive;
                    lent.push((place, Data { primitive, ..new }));
                }
                uniform => invocation.pass(uniform.into_uniform(), None),
            }
        }
        let mut values = Vec::new();
        for _ in 0..parts {
            let slot = self.slot("LANES");
            let part = self.temporary(Shape::Lanes, &code!(#slot.lanes_later()));
            let lanes = &part.code;
            invocation
                .rooms
                .push((slot, code!(::core::slice::from_mut(&mut #lanes))));
            values.push(self.in_scalar_loop(Value::Data(part)));
        }
        let (gang, operands) = (
            self.gang(),
            self.call_operands(call, invocation, &callee, written),
        );
        self.emit(Shape::Gang, code!(#gang.#method(#operands);));
        for (place, new) in lent {
            if matches!(place, Place::Local(Root::Variable(_), _)) {
                self.write_place(place, self.in_scalar_loop(Value::Data(new)), call)?;
            }
        }
        Ok(result(values))
    }

    /// What each of the runtime's `call` functions takes.
    fn call_operands(
        &mut self,
        call: &Expr,
        invocation: Invocation,
        callee: &TokenStream,
        written: Written<'_>,
    ) -> TokenStream {
        let (rt, spot, site) = (
            self.rt,
            self.here(),
            self.spots.unique(Extent::of(call), ""),
        );
        let Invocation {
            arguments,
            varying,
            rooms,
            receiver,
            before,
            after,
        } = invocation;
        let varying = varying.into_iter().map(|values| match values {
            Some(values) => code!(::core::option::Option::Some(#rt::lanes::Erased::of(#values))),
            None => code!(::core::option::Option::None),
        });
        let (kind, written) = (
            code!(#rt::Probe::of(&result).__kind_of_call()),
            written(&arguments),
        );
        // With one part the parentheses make no tuple, and with none `()` drops the value.
        let (slots, rooms): (Vec<_>, Vec<_>) = rooms.into_iter().unzip();
        let parts: Vec<_> = (0..slots.len())
            .map(|part| generated("part", part))
            .collect();
        let (typed, delivered) = match parts.len() {
            0 => (code!(), code!(result)),
            1 => (code!(#(#slots.is(#kind.value(result));)*), code!(result)),
            _ => (
                code!(let (#(#parts),*) = #kind.value(result); #(#slots.is(#parts);)*),
                code!(#kind.split(result, |(#(#parts),*)| (#(#parts),*))),
            ),
        };
        let receiver = receiver.unwrap_or_else(|| code!(()));
        let results = code!(((#(#slots.room(#rooms)),*), #receiver));
        code!((#callee, #spot), &[#(#varying),*], #results, #[inline(always)] |call| {
            #before
            match #written {
                result => {
                    if false { #rt::never(); #callee.is(#kind); #typed }
                    #kind.deliver(#delivered, call, #site);
                }
            };
            #after
        })
    }
}

fn result(mut parts: Vec<Value>) -> Value {
    match parts.len() {
        0 => Value::Unit,
        1 => parts.remove(0),
        _ => Value::Tuple(parts),
    }
}
