//! Operators, casts and the methods of numbers.

use proc_macro2::{Span, TokenStream};
use syn::{BinOp, ExprUnary, Ident, Type, UnOp};

use super::expression::Computed;
use super::flags::FLAGS;
use super::value::{Data, OfThreadX, Shape};
use super::{Lowered, Lowering};
use crate::analysis::known;

/// The runtime's name for a binary operator, or for the one inside a compound assignment.
fn name_of(op: BinOp) -> &'static str {
    match op {
        BinOp::Add(_) | BinOp::AddAssign(_) => "Add",
        BinOp::Sub(_) | BinOp::SubAssign(_) => "Sub",
        BinOp::Mul(_) | BinOp::MulAssign(_) => "Mul",
        BinOp::Div(_) | BinOp::DivAssign(_) => "Div",
        BinOp::Rem(_) | BinOp::RemAssign(_) => "Rem",
        BinOp::BitAnd(_) | BinOp::BitAndAssign(_) => "BitAnd",
        BinOp::BitOr(_) | BinOp::BitOrAssign(_) => "BitOr",
        BinOp::BitXor(_) | BinOp::BitXorAssign(_) => "BitXor",
        BinOp::Shl(_) | BinOp::ShlAssign(_) => "Shl",
        BinOp::Shr(_) | BinOp::ShrAssign(_) => "Shr",
        BinOp::Eq(_) => "Eq",
        BinOp::Ne(_) => "Ne",
        BinOp::Lt(_) => "Lt",
        BinOp::Le(_) => "Le",
        BinOp::Gt(_) => "Gt",
        _ => "Ge",
    }
}

/// The comparison that holds with its operands exchanged.
fn mirrored(comparison: &'static str) -> Option<&'static str> {
    [
        ("Eq", "Eq"),
        ("Ne", "Ne"),
        ("Lt", "Gt"),
        ("Le", "Ge"),
        ("Gt", "Lt"),
        ("Ge", "Le"),
    ]
    .into_iter()
    .find_map(|(one, other)| (one == comparison).then_some(other))
}

/// The runtime's vector form of a method or function with this many operands.
fn vector_form(function: &str, operands: usize) -> Option<&'static str> {
    Some(match (function, operands) {
        ("abs", 1) => "Abs",
        ("sqrt", 1) => "Sqrt",
        ("recip", 1) => "Recip",
        ("rsqrtf", 1) => "Rsqrt",
        ("floor", 1) => "Floor",
        ("ceil", 1) => "Ceil",
        ("trunc", 1) => "Trunc",
        ("exp", 1) => "Exp",
        ("ln", 1) => "Ln",
        ("sin", 1) => "Sin",
        ("cos", 1) => "Cos",
        ("tanh", 1) => "Tanh",
        ("to_bits" | "from_bits" | "cast_signed" | "cast_unsigned", 1) => "Bits",
        ("count_ones", 1) => "CountOnes",
        ("min", 2) => "Min",
        ("max", 2) => "Max",
        ("wrapping_add", 2) => "WrappingAdd",
        ("wrapping_sub", 2) => "WrappingSub",
        ("wrapping_mul", 2) => "WrappingMul",
        ("rotate_left", 2) => "RotateLeft",
        ("rotate_right", 2) => "RotateRight",
        _ => return None,
    })
}

