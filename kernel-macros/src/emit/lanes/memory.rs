//! Pointers into global and shared memory, and loads and stores through them.

use proc_macro2::TokenStream;
use syn::{Expr, ExprIndex, ExprRange, ExprReference, Member, RangeLimits, Type};

use super::facts::Finding;
use super::frames::Kind;
use super::local::{Borrow, Place};
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::{Lowered, Lowering, Strategy, refuse};
use crate::analysis::known;
use crate::syntax::{Extent, spelling, unwrapped};

fn spread_of(shape: Shape) -> Spread {
    if shape == Shape::Block {
        Spread::Block
    } else {
        Spread::Gang
    }
}

fn slice_of(pointer: &Pointer) -> Option<Type> {
    let element = pointer
        .element_type()
        .map_or_else(|| code!(_), quote::ToTokens::to_token_stream);
    Some(syn::parse_quote!([#element]))
}

impl Lowering<'_> {
    pub(super) fn reference(&mut self, it: &ExprReference) -> Lowered {
        match self.base(&it.expr, Borrow::of(it))? {
            Place::Memory(pointer)
                if crate::syntax::as_name(&it.expr).is_none() || !pointer.real =>
            {
                Ok(Value::Pointer(pointer))
            }
            _ => refuse(it, "it borrows a local variable"),
        }
    }

    /// The pointer as a view, or as one for each lane.
    pub(super) fn view(&self, pointer: &Pointer) -> TokenStream {
        let (rt, code) = (self.rt, &pointer.code);
        if pointer.real {
            code!(#rt::View::of(#code))
        } else {
            code.clone()
        }
    }

    fn scattered(&self, pointer: &Pointer) -> TokenStream {
        let (rt, view) = (self.rt, self.view(pointer));
        match pointer.spread {
            Spread::Block | Spread::Gang => code!(#rt::lanes::Scattered::everywhere(#view)),
            Spread::Strided => code!(#view.scattered()),
            Spread::Scattered => view,
        }
    }

    fn varying_pointer(
        &mut self,
        spread: Spread,
        code: &TokenStream,
        from: &Pointer,
        ty: Option<Type>,
    ) -> Pointer {
        let name = self.define_temporary(Shape::Gang, code);
        Pointer {
            spread,
            code: code!(#name),
            real: false,
            writable: from.writable,
            ty,
        }
    }

    pub(super) fn field(pointer: Pointer, member: &Member, borrow: Borrow) -> Pointer {
        let (base, writable) = (&pointer.code, pointer.writable && borrow == Borrow::Mutable);
        let code = if pointer.real {
            code!((&#base.#member))
        } else if writable {
            code!(#base.field(|whole| &mut whole.#member))
        } else {
            code!(#base.field_to_read(|whole| &whole.#member))
        };
        Pointer {
            code,
            writable,
            ty: None,
            ..pointer
        }
    }

    pub(super) fn index(&mut self, pointer: Pointer, it: &ExprIndex) -> Lowered<Pointer> {
        let spot = self.spots.at(Extent::of(it), &spelling(&it.expr));
        let pointer = if super::expression::has_effects(&it.index) {
            self.frozen_pointer(pointer)
        } else {
            pointer
        };
        let index = match unwrapped(&it.index) {
            Expr::Range(range) => return self.slice(pointer, range, &spot),
            // A narrow ramp is as good an index as a wide one, and stays a ramp.
            Expr::Cast(cast) if known::primitive(&cast.ty).is_some_and(|name| name == "usize") => {
                match self.operands([&*cast.expr])? {
                    [ramp] if matches!(ramp.shape, Shape::Ramp { .. }) => ramp,
                    [other] => self.cast(&other, &cast.ty),
                }
            }
            index => self.operands([index]).map(|[index]| index)?,
        };
        let element = self.element(&pointer, &index, &spot);
        if element.spread != Spread::Gang || !self.is_scalar_counter(&it.index) {
            return Ok(element);
        }
        let element = self.frozen_pointer(element);
        let (gang, view) = (self.gang(), self.view(&element));
        let reached = self.fresh("reached");
        self.out.setup.extend(code!(let mut #reached = 0;));
        self.emit(Shape::Gang, code!(#reached = #gang.reached(#view);));
        self.walks.push(reached);
        Ok(element)
    }

    pub(super) fn element(
        &mut self,
        pointer: &Pointer,
        index: &Data,
        spot: &TokenStream,
    ) -> Pointer {
        let (rt, gang, base, ty) = (
            self.rt,
            self.gang(),
            &pointer.code,
            pointer.element_type().cloned(),
        );
        let (position, view) = (self.guarded(index), self.view(pointer));
        let (spread, code) = match (pointer.spread, index.shape) {
            (Spread::Block | Spread::Gang, Shape::Block | Shape::Gang) => {
                let code = code!(#gang.index(#base, #rt::Untyped(#position).resolve(), #spot));
                return Pointer {
                    spread: pointer.spread.max(spread_of(index.shape)),
                    code,
                    ty,
                    ..pointer.clone()
                };
            }
            (Spread::Block | Spread::Gang, Shape::Ramp { .. }) => (
                Spread::Strided,
                code!(#gang.index_by_ramp(#view, #position, #spot)),
            ),
            (Spread::Strided, Shape::Block | Shape::Gang) => (
                Spread::Strided,
                code!(#gang.index_rows(#view, #rt::Untyped(#position).resolve(), #spot)),
            ),
            (spread, _) => {
                let (indices, slot) = (self.lanes(index), self.slot("INTEGER"));
                // An index of no type yet becomes `usize`, as it does on threads.
                self.emit(
                    Shape::Gang,
                    code!(if false { #rt::Untyped(#slot.is(#indices.lane(0))).resolve(); }),
                );
                let code = if spread <= Spread::Gang {
                    code!(#gang.index_by_lanes(#view, &#indices, #spot))
                } else {
                    let places = self.scattered(pointer);
                    code!(#gang.index_scattered(#places, &#indices, #spot))
                };
                (Spread::Scattered, code)
            }
        };
        let element = self.varying_pointer(spread, &code, pointer, ty);
        // A statement's other accesses to a buffer are mostly near its first.
        if pointer.spread <= Spread::Gang
            && self.may_jump()
            && element.element_type().is_none()
            && self.looked_ahead.insert(pointer.code.to_string())
        {
            let (history, places, read_only) = (self.fresh("history"), &element.code, pointer.real);
            self.out
                .setup
                .extend(code!(let mut #history = #rt::lanes::History::EMPTY;));
            let uses = self.count_of_runs();
            self.emit(
                Shape::Gang,
                code!(#gang.look_ahead(#places, #read_only, &mut #history, #uses);),
            );
        }
        element
    }

    /// Whether an access here may jump about. A run of neighbours the processor follows by itself.
    fn may_jump(&self) -> bool {
        let in_loop = self.frames.iter().any(|frame| frame.kind == Kind::Loop);
        self.strategy != Strategy::OneGang && (in_loop || self.facts.has(Finding::UsesRows))
    }

    fn slice(
        &mut self,
        pointer: Pointer,
        range: &ExprRange,
        spot: &TokenStream,
    ) -> Lowered<Pointer> {
        let mut bounds = self
            .operand_list(
                range
                    .start
                    .as_deref()
                    .into_iter()
                    .chain(range.end.as_deref()),
            )?
            .into_iter();
        let start = range.start.as_ref().and_then(|_| bounds.next());
        Ok(self.sub_slice(
            pointer,
            [start, bounds.next()],
            matches!(range.limits, RangeLimits::Closed(_)),
            spot,
        ))
    }

    pub(super) fn sub_slice(
        &mut self,
        pointer: Pointer,
        bounds: [Option<Data>; 2],
        inclusive: bool,
        spot: &TokenStream,
    ) -> Pointer {
        let (rt, gang, ty) = (self.rt, self.gang(), slice_of(&pointer));
        let shape = bounds
            .iter()
            .flatten()
            .fold(Shape::Block, |shape, bound| shape.join(bound.shape));
        let [start, end] = bounds.map(|bound| match bound {
            Some(bound) => {
                let position = Data {
                    code: self.guarded(&bound),
                    ..bound
                }
                .in_lane(&code!(lane));
                code!(::core::option::Option::Some(#rt::Untyped(#position).resolve()))
            }
            None => code!(::core::option::Option::None),
        });
        let bounds = code!(#rt::Bounds::new(#start, #end, #inclusive));
        if shape.is_uniform() && pointer.spread <= Spread::Gang {
            let base = &pointer.code;
            return Pointer {
                spread: pointer.spread.max(spread_of(shape)),
                code: code!(#gang.index(#base, #bounds, #spot)),
                ty,
                ..pointer
            };
        }
        let places = self.scattered(&pointer);
        self.varying_pointer(
            Spread::Scattered,
            &code!(#gang.slice_scattered(#places, |lane| #bounds, #spot)),
            &pointer,
            ty,
        )
    }

    /// `pointer.cast::<target>()`.
    pub(super) fn cast_memory(
        &mut self,
        pointer: Pointer,
        target: &Type,
        spot: &TokenStream,
    ) -> Pointer {
        let (gang, ty) = (self.gang(), Some(syn::parse_quote!([#target])));
        if pointer.spread <= Spread::Gang {
            let view = self.view(&pointer);
            let code = code!(#gang.cast_view::<#target, _, _>(#view, #spot));
            return Pointer {
                code,
                real: false,
                ty,
                ..pointer
            };
        }
        let places = self.scattered(&pointer);
        let code = code!(#gang.cast_scattered::<#target, _, _>(#places, #spot));
        self.varying_pointer(Spread::Scattered, &code, &pointer, ty)
    }

    /// An array as a slice, where Rust would coerce it.
    pub(super) fn as_slice(&mut self, pointer: Pointer) -> Pointer {
        if matches!(pointer.ty, Some(Type::Slice(_))) {
            return pointer;
        }
        let spot = self.here();
        self.sub_slice(pointer, [None, None], false, &spot)
    }

    pub(super) fn length(&mut self, pointer: &Pointer) -> Data {
        let (rt, gang, code) = (self.rt, self.gang(), &pointer.code);
        let length = if pointer.spread <= Spread::Gang {
            Data::new(pointer.level(), code!(#rt::Sequence::length(#code)))
        } else {
            let (slot, places) = (self.slot("INTEGER"), self.scattered(pointer));
            self.temporary(Shape::Lanes, &code!(#gang.lengths(#slot, #places)))
        };
        Data {
            primitive: true,
            ..length
        }
    }

    pub(super) fn load(&mut self, pointer: &Pointer) -> Data {
        let (gang, view) = (self.gang(), self.view(pointer));
        self.work.count(pointer.spread);
        let loaded = if pointer.spread <= Spread::Gang {
            // Only memory that nothing writes can be read ahead of the open phase.
            let (slot, shape) = (
                self.slot("COPY"),
                if pointer.real {
                    pointer.level()
                } else {
                    Shape::Gang
                },
            );
            self.temporary(shape, &code!(#gang.load_one(#slot, #view)))
        } else {
            let slot = self.slot("LANES");
            self.temporary(Shape::Lanes, &code!(#gang.load(#slot, #view)))
        };
        Data {
            primitive: pointer
                .ty
                .as_ref()
                .is_some_and(|ty| known::primitive(ty).is_some()),
            ..loaded
        }
    }

    pub(super) fn store(&mut self, pointer: &Pointer, data: &Data) {
        let (gang, view) = (self.gang(), &pointer.code);
        self.work.count(pointer.spread);
        let statement = if pointer.spread <= Spread::Gang && data.shape.is_uniform() {
            let value = self.guarded(data);
            code!({ let value = #value; #gang.store_one(#view, value); })
        } else {
            let lanes = self.lanes(data);
            code!(#gang.store(#view, &#lanes);)
        };
        self.emit(Shape::Gang, statement);
    }
}
