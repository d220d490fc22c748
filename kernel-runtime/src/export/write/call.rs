//! Calls and closures.

use super::arithmetic::convert;
use super::value::{Value, exact};
use super::{Writer, braced};
use crate::description::tree::{Call, Closure, Expr, Kind};
use crate::export::code::{Code, Level, list};
use crate::export::constants;
use crate::export::infer::Meaning;
use crate::export::methods::{Method, Slot, Spelling};
use crate::export::module::Signature;
use crate::export::ty::{Float, Int, Ty};

pub(super) fn zero(ty: &Ty) -> Value {
    match ty {
        Ty::Int(int) => Value::One(constants::integer(*int, 0)),
        Ty::Float(float) => Value::One(constants::float(*float, 0)),
        Ty::Array(element, _) => Value::Repeat(Box::new(zero(element))),
        Ty::Struct(record) => Value::Parts(
            (0..record.fields.len())
                .map(|at| zero(&super::value::part_type(ty, at)))
                .collect(),
        ),
        _ => Value::One(Code::atom("false")),
    }
}

impl Writer<'_> {
    pub(super) fn call(&mut self, expr: &'static Expr, call: &'static Call) -> Value {
        let (output, args) = (self.ty(expr), call.args);
        let Some(meaning) = self.typed.meaning(expr) else {
            return Value::Nothing;
        };
        Value::One(match meaning {
            Meaning::Constant(code) => code.clone(),
            Meaning::Numeric(method) => self.numeric(call, method, output),
            Meaning::Math => Code::call(call.name, self.codes(args)),
            Meaning::Convert if output.is_scalar() && self.ty(&args[0]).target().is_scalar() => {
                convert(self.code(&args[0]), self.ty(&args[0]).target(), output)
            }
            Meaning::Convert if output == self.ty(&args[0]).target() => return self.read(&args[0]),
            Meaning::Convert => {
                return self.refuse("this conversion", "build the value from its parts");
            }
            Meaning::FromBits => {
                let bits = exact(self.code(&args[0]), &Slot::Unsigned.of(output));
                match output {
                    Ty::Float(Float::F32) => Code::call("__uint_as_float", [bits]),
                    Ty::Float(Float::F64) => Code::call("__longlong_as_double", [bits]),
                    _ => Code::atom(format!("{}{{{bits}}}", self.module.type_name(output))),
                }
            }
            Meaning::Device(callee) => return self.device_call(callee, expr, args),
            Meaning::Construct => return self.parts(args, output),
            Meaning::Zero => return zero(output),
            Meaning::Swap => return self.swap(args),
            Meaning::Replace => return self.replace(args, output),
            Meaning::OfSlice => return self.slice_method(call, output),
            Meaning::Present => return self.present(&args[0], output),
            Meaning::OfOption => return self.option_method(call, output),
            Meaning::Consumer => return self.consume(call, output),
            Meaning::Adapter => {
                return self.refuse(
                    "an iterator as a value",
                    "write it in the `for` that uses it",
                );
            }
        })
    }

    fn device_call(&mut self, callee: &Signature, call: &Expr, args: &'static [Expr]) -> Value {
        let borrows_receiver = matches!(
            (&call.2, callee.params.first()),
            (Kind::Method(_), Some(Ty::Pointer { .. }))
        );
        let (receiver, args) = args.split_at(borrows_receiver.into());
        let mut values = Vec::new();
        for receiver in receiver {
            let outer = self.freezes_indices;
            self.freezes_indices |= args
                .iter()
                .any(|argument| !self.typed.effects(argument).is_pure());
            values.push(self.borrow(receiver));
            self.freezes_indices = outer;
        }
        let operands: Vec<_> = args
            .iter()
            .zip(callee.params[values.len()..].iter().cloned())
            .collect();
        values.extend(self.operands(&operands));
        let mut codes = self.arguments(values, &callee.params, |at| callee.takes_length[at]);
        codes.extend(self.hidden_arguments());
        self.unpacked(Code::call(&callee.name, codes), &callee.output)
    }

    fn arguments(
        &mut self,
        values: Vec<Value>,
        params: &[Ty],
        takes_length: impl Fn(usize) -> bool,
    ) -> Vec<Code> {
        let mut codes = Vec::new();
        for (at, (value, ty)) in values.into_iter().zip(params).enumerate() {
            match value {
                Value::Slice { start, len } => {
                    codes.extend([start].into_iter().chain(takes_length(at).then_some(len)))
                }
                value => codes.push(self.packed(value, ty)),
            }
        }
        codes
    }

    fn numeric(&mut self, call: &'static Call, method: &Method, output: &Ty) -> Code {
        let ty = self.ty(&call.args[0]).target();
        let mut codes = self.codes(call.args);
        match method.spelling {
            Spelling::Operator(operator) => {
                return self.operate(operator, &codes[0], &codes[1], ty);
            }
            Spelling::Conversion => return convert(codes.remove(0), ty, output),
            _ => {}
        }
        let codes = self.checked_operands(call.name, codes, ty);
        let types = [Slot::Same]
            .iter()
            .chain(method.params)
            .map(|slot| slot.of(ty));
        let codes: Vec<_> = codes
            .into_iter()
            .zip(types)
            .map(|(code, ty)| exact(code, &ty))
            .collect();
        let function = match method.spelling {
            Spelling::Math(name) if *ty == Ty::F32 => format!("{name}f"),
            Spelling::Math(name) | Spelling::Function(name) => name.to_owned(),
            _ => call.name.to_owned(),
        };
        match (method.output, Code::call(&function, codes)) {
            (Slot::Flagged, call) => {
                let result = Code::atom(self.fresh_name("result", true));
                self.emit(format!("const auto {result} = {call};"));
                Code::atom(format!(
                    "{}{{{result}.value, {result}.overflowed}}",
                    self.module.type_name(output)
                ))
            }
            // The helpers return their receiver's type, and CUDA's `min` and `max` at least an `int`.
            (Slot::Unsigned, call) if matches!(ty, Ty::Int(_)) => convert(call, ty, output),
            (_, call) => call.loosely(matches!(output, Ty::Int(Int { bits: ..32, .. }))),
        }
    }

    pub(super) fn closure(&mut self, closure: &'static Closure, ty: &Ty) -> Value {
        let Ty::Closure(types, output) = ty else {
            return Value::Nothing;
        };
        let outer = (
            std::mem::replace(&mut self.output, (**output).clone()),
            std::mem::take(&mut self.targets),
            self.turns.take(),
        );
        let (lines, declarations) = self.nested(|writer| {
            let params: Vec<_> = closure
                .params
                .iter()
                .zip(types)
                .map(|(pattern, ty)| writer.param(pattern, ty).with_length())
                .collect();
            let declarations = list(params.iter().flat_map(|param| &param.declarations));
            writer.body(closure.params.iter().zip(params).zip(types), &closure.body);
            declarations
        });
        (self.output, self.targets, self.turns) = outer;
        let assigns = self.typed.effects(&closure.body).assigns;
        // Rust lets a closure be returned if it captures only what its variables point to.
        let may_be_returned = !assigns && self.output.contains(&|ty| matches!(ty, Ty::Closure(..)));
        let (capture, mutable) = (
            if closure.moves || may_be_returned {
                "="
            } else {
                "&"
            },
            if closure.moves && assigns {
                " mutable"
            } else {
                ""
            },
        );
        let head = format!(
            "[{capture}]({declarations}){mutable} -> {}",
            self.module.passed_as(output)
        );
        let text = match &lines[..] {
            [only] if !only.contains('\n') => format!("{head} {{ {only} }}"),
            _ => braced(&head, &lines),
        };
        Value::One(Code::new(text, Level::Prefix))
    }

    pub(super) fn invoke(&mut self, closure: &'static Expr, args: &'static [Expr]) -> Value {
        let (function, ty) = (self.code(closure), self.ty(closure).target());
        let Ty::Closure(params, _) = ty else {
            return Value::Nothing;
        };
        let values = self.operands(&args.iter().zip(params.iter().cloned()).collect::<Vec<_>>());
        self.apply(&function, ty, values)
    }

    /// Calls a closure with values of its parameters' types.
    pub(super) fn apply(&mut self, function: &Code, ty: &Ty, values: Vec<Value>) -> Value {
        let Ty::Closure(params, output) = ty else {
            return Value::Nothing;
        };
        let codes = self.arguments(values, params, |_| true);
        self.unpacked(Code::call(&function.at(Level::Postfix), codes), output)
    }
}
