//! `assert!`, `panic!` and their kin. Any other macro keeps a kernel on threads.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{BinOp, Expr, Ident, Macro, UnOp};

use super::facts::Key;
use super::value::{Data, Shape, Value};
use super::{Lowered, Lowering, refuse};
use crate::syntax::builtin::Position;

impl Lowering<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Lowered {
        let name = call
            .path
            .segments
            .last()
            .map(|segment| segment.ident.to_string())
            .unwrap_or_default();
        if name == "cfg" {
            return Ok(Value::Data(Data {
                primitive: true,
                ..Data::new(Shape::Block, code!((#call)))
            }));
        }
        let (key, kind) = (Key::of(call), name.trim_start_matches("debug_"));
        let tested = match kind {
            "panic" | "unreachable" | "todo" | "unimplemented" => 0,
            "assert" => 1,
            "assert_eq" | "assert_ne" => 2,
            _ => return refuse(call, format!("it uses `{name}!`")),
        };
        let parsed = self.facts.arguments_of(call);
        let Some(arguments) = parsed.filter(|arguments| arguments.len() >= tested) else {
            return refuse(
                call,
                format!("the arguments of `{name}!` are not expressions"),
            );
        };
        let (operands, message) = arguments.split_at(tested);
        if tested == 0 {
            return self.fail(call, &[], message).map(|()| Value::Never);
        }
        let mut check = |lowering: &mut Self| {
            let values: Vec<_> = lowering
                .operand_list(operands)?
                .into_iter()
                .map(|operand| lowering.frozen(operand))
                .collect();
            let fails = match &values[..] {
                [left, right] => lowering.binary(
                    if kind == "assert_eq" {
                        BinOp::Ne(Default::default())
                    } else {
                        BinOp::Eq(Default::default())
                    },
                    left.clone(),
                    right.clone(),
                ),
                _ => lowering.unary_on(UnOp::Not(Default::default()), &values[0]),
            };
            lowering.branch(
                key,
                &fails,
                false,
                call,
                &mut |lowering| {
                    if let ([condition], []) = (operands, message) {
                        let quoted = crate::syntax::quotation(call, condition);
                        let failure: Macro = syn::parse_quote!(::core::panic!());
                        return lowering
                            .fail(
                                &failure,
                                &[Data::new(
                                    Shape::Block,
                                    code!("assertion failed: {}", #quoted),
                                )],
                                &[],
                            )
                            .map(|()| Value::Unit);
                    }
                    lowering.fail(call, &values, message).map(|()| Value::Unit)
                },
                None,
            )
        };
        if kind == name {
            return check(self);
        }
        let in_debug = Data::new(
            Shape::Block,
            quote::quote_spanned!(call.bang_token.span=> ::core::cfg!(debug_assertions)),
        );
        self.branch(key.part(7), &in_debug, false, call, &mut check, None)
    }

    /// Runs the macro in the active lanes, the first of which panics.
    fn fail(&mut self, call: &Macro, tested: &[Data], message: &[Expr]) -> Lowered<()> {
        let (lane, mut captures) = (code!(lane), TokenStream::new());
        let mut arguments: Vec<_> = tested.iter().map(|data| data.in_lane(&lane)).collect();
        if let [format, rest @ ..] = message {
            let Expr::Lit(syn::ExprLit {
                lit: syn::Lit::Str(text),
                ..
            }) = format
            else {
                return refuse(format, "a message is not a string literal");
            };
            for name in
                named_in(&text.value()).filter_map(|name| syn::parse_str::<Ident>(name).ok())
            {
                let name = Ident::new(&name.to_string(), text.span());
                if self.scopes.get(&name).is_some() || Position::named(&name).is_some() {
                    let [value] = self.operands([&syn::parse_quote!(#name)])?;
                    let value = value.in_lane(&lane);
                    captures.extend(code!(let #name = #value;));
                }
            }
            if let Some(named) = rest
                .iter()
                .find(|argument| matches!(argument, Expr::Assign(_)))
            {
                return refuse(named, "a message has a named argument");
            }
            arguments.push(format.to_token_stream());
            arguments.extend(
                self.operand_list(rest)?
                    .iter()
                    .map(|data| data.in_lane(&lane)),
            );
        }
        let (gang, spot, path) = (self.gang(), self.here(), &call.path);
        self.emit(Shape::Gang, code!(for lane in #gang.lanes() { let guard = #gang.alone(lane).guard(#spot); #captures #path!(#(#arguments),*); guard.pass(()); }));
        self.note_assertion();
        Ok(())
    }
}

/// The words inside the braces of a format string.
fn named_in(format: &str) -> impl Iterator<Item = &str> {
    let insides = format
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split('}').next());
    insides
        .flat_map(|inside| inside.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}
