//! What an expression is lowered to, and converting between shapes.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::Type;

use super::{Lowered, Lowering, refuse};
use crate::syntax::builtin::Position;
use crate::syntax::unwrapped_type;

/// How a value differs between threads.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// One scalar for the block.
    Block,
    /// One scalar for each gang.
    Gang,
    /// An integer that counts up with the lane; `narrow` if it has 32 bits and not a pointer's.
    Ramp {
        narrow: bool,
    },
    /// A `bool` for each lane.
    Mask,
    Lanes,
}

impl Shape {
    pub(super) fn is_uniform(self) -> bool {
        matches!(self, Self::Block | Self::Gang)
    }

    /// The least shape that can hold either.
    pub(super) fn join(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            _ if self.is_uniform() && other.is_uniform() => Self::Gang,
            (Self::Mask, uniform) | (uniform, Self::Mask) if uniform.is_uniform() => Self::Mask,
            _ => Self::Lanes,
        }
    }
}

#[derive(Clone)]
pub(super) struct Data {
    pub(super) shape: Shape,
    /// If uniform, an expression of the value's own type that has no effect. Otherwise a variable.
    pub(super) code: TokenStream,
    /// The same as a place, if it is a uniform variable.
    pub(super) place: Option<TokenStream>,
    /// It is surely a number or a `bool`.
    pub(super) primitive: bool,
    /// The code means the same wherever it is put.
    pub(super) stable: bool,
    /// The code is uniform and may panic.
    pub(super) fallible: bool,
    pub(super) of_thread_x: Option<OfThreadX>,
}

/// How a value depends on `threadIdx.x` alone.
#[derive(Clone)]
pub(super) enum OfThreadX {
    Itself,
    /// A condition that opens a phase, and fails from some `threadIdx.x` on. It holds the comparison
    /// and the limit.
    Within(TokenStream),
}

impl Data {
    pub(super) fn new(shape: Shape, code: TokenStream) -> Self {
        Self {
            shape,
            code,
            place: None,
            primitive: false,
            stable: false,
            fallible: false,
            of_thread_x: None,
        }
    }

    /// A uniform expression over uniform operands.
    pub(super) fn computed<'a>(
        code: TokenStream,
        operands: impl IntoIterator<Item = &'a Self>,
    ) -> Self {
        operands.into_iter().fold(
            Self {
                primitive: true,
                ..Self::new(Shape::Block, code)
            },
            |all, operand| Self {
                shape: all.shape.join(operand.shape),
                primitive: all.primitive && operand.primitive,
                fallible: all.fallible || operand.fallible,
                ..all
            },
        )
    }

    /// A uniform value's `code`, for a slot. It may be a `static` that a comparison only borrows.
    pub(super) fn unmoved(&self, slot: &syn::Ident, code: TokenStream) -> TokenStream {
        if self.primitive || self.place.is_some() {
            code
        } else {
            code!(#slot.copied(&#code))
        }
    }

    /// The value of the thread in the lane that `lane` holds.
    pub(super) fn in_lane(&self, lane: &TokenStream) -> TokenStream {
        let code = &self.code;
        if self.shape.is_uniform() {
            code.clone()
        } else {
            code!(#code.lane(#lane))
        }
    }
}

/// How a pointer differs between threads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Spread {
    Block,
    Gang,
    Strided,
    Scattered,
}

#[derive(Clone)]
pub(super) struct Pointer {
    pub(super) spread: Spread,
    pub(super) code: TokenStream,
    /// It is a `&T` into a kernel's read-only parameter, not a view.
    pub(super) real: bool,
    pub(super) writable: bool,
    /// What it points to, as far as the source says.
    pub(super) ty: Option<Type>,
}

impl Pointer {
    pub(super) fn element_type(&self) -> Option<&Type> {
        match unwrapped_type(self.ty.as_ref()?) {
            Type::Slice(slice) => Some(&slice.elem),
            Type::Array(array) => Some(&array.elem),
            _ => None,
        }
    }

    /// Whether both surely have one Rust type, given that they point to one kind of element.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        let text = |pointer: &Self| {
            pointer
                .ty
                .as_ref()
                .map(|ty| ty.to_token_stream().to_string())
        };
        let is_slice = |pointer: &Self| {
            matches!(
                pointer.ty.as_ref().map(unwrapped_type),
                Some(Type::Slice(_))
            )
        };
        let same_target =
            is_slice(self) && is_slice(other) || self.ty.is_some() && text(self) == text(other);
        same_target
            && (self.real, self.writable) == (other.real, other.writable)
            && self.spread.max(other.spread) <= Spread::Gang
    }

    /// The level at which its code can run.
    pub(super) fn level(&self) -> Shape {
        if self.spread == Spread::Block {
            Shape::Block
        } else {
            Shape::Gang
        }
    }
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "a handful live at a time")]
pub(super) enum Value {
    Unit,
    /// Control doesn't get here.
    Never,
    Data(Data),
    Pointer(Pointer),
    Position(Position),
    Tuple(Vec<Value>),
}

