//! The built-ins, for the types that CUDA's own don't take too.

use super::arithmetic::convert;
use super::value::{Value, exact};
use super::{STATUS, Writer};
use crate::description::tree::Expr;
use crate::export::code::Code;
use crate::export::ty::{Float, Int, Ty};

impl Writer<'_> {
    pub(super) fn builtin(&mut self, name: &str, args: &'static [Expr], output: &Ty) -> Value {
        if name.starts_with("atomic") {
            let call = self.atomic(name, args);
            return self.unpacked(call, output);
        }
        if name.starts_with("__shfl") {
            return self.shuffle(name, args, output);
        }
        if name == "grid_sync" && !self.module.settings.cooperative {
            return self.refuse(
                "`grid_sync` in a kernel that isn't cooperative",
                "write `#[kernel(cooperative)]`",
            );
        }
        let mut codes = self.codes(args);
        if let [_, value] = args {
            codes[1] = exact(codes[1].clone(), self.ty(value).target());
        }
        let call = match name {
            "grid_sync" if self.module.settings.launch.is_some() => {
                Code::call("launched_grid_sync", [STATUS])
            }
            "__match_any_sync" | "__match_all_sync" => {
                codes[1] = match self.ty(&args[1]).target() {
                    Ty::Float(half) if half.is_half() => codes[1].member("bits").cast("unsigned"),
                    Ty::Bool | Ty::Int(Int { bits: ..32, .. }) => codes[1].cast("int"),
                    _ => codes[1].clone(),
                };
                Code::call(
                    if name == "__match_all_sync" {
                        "match_all_sync"
                    } else {
                        name
                    },
                    codes,
                )
            }
            // These return an `int`.
            "__syncthreads_count" => Code::call(name, codes).loosely(true),
            _ if *output == Ty::Bool => Code::call(name, codes).cast("bool"),
            _ => Code::call(name, codes),
        };
        self.unpacked(call, output)
    }

    fn shuffle(&mut self, name: &str, args: &'static [Expr], ty: &Ty) -> Value {
        let operands: Vec<_> = args.iter().map(|argument| self.reading(argument)).collect();
        let mut values = self.operands(&operands);
        let value = self.packed(values.remove(1), ty);
        let mut codes: Vec<_> = values.into_iter().map(Value::code).collect();
        codes.insert(1, exact(value, ty));
        let is_native = matches!(
            ty,
            Ty::Int(Int { bits: 32 | 64, .. }) | Ty::Float(Float::F32 | Float::F64)
        );
        let function = if is_native {
            name.to_owned()
        } else {
            name.replace("__", "any_")
        };
        self.unpacked(Code::call(&function, codes), ty)
    }

    fn atomic(&mut self, name: &str, args: &'static [Expr]) -> Code {
        let (pointer_type, ty) = (self.ty(&args[0]), self.ty(&args[0]).target());
        let mut operands = vec![(&args[0], pointer_type.clone())];
        operands.extend(args[1..].iter().map(|operand| (operand, ty.clone())));
        let mut codes: Vec<_> = self
            .operands(&operands)
            .into_iter()
            .map(Value::code)
            .collect();
        codes[1..]
            .iter_mut()
            .for_each(|code| *code = exact(code.clone(), ty));
        match name {
            "atomicLoad" => return Code::call("load_volatile", codes),
            "atomicStore" => return Code::call("store_volatile", codes),
            _ => codes[0] = self.checked_atomic(codes[0].clone()),
        }
        let name = match (name, ty) {
            ("atomicSub", Ty::Int(Int { bits: 64, .. })) => {
                codes[1] = Code::call("wrapping_neg", [&codes[1]]);
                "atomicAdd"
            }
            ("atomicSub", Ty::Float(_)) => {
                codes[1] = codes[1].prefixed("-");
                "atomicAdd"
            }
            ("atomicExch", &Ty::F64) => "atomic_exchange_double",
            (_, Ty::Float(Float::F16)) => "atomic_add_f16",
            (_, Ty::Float(Float::BF16)) => "atomic_add_bf16",
            _ => name,
        };
        // CUDA has the others for `unsigned long long` alone, whose bits come out the same.
        let native = match ty {
            Ty::Int(Int {
                bits: 64,
                signed: true,
                ..
            }) if matches!(name, "atomicMin" | "atomicMax") => Ty::I64,
            Ty::Int(Int { bits: 64, .. }) => Ty::U64,
            _ => ty.clone(),
        };
        if native != *ty {
            codes[0] = codes[0].cast(&format!("{}*", self.module.type_name(&native)));
            codes[1..]
                .iter_mut()
                .for_each(|code| *code = convert(code.clone(), ty, &native));
        }
        convert(Code::call(name, codes), &native, ty)
    }
}