impl Lowering<'_> {
    fn op(&self, name: &str) -> TokenStream {
        let (rt, op) = (self.rt, Ident::new(name, Span::mixed_site()));
        // Whether `abs` checks is up to the crate that instantiates it.
        if FLAGS.may_check_overflow
            || !matches!(name, "Add" | "Sub" | "Mul" | "Shl" | "Shr" | "Neg")
        {
            code!(#rt::lanes::op::#op)
        } else {
            code!(#rt::lanes::op::Unchecked(#rt::lanes::op::#op))
        }
    }

    /// A binary operator, or the new value of a compound assignment.
    pub(super) fn binary(&mut self, op: BinOp, left: Data, right: Data) -> Data {
        let (name, compound) = (name_of(op), crate::syntax::is_compound_assignment(op));
        let compares = mirrored(name).is_some();
        if left.shape.is_uniform() && right.shape.is_uniform() {
            let (a, b) = (&left.code, &right.code);
            let code = if compound {
                code!(({ let mut a = #a; a #op #b; a }))
            } else {
                code!((#a #op #b))
            };
            let computed = Data::computed(code, [&left, &right]);
            return Data {
                fallible: computed.fallible || !compares && !name.starts_with("Bit"),
                primitive: computed.primitive || compares,
                ..computed
            };
        }
        let written = if compound {
            code!({ let mut a = a; a #op b; a })
        } else {
            code!(a #op b)
        };
        if left.shape == Shape::Mask || right.shape == Shape::Mask {
            let combine = match name {
                "BitAnd" => Some(code!(and(b))),
                "BitOr" => Some(code!(or(b))),
                "BitXor" | "Ne" => Some(code!(xor(b))),
                "Eq" => Some(code!(xor(b).invert())),
                _ => None,
            };
            if let Some(combine) = combine {
                let (a, b) = (self.mask(&left), self.mask(&right));
                return Data {
                    primitive: true,
                    ..self.temporary(Shape::Mask, &code!({ let (a, b) = (#a, #b); a.#combine }))
                };
            }
        }
        if compares {
            self.comparison(name, &left, &right, &written)
        } else {
            self.arithmetic(name, &left, &right, &written)
        }
    }

    /// A uniform integer beside a ramp.
    fn offset(&mut self, uniform: &Data) -> TokenStream {
        let (slot, code) = (self.slot("INTEGER"), self.guarded(uniform));
        let value = uniform.unmoved(&slot, code);
        code!(&#slot.uniform(#value))
    }

    /// `written` is the operation on `a` and `b`.
    fn comparison(
        &mut self,
        name: &'static str,
        left: &Data,
        right: &Data,
        written: &TokenStream,
    ) -> Data {
        let gang = self.gang();
        let on_ramp = match (left.shape, right.shape) {
            (Shape::Ramp { .. }, other) if other.is_uniform() => {
                Some((left, right, name, code!(a, b)))
            }
            (other, Shape::Ramp { .. }) if other.is_uniform() => {
                mirrored(name).map(|name| (right, left, name, code!(b, a)))
            }
            _ => None,
        };
        let mut of_thread_x = None;
        let mask = if let Some((ramp, uniform, name, parameters)) = on_ramp {
            let limits = matches!(ramp.of_thread_x, Some(OfThreadX::Itself))
                && matches!(name, "Lt" | "Le" | "Eq")
                && uniform.shape == Shape::Block
                && self.is_before_a_phase();
            let uniform = if limits {
                &self.frozen(uniform.clone())
            } else {
                uniform
            };
            let (op, ramp, other) = (self.op(name), &ramp.code, self.offset(uniform));
            of_thread_x = limits.then(|| OfThreadX::Within(code!(#op, #other)));
            code!(#gang.compare_ramp(#op, #ramp, #other, |#parameters| #written))
        } else {
            self.work.operations += 1;
            let (op, spot, left, right) = (
                self.op(name),
                self.here(),
                self.lanes(left),
                self.lanes(right),
            );
            code!(#gang.compare((#op, #spot), &#left, &#right, |a, b| #written))
        };
        Data {
            primitive: true,
            of_thread_x,
            ..self.temporary(Shape::Mask, &mask)
        }
    }

    pub(super) fn arithmetic(
        &mut self,
        name: &str,
        left: &Data,
        right: &Data,
        written: &TokenStream,
    ) -> Data {
        let (gang, op, spot) = (self.gang(), self.op(name), self.here());
        let on_ramp = match (left.shape, right.shape) {
            (Shape::Ramp { .. }, other)
                if other.is_uniform() && (name.ends_with("Add") || name.ends_with("Sub")) =>
            {
                Some((left, right, code!(a, b)))
            }
            (other, Shape::Ramp { .. }) if other.is_uniform() && name.ends_with("Add") => {
                Some((right, left, code!(b, a)))
            }
            _ => None,
        };
        let result = if let Some((ramp, uniform, parameters)) = on_ramp {
            let (slot, offset, code) = (self.slot("INTEGER"), self.offset(uniform), &ramp.code);
            self.temporary(
                ramp.shape,
                &code!(#gang.shift((#op, #spot), #slot, #code, #offset, |#parameters| #written)),
            )
        } else {
            self.work.operations += 1;
            let (left, right, slot) = (self.lanes(left), self.lanes(right), self.slot("LANES"));
            self.temporary(
                Shape::Lanes,
                &code!(#gang.binary((#op, #spot), #slot, &#left, &#right, |a, b| #written)),
            )
        };
        Data {
            primitive: left.primitive && right.primitive,
            ..result
        }
    }

    pub(super) fn unary(&mut self, it: &ExprUnary) -> Lowered<Data> {
        let [operand] = self.operands([&*it.expr])?;
        Ok(self.unary_on(it.op, &operand))
    }

    pub(super) fn unary_on(&mut self, op: UnOp, operand: &Data) -> Data {
        let (code, negates) = (&operand.code, matches!(op, UnOp::Neg(_)));
        let result = match operand.shape {
            Shape::Block | Shape::Gang => Data {
                fallible: operand.fallible || negates,
                ..Data::computed(code!((#op #code)), [operand])
            },
            Shape::Mask => self.temporary(Shape::Mask, &code!(#code.invert())),
            _ => self.vector_unary(if negates { "Neg" } else { "Not" }, operand, &code!(#op a)),
        };
        Data {
            primitive: operand.primitive,
            ..result
        }
    }

    fn vector_unary(&mut self, name: &str, operand: &Data, written: &TokenStream) -> Data {
        self.work.operations += 1;
        let (gang, op, spot, lanes, slot) = (
            self.gang(),
            self.op(name),
            self.here(),
            self.lanes(operand),
            self.slot("LANES"),
        );
        self.temporary(
            Shape::Lanes,
            &code!(#gang.unary((#op, #spot), #slot, &#lanes, |a| #written)),
        )
    }

    pub(super) fn cast(&mut self, operand: &Data, ty: &Type) -> Data {
        let (gang, code, target) = (
            self.gang(),
            &operand.code,
            known::primitive(ty).map(ToString::to_string),
        );
        let narrow = match (operand.shape, target.as_deref()) {
            (Shape::Ramp { .. }, Some("u32" | "i32")) => Some(true),
            (Shape::Ramp { narrow: false }, Some("usize" | "isize")) => Some(false),
            _ => None,
        };
        let result = if operand.shape.is_uniform() {
            Data::computed(code!((#code as #ty)), [operand])
        } else if let Some(narrow) = narrow {
            let slot = self.slot("INTEGER");
            let (shape, code) = (
                Shape::Ramp { narrow },
                code!(#code.narrow::<#ty, _, _>(#slot)),
            );
            match operand.of_thread_x {
                // It is cheaper to find again than to keep.
                Some(OfThreadX::Itself) => Data {
                    shape,
                    code,
                    ..operand.clone()
                },
                _ => self.temporary(shape, &code),
            }
        } else {
            let lanes = if operand.shape == Shape::Mask && target.as_deref() != Some("bool") {
                code!(#gang.ones(#code))
            } else {
                self.lanes(operand)
            };
            let slot = self.slot("PRIMITIVE");
            self.temporary(
                Shape::Lanes,
                &code!(#gang.cast(#slot, &#lanes, |a| a as #ty)),
            )
        };
        Data {
            primitive: target.is_some(),
            ..result
        }
    }

    /// A function or method of numbers that has no effect; `build` writes it on its operands.
    pub(super) fn numeric(
        &mut self,
        function: &Ident,
        operands: &[Data],
        build: impl FnOnce(&[TokenStream]) -> TokenStream,
    ) -> Data {
        let (function, uniform) = (
            function.to_string(),
            operands.iter().all(|operand| operand.shape.is_uniform()),
        );
        let names = [code!(a), code!(b), code!(c)];
        let result = match (
            vector_form(&function, operands.len()).filter(|_| !uniform),
            operands,
        ) {
            (Some(name), [only]) => self.vector_unary(name, only, &build(&names[..1])),
            (Some(name), [left, right]) => self.arithmetic(name, left, right, &build(&names[..2])),
            (None, [a, b, c]) if function == "mul_add" && !uniform => {
                let (gang, spot, slot, written) =
                    (self.gang(), self.here(), self.slot("LANES"), build(&names));
                let [a, b, c] = [a, b, c].map(|operand| self.lanes(operand));
                self.temporary(
                    Shape::Lanes,
                    &code!(#gang.mul_add(#spot, #slot, &#a, &#b, &#c, |a, b, c| #written)),
                )
            }
            _ => Data {
                fallible: uniform,
                ..self.lane_by_lane(operands, Computed::InActiveLanes, build)
            },
        };
        Data {
            primitive: operands.first().is_none_or(|receiver| receiver.primitive),
            ..result
        }
    }
}
