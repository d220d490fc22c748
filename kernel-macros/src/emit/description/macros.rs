//! The standard library's macros.

use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, Lit, LitStr, Macro, Pat, Token, parse_quote};

use super::configuration::{USE_CFG_MACRO, has_condition};
use super::{Describer, Node, Refusal, number, refuse};
use crate::syntax::{as_name, unwrapped};

const SIMPLIFY: &str = "write the format as one literal, with fixed widths and precisions";

fn users_macro(call: &Macro, name: &str) -> Node {
    refuse(
        call,
        &format!("the macro `{name}!`"),
        "make it a `#[device]` function, or write out what it expands to",
    )
}

impl Describer<'_> {
    pub(super) fn macro_call(&mut self, call: &Macro) -> Node {
        let name = call
            .path
            .segments
            .last()
            .map(|last| last.ident.to_string())
            .unwrap_or_default();
        let arguments =
            || match call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated) {
                Ok(arguments) => Ok(arguments.into_iter().collect::<Vec<_>>()),
                Err(_) => refuse(call, "this macro call", SIMPLIFY),
            };
        if has_condition(call.tokens.clone()) {
            return refuse(call, "`#[cfg]` in a macro's arguments", USE_CFG_MACRO);
        }
        match name.as_str() {
            _ if self.may_be_users(&call.path, 1) => users_macro(call, &name),
            "print" | "eprint" | "println" | "eprintln" => {
                let end = if name.ends_with("ln") { "\n" } else { "" };
                let format = self.format("", &arguments()?, end)?;
                Ok(quote!(K::Print(#format)))
            }
            "panic" => self.panic("explicit panic", "", &arguments()?),
            "unreachable" => {
                self.panic_with("internal error: entered unreachable code", &arguments()?)
            }
            "todo" => self.panic_with("not yet implemented", &arguments()?),
            "unimplemented" => self.panic_with("not implemented", &arguments()?),
            "assert" | "assert_eq" | "assert_ne" => self.assertion(&name, &arguments()?, call),
            "debug_assert" | "debug_assert_eq" | "debug_assert_ne" => {
                let assertion = self.assertion(&name["debug_".len()..], &arguments()?, call)?;
                let enabled = self.node(None, &quote!(K::Bool(::core::cfg!(debug_assertions))));
                let assertion = self.node(None, &assertion);
                Ok(quote!(K::If(&#enabled, &#assertion, None)))
            }
            "cfg" => Ok(quote!(K::Bool(#call))),
            "matches" => match call.parse_body_with(as_match) {
                Ok(test) => self.matching(&test),
                Err(_) => refuse(call, "this macro call", "use `match`"),
            },
            "vec" | "format" => refuse(
                call,
                &format!("`{name}!`, which allocates,"),
                "use an array of a fixed length",
            ),
            _ => users_macro(call, &name),
        }
    }

    fn assertion(&mut self, name: &str, arguments: &[Expr], call: &Macro) -> Node {
        let mut compare = |left, failing: &str, right| -> Result<_, Refusal> {
            let (left, right) = (self.expr(left)?, self.expr(right)?);
            Ok(quote!(K::Binary(#failing, &#left, &#right)))
        };
        let (failed, panic) = match (name, arguments) {
            ("assert", [condition, message @ ..]) => {
                let text = call.delimiter.span().join().source_text();
                let text = text.as_ref().and_then(|text| text.get(1..text.len() - 1));
                let text = text.map_or_else(
                    || condition.to_token_stream().to_string(),
                    |text| text.trim().to_owned(),
                );
                let condition = self.expr(condition)?;
                (
                    quote!(K::Not(&#condition)),
                    self.panic(&format!("assertion failed: {text}"), "", message)?,
                )
            }
            ("assert_eq", [left, right, message @ ..]) => (
                compare(left, "!=", right)?,
                self.panic_with("assertion `left == right` failed", message)?,
            ),
            ("assert_ne", [left, right, message @ ..]) => (
                compare(left, "==", right)?,
                self.panic_with("assertion `left != right` failed", message)?,
            ),
            _ => return refuse(call, "this assertion", "give it a condition"),
        };
        let at = self.spot(call);
        let (failed, panic) = (self.node(None, &failed), self.node(Some(at), &panic));
        Ok(quote!(K::If(&#failed, &#panic, None)))
    }

    fn panic_with(&mut self, reason: &str, message: &[Expr]) -> Node {
        self.panic(reason, &format!("{reason}: "), message)
    }

    /// A panic that says `alone` if there is no `message`, and otherwise puts `before` before it.
    fn panic(&mut self, alone: &str, before: &str, message: &[Expr]) -> Node {
        let format = self.format(if message.is_empty() { alone } else { before }, message, "")?;
        Ok(quote!(K::Panic(#format)))
    }

    fn format(&mut self, before: &str, arguments: &[Expr], after: &str) -> Node {
        let Some((template, given)) = arguments.split_first() else {
            return Ok(quote!(t::Format(&[t::Piece::Text(#before), t::Piece::Text(#after)], &[])));
        };
        let Expr::Lit(syn::ExprLit {
            lit: Lit::Str(template),
            ..
        }) = unwrapped(template)
        else {
            return refuse(template, "this format", SIMPLIFY);
        };
        let mut values: Vec<_> = given.iter().map(named_argument).collect();
        let (mut pieces, mut text, mut next) = (Vec::new(), before.to_owned(), 0..);
        let source = template.value();
        let mut characters = source.chars().peekable();
        while let Some(character) = characters.next() {
            let is_brace = character == '{' || character == '}';
            if !is_brace || characters.next_if_eq(&character).is_some() {
                text.push(character);
                continue;
            }
            let hole: String = characters
                .by_ref()
                .take_while(|&inner| inner != '}')
                .collect();
            let (name, style) = hole
                .trim_end()
                .split_once(':')
                .unwrap_or((hole.trim_end(), ""));
            let position = match name {
                "" => next.next(),
                _ => name
                    .parse()
                    .ok()
                    .or_else(|| named_position(name, template, &mut values)),
            };
            let Some(position) =
                position.filter(|&at| at < values.len() && !style.contains(['$', '*']))
            else {
                return refuse(template, "this format", SIMPLIFY);
            };
            let (done, position) = (std::mem::take(&mut text), number(position));
            pieces.push(quote!(t::Piece::Text(#done), t::Piece::Value(#position, #style)));
        }
        text.push_str(after);
        let values = self.all(&values, |describer, argument| {
            describer.expr(&argument.value)
        })?;
        Ok(quote!(t::Format(&[#(#pieces,)* t::Piece::Text(#text)], #values)))
    }
}

struct Argument {
    name: Option<Ident>,
    value: Expr,
}

fn named_argument(argument: &Expr) -> Argument {
    match argument {
        Expr::Assign(it) => Argument {
            name: as_name(&it.left).cloned(),
            value: (*it.right).clone(),
        },
        _ => Argument {
            name: None,
            value: argument.clone(),
        },
    }
}

/// The position of the argument of this name, which is captured if it isn't given.
fn named_position(name: &str, template: &LitStr, values: &mut Vec<Argument>) -> Option<usize> {
    let mut name: Ident = syn::parse_str(name).ok()?;
    name.set_span(template.span());
    let given = values.iter().position(|it| it.name.as_ref() == Some(&name));
    Some(given.unwrap_or_else(|| {
        values.push(Argument {
            value: parse_quote!(#name),
            name: Some(name),
        });
        values.len() - 1
    }))
}

/// The arguments of `matches!`, as the `match` that they stand for.
fn as_match(input: ParseStream<'_>) -> syn::Result<syn::ExprMatch> {
    let (value, _): (Expr, Token![,]) = (input.parse()?, input.parse()?);
    let pattern = Pat::parse_multi_with_leading_vert(input)?;
    let guard = match input.parse::<Option<Token![if]>>()? {
        Some(word) => Some(input.parse::<Expr>().map(|guard| quote!(#word #guard))?),
        None => None,
    };
    input.parse::<Option<Token![,]>>()?;
    syn::parse2(quote!(match (#value) { #pattern #guard => true, _ => false }))
}
