//! Calls of the user's own functions and methods, which may be plain or device functions.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Expr;

use super::expression::has_effects;
use super::facts::{Choice, Finding, Key};
use super::frames::Kind;
use super::local::{Place, Root};
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::{Lowered, Lowering, Strategy, refuse};
use crate::syntax::{Extent, as_name, unwrapped};

pub(super) enum Argument {
    Data(Data),
    Pointer(Pointer),
    /// `&value`.
    Borrowed(Data),
    /// A place of which each thread lends a copy, and then takes the copy back.
    Lent(Place, Lending),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lending {
    /// `&mut place`.
    Reference,
    /// `place.method()`, which may take `&mut self`.
    Receiver,
}

impl Argument {
    /// Whether a device function can't be run for a whole gang with one thread's.
    fn is_each_threads_own(&self) -> bool {
        match self {
            Self::Borrowed(data) => !data.shape.is_uniform(),
            Self::Lent(_, lending) => *lending == Lending::Reference,
            Self::Data(_) | Self::Pointer(_) => false,
        }
    }

    fn can_stand_between_phases(&self) -> bool {
        match self {
            Self::Data(_) => true,
            Self::Pointer(pointer) => pointer.spread == Spread::Block,
            Self::Borrowed(data) => data.shape == Shape::Block,
            Self::Lent(..) => false,
        }
    }
}

/// The call as the runtime makes it for the thread in `call.seat`.
#[derive(Default)]
struct Invocation {
    arguments: Vec<TokenStream>,
    /// For each, its value in every thread, if those differ.
    varying: Vec<Option<TokenStream>>,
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

    pub(super) fn arguments<'e>(
        &mut self,
        exprs: impl IntoIterator<Item = &'e Expr>,
    ) -> Lowered<Vec<Argument>> {
        let exprs: Vec<_> = exprs.into_iter().collect();
        let mut arguments = Vec::new();
        for (number, expr) in exprs.iter().enumerate() {
            let changes_later = exprs[number + 1..].iter().any(|later| has_effects(later));
            arguments.push(match self.argument(expr)? {
                Argument::Data(data) if changes_later => Argument::Data(self.frozen(data)),
                Argument::Pointer(pointer) => Argument::Pointer(self.frozen_pointer(pointer)),
                other => other,
            });
        }
        Ok(arguments)
    }

    fn argument(&mut self, expr: &Expr) -> Lowered<Argument> {
        let Expr::Reference(it) = unwrapped(expr) else {
            return match self.expr(expr, true)? {
                Value::Pointer(pointer) => Ok(Argument::Pointer(pointer)),
                other => self.data(other, expr).map(Argument::Data),
            };
        };
        match self.base(&it.expr)? {
            // The name is a reference already.
            Place::Memory(pointer) if pointer.real && as_name(&it.expr).is_some() => {
                let data = Data::new(pointer.level(), pointer.code);
                Ok(Argument::Borrowed(data))
            }
            Place::Memory(pointer) => Ok(Argument::Pointer(pointer)),
            place if it.mutability.is_some() => Ok(Argument::Lent(place, Lending::Reference)),
            place => {
                let value = self.read_place(place, &it.expr)?;
                self.data(value, expr).map(Argument::Borrowed)
            }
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
        if may_stand_between && self.is_better_between_phases() {
            return Ok(self.between_phases_call(call, arguments, wanted, written));
        }
        self.hopes |= may_stand_between;
        self.in_phase_call(call, arguments, wanted, written)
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
        wanted: bool,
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
                uniform => invocation.pass(uniform_argument(uniform), None),
            }
        }
        let output = wanted.then(|| (self.slot("LANES"), self.new_store()));
        let results = output
            .as_ref()
            .map(|(slot, store)| (slot, code!(#store.all_mut())));
        let operands = self.call_operands(call, invocation, results, &code!(callee), written);
        let (rt, masks) = (self.rt, self.masks());
        let statement =
            code!({ let callee = #rt::CallSlot::OPEN; context.call(#masks, #operands); });
        self.between_phases(self.vectorized(statement));
        output.map_or(Value::Unit, |(_, store)| {
            Value::Data(self.temporary(Shape::Lanes, &code!(#store.get(gang))))
        })
    }

    fn in_phase_call(
        &mut self,
        call: &Expr,
        arguments: Vec<Argument>,
        wanted: bool,
        written: Written<'_>,
    ) -> Lowered {
        let method = if arguments.iter().any(Argument::is_each_threads_own) {
            code!(call_by_lane)
        } else {
            code!(call)
        };
        let (mut invocation, mut lent, lane) =
            (Invocation::default(), Vec::new(), code!(call.seat.lane));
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
                    invocation
                        .after
                        .extend(code!(#copies.set_lane(#lane, #own);));
                    match lending {
                        Lending::Reference => invocation.pass(code!(&mut #own), None),
                        Lending::Receiver => invocation.pass(code!(#own), all(&lanes)),
                    }
                    let primitive = old.primitive;
                    lent.push((place, Data { primitive, ..new }));
                }
                uniform => invocation.pass(uniform_argument(uniform), None),
            }
        }
        let output = wanted.then(|| {
            let slot = self.slot("LANES");
            let values = self.temporary(Shape::Lanes, &code!(#slot.lanes_later()));
            (slot, values)
        });
        let results = output
            .as_ref()
            .map(|(slot, Data { code, .. })| (slot, code!(::core::slice::from_mut(&mut #code))));
        let (gang, callee) = (self.gang(), self.callee_slot().into_token_stream());
        let operands = self.call_operands(call, invocation, results, &callee, written);
        self.emit(Shape::Gang, code!(#gang.#method(#operands);));
        for (place, new) in lent {
            if matches!(place, Place::Local(Root::Variable(_), _)) {
                self.write_place(place, self.in_scalar_loop(Value::Data(new)), call)?;
            }
        }
        Ok(output.map_or(Value::Unit, |(_, values)| {
            self.in_scalar_loop(Value::Data(values))
        }))
    }

    /// What each of the runtime's `call` functions takes.
    fn call_operands(
        &mut self,
        call: &Expr,
        invocation: Invocation,
        results: Option<(&syn::Ident, TokenStream)>,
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
        let (results, typing) = match results {
            Some((slot, room)) => (code!((#slot, #room)), code!(#slot.is(#kind.value(result));)),
            None => (code!(()), code!()),
        };
        code!((#callee, #spot), &[#(#varying),*], #results, #[inline(always)] |call| {
            #before
            match #written {
                result => {
                    if false { #rt::never(); #callee.is(#kind); #typing }
                    #kind.deliver(result, call, #site);
                }
            };
            #after
        })
    }
}

fn uniform_argument(argument: Argument) -> TokenStream {
    match argument {
        Argument::Data(Data { code, .. }) | Argument::Pointer(Pointer { code, .. }) => code,
        Argument::Borrowed(data) => {
            let place = data.place.unwrap_or(data.code);
            code!(&#place)
        }
        Argument::Lent(..) => unreachable!("what is lent differs between threads"),
    }
}