impl Lowering<'_> {
    /// The value as a number, a struct or an array. A pointer is read, as an operator would.
    pub(super) fn data(&mut self, value: Value, source: &impl ToTokens) -> Lowered<Data> {
        match value {
            Value::Data(data) => Ok(data),
            Value::Position(position) if position != Position::ThreadIdx => Ok(Data::new(
                Shape::Block,
                super::expression::whole_position(position),
            )),
            Value::Tuple(_) => refuse(
                source,
                "a tuple is used whole, and not taken apart by `let`",
            ),
            _ => refuse(
                source,
                "a reference, `threadIdx` or a unit value is used as data",
            ),
        }
    }

    /// A uniform value's code, which says where it panicked if it does.
    pub(super) fn guarded(&mut self, data: &Data) -> TokenStream {
        let code = &data.code;
        if !data.fallible {
            return code.clone();
        }
        let (gang, spot) = (self.gang(), self.here());
        code!(#gang.guard(#spot).pass(#code))
    }

    /// A variable of the runtime's `Lanes`.
    pub(super) fn lanes(&mut self, data: &Data) -> TokenStream {
        let (gang, code) = (self.gang(), self.guarded(data));
        let lanes = match data.shape {
            Shape::Lanes => return code,
            Shape::Ramp { .. } => code!(#gang.spread(#code)),
            Shape::Mask => code!(#code.spread()),
            Shape::Block | Shape::Gang => {
                let slot = self.slot("LANES");
                let value = data.unmoved(&slot, code);
                code!(#slot.splat(#value))
            }
        };
        self.temporary(Shape::Lanes, &lanes).code
    }

    /// An expression of the runtime's `Mask`.
    pub(super) fn mask(&mut self, data: &Data) -> TokenStream {
        let gang = self.gang();
        match data.shape {
            Shape::Mask => data.code.clone(),
            Shape::Block | Shape::Gang => {
                let code = self.guarded(data);
                code!(#gang.all(#code))
            }
            _ => {
                let lanes = self.lanes(data);
                code!(#gang.condition(&#lanes))
            }
        }
    }

    /// The value as it is now, whatever is assigned later. A uniform one is computed here, once.
    pub(super) fn frozen(&mut self, data: Data) -> Data {
        let code = self.guarded(&data);
        let copy = match data.shape {
            _ if data.stable => return data,
            Shape::Block | Shape::Gang => {
                let slot = self.slot("COPY");
                let value = data.unmoved(&slot, code);
                code!(#slot.uniform(#value))
            }
            Shape::Lanes => code!(#code.copy()),
            Shape::Ramp { .. } | Shape::Mask => code,
        };
        Data {
            primitive: data.primitive,
            ..self.temporary(data.shape, &copy)
        }
    }

    pub(super) fn frozen_pointer(&mut self, pointer: Pointer) -> Pointer {
        let name = self.define_temporary(pointer.level(), &pointer.code);
        Pointer {
            code: code!(#name),
            ..pointer
        }
    }

    pub(super) fn frozen_value(&mut self, value: Value) -> Value {
        match value {
            Value::Data(data) => Value::Data(self.frozen(data)),
            Value::Pointer(pointer) => Value::Pointer(self.frozen_pointer(pointer)),
            Value::Tuple(parts) => Value::Tuple(
                parts
                    .into_iter()
                    .map(|part| self.frozen_value(part))
                    .collect(),
            ),
            other => other,
        }
    }

    /// Evaluates what nothing uses, for its panics and its types.
    pub(super) fn discard(&mut self, value: Value) {
        match value {
            Value::Data(data) if data.shape.is_uniform() && !data.stable => {
                let code = self.guarded(&data);
                self.emit(data.shape, code!(let _ = #code;));
            }
            Value::Pointer(pointer) => drop(self.frozen_pointer(pointer)),
            Value::Tuple(parts) => parts.into_iter().for_each(|part| self.discard(part)),
            _ => {}
        }
    }

    /// Holds `code`, which is a `Uniform`, a `Ramp`, a `Mask` or `Lanes` as `shape` says.
    pub(super) fn temporary(&mut self, shape: Shape, code: &TokenStream) -> Data {
        let name = self.define_temporary(shape, code);
        Data {
            stable: true,
            ..held(shape, &name)
        }
    }
}

/// The value of a generated variable.
pub(super) fn held(shape: Shape, name: &syn::Ident) -> Data {
    if shape.is_uniform() {
        Data {
            place: Some(code!((*#name.place()))),
            ..Data::new(shape, code!(#name.get()))
        }
    } else {
        Data::new(shape, code!(#name))
    }
}
