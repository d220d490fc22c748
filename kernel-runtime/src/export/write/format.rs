//! `println!` and `panic!`, whose formats become `printf`'s.

use super::Writer;
use super::arithmetic::convert;
use super::value::{Value, exact};
use crate::description::tree::{Format, Piece};
use crate::diagnostic::FindingKind;
use crate::export::code::Code;
use crate::export::text::quoted;
use crate::export::ty::{Int, Ty};
use crate::export::{MESSAGE_WORDS, Phrase};

/// `printf` on a GPU takes this many arguments after its format.
const MOST_ARGUMENTS: usize = 32;

/// The conversion for a value in Rust's `style`, and the argument that goes with it.
fn conversion(style: &str, value: Code, ty: &Ty) -> Option<(String, Code)> {
    let style = style.trim_end_matches('?');
    let (options, radix) = style.split_at(style.trim_end_matches(['x', 'X', 'o']).len());
    let (alignment, options) = match options.strip_prefix('<') {
        Some(rest) => ("-", rest),
        None if *ty == Ty::Bool && options.starts_with(char::is_numeric) => ("-", options),
        None => ("", options.strip_prefix('>').unwrap_or(options)),
    };
    let (prefix, options) = match (options.strip_prefix('#'), radix) {
        (Some(""), "x" | "X") => ("0x", String::new()),
        (Some(width), "x" | "X") => (
            "0x",
            format!(
                "0{}",
                width
                    .strip_prefix('0')?
                    .parse::<usize>()
                    .ok()?
                    .saturating_sub(2)
            ),
        ),
        _ => ("", options.to_owned()),
    };
    if !options
        .chars()
        .all(|it| it.is_ascii_digit() || it == '+' || it == '.')
    {
        return None;
    }
    let (letters, argument) = match ty {
        Ty::Bool => (
            "s".to_owned(),
            value.choose(&Code::atom("\"true\""), &Code::atom("\"false\"")),
        ),
        Ty::Float(float) => {
            let value = if float.is_half() {
                convert(value, ty, &Ty::F32)
            } else {
                value
            };
            (
                if options.contains('.') { "f" } else { "g" }.to_owned(),
                value,
            )
        }
        Ty::Int(int) if int.bits <= 64 && !options.contains('.') => {
            let printed = Ty::Int(Int::new(int.bits, int.signed && radix.is_empty()));
            let letter = if !radix.is_empty() {
                radix
            } else if int.signed {
                "d"
            } else {
                "u"
            };
            let size = if int.bits == 64 { "ll" } else { "" };
            (
                format!("{size}{letter}"),
                exact(convert(value, ty, &printed), &printed),
            )
        }
        _ => return None,
    };
    Some((format!("{prefix}%{alignment}{options}{letters}"), argument))
}

impl Writer<'_> {
    fn format_values(&mut self, Format(_, values): &Format) -> Vec<Code> {
        let operands: Vec<_> = values.iter().map(|value| self.reading(value)).collect();
        self.pure_operands(&operands)
            .into_iter()
            .map(Value::code)
            .collect()
    }

    fn printf(&mut self, format: &Format, end: &str) {
        let (values, mut template, mut args) =
            (self.format_values(format), String::new(), Vec::new());
        for piece in format.0 {
            match piece {
                Piece::Text(text) => {
                    template.push_str(&text.replace('%', "%%").replace('\0', "%c"));
                    args.extend(text.matches('\0').map(|_| Code::number(0)));
                }
                Piece::Value(at, style) => match conversion(style, values[*at].clone(), self.ty(&format.1[*at]).target()) {
                    Some((conversion, argument)) if args.len() < MOST_ARGUMENTS => {
                        template.push_str(&conversion);
                        args.push(argument);
                    }
                    _ => drop(self.refuse("this format", "print at most 32 numbers or `bool`s, with a width, a precision, `+`, `0`, `<`, `>`, `x` or `o`")),
                },
            }
        }
        args.insert(0, Code::atom(quoted(&(template + end))));
        self.emit(format!("{};", Code::call("printf", args)));
    }

    pub(super) fn print(&mut self, format: &Format) -> Value {
        self.printf(format, "");
        Value::Nothing
    }

    pub(super) fn panic(&mut self, format: &Format) -> Value {
        if self.module.settings.launch.is_none() {
            self.printf(format, "\n");
            self.emit("__trap();");
            return Value::Nothing;
        }
        let (values, mut message, mut words) = (self.format_values(format), Vec::new(), Vec::new());
        for piece in format.0 {
            let (value, ty) = match piece {
                Piece::Value(at, _) => (values[*at].clone(), self.ty(&format.1[*at]).target()),
                Piece::Text(text) => {
                    message.push(Phrase::Text((*text).to_owned()));
                    continue;
                }
            };
            let (phrase, word) = match ty {
                Ty::Float(float) => {
                    let phrase = if float.bits() == 64 {
                        Phrase::Double
                    } else {
                        Phrase::Single
                    };
                    (
                        phrase,
                        Code::call("__double_as_longlong", [convert(value, ty, &Ty::F64)]),
                    )
                }
                Ty::Int(Int { signed: true, .. }) => (Phrase::Signed, value),
                Ty::Int(_) => (Phrase::Unsigned, value),
                _ => (Phrase::Bool, value),
            };
            if ty.is_scalar() && words.len() < MESSAGE_WORDS {
                message.push(phrase);
                words.push(word);
            } else {
                message.push(Phrase::Text("..".to_owned()));
            }
        }
        let call = self.checking(
            "leave_with_fault",
            FindingKind::Panic,
            message,
            &words.iter().collect::<Vec<_>>(),
        );
        self.emit(format!("{call};"));
        Value::Nothing
    }
}
