//! What the rest of a function's file declares, as far as its text shows.
//!
//! The text may be missing, and other files are never read, so an answer of "no" proves nothing.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use proc_macro2::{Ident, Span};
use quote::ToTokens;

use super::SourceFile;
use super::brackets::Tokens;
use crate::mentions::mentions;

/// The file, seen from one function in it.
#[derive(Clone, Default)]
pub(crate) struct Neighbours {
    file: Rc<Declarations>,
    offset: usize,
}

#[derive(Default)]
struct Declarations {
    text: String,
    functions: Vec<String>,
    device_functions: Vec<Declared>,
    modules: Vec<Range<usize>>,
    aliases: Vec<String>,
    structs: Vec<String>,
    from_mem: Vec<String>,
    implements_index: bool,
    with_deref: Vec<String>,
    packed_fields: Vec<String>,
}

/// A `#[device]` function.
struct Declared {
    name: String,
    /// That of its body.
    offset: usize,
    /// The braces around it.
    scope: Range<usize>,
    in_impl: bool,
    recursive: bool,
    /// For each parameter, whether it is a view.
    views: Vec<bool>,
    /// The functions of the same scope that it surely calls.
    calls: Vec<String>,
}

impl Neighbours {
    /// `body` is the span of the function's opening brace.
    pub(crate) fn of(body: Span) -> Self {
        // A file may hold hundreds of functions.
        thread_local!(static LAST: RefCell<Rc<Declarations>> = RefCell::default());
        let Some(SourceFile { text, offset }) = SourceFile::around(body) else {
            return Self::default();
        };
        LAST.with_borrow_mut(|last| {
            if last.text != text {
                *last = Rc::new(Declarations::read(text));
            }
            Self {
                file: Rc::clone(last),
                offset,
            }
        })
    }

    pub(crate) fn has_alias(&self, name: &Ident) -> bool {
        self.file.aliases.iter().any(|alias| name == alias)
    }

    pub(crate) fn has_struct(&self, name: &Ident) -> bool {
        self.file.structs.iter().any(|it| name == it) && !self.has_alias(name)
    }

    pub(crate) fn implements_index(&self) -> bool {
        self.file.implements_index
    }

    /// Whether it is implemented for this type, or for any if the type is not known.
    pub(crate) fn implements_deref(&self, ty: Option<&syn::Type>) -> bool {
        let is_among = |name: &Ident| self.file.with_deref.iter().any(|it| name == it);
        ty.map_or(!self.file.with_deref.is_empty(), |ty| {
            mentions(ty.to_token_stream(), is_among)
        })
    }

    /// Whether some packed struct has a field of this name or number.
    pub(crate) fn has_packed_field(&self, member: &syn::Member) -> bool {
        (self.file.packed_fields).contains(&member.to_token_stream().to_string())
    }

    /// Whether the bare `name` is the function of `std::mem`.
    pub(crate) fn imports_from_mem(&self, name: &Ident) -> bool {
        self.file.from_mem.iter().any(|it| name == it || it == "*")
            && !self.file.functions.iter().any(|it| name == it)
    }

    /// Whether there is a function of this name, and no device function.
    pub(crate) fn has_only_plain(&self, name: &Ident) -> bool {
        self.file.functions.iter().any(|it| name == it)
            && !self.file.device_functions.iter().any(|it| name == &it.name)
    }

    /// Which parameters are views, if the bare `name` is surely a device function.
    pub(crate) fn view_parameters(&self, name: &Ident) -> Option<&[bool]> {
        let Declarations {
            functions,
            device_functions,
            modules,
            ..
        } = &*self.file;
        let callee = device_functions.iter().find(|it| name == &it.name)?;
        let in_same_module = modules
            .iter()
            .all(|module| module.contains(&self.offset) == module.contains(&callee.offset));
        let is_unique = functions.iter().filter(|it| name == it).count() == 1;
        (is_unique && in_same_module && !callee.in_impl && callee.scope.contains(&self.offset))
            .then_some(&callee.views)
    }

    /// Another function through which this one calls itself, if none of them is `recursive`. Only the
    /// first function of a cycle gets an answer.
    pub(crate) fn calls_back(&self) -> Option<&str> {
        let all = &self.file.device_functions;
        let own = all.iter().find(|it| it.offset == self.offset)?;
        let later = |name: &String| {
            let mut namesakes = all
                .iter()
                .filter(|it| it.scope == own.scope && it.name == *name);
            let callee = namesakes.next().filter(|_| namesakes.next().is_none())?;
            (callee.offset > own.offset && !callee.recursive).then_some(callee)
        };
        own.calls.iter().filter_map(later).find_map(|first| {
            let (mut seen, mut next) = (vec![first], 0);
            while let Some(&caller) = seen.get(next) {
                if caller.calls.contains(&own.name) {
                    return Some(first.name.as_str());
                }
                for callee in caller.calls.iter().filter_map(later) {
                    if !seen.iter().any(|it| it.offset == callee.offset) {
                        seen.push(callee);
                    }
                }
                next += 1;
            }
            None
        })
    }
}

impl Tokens<'_> {
    /// The function whose `#[device]` has its name at this token.
    fn device_function(&self, attribute: usize) -> Option<Declared> {
        let words = &self.words;
        let name = self.next_of(
            self.closes_at
                .get(attribute + 1)
                .map(|&end| if words[end] == "]" { end + 1 } else { end + 2 })?,
            &["fn"],
        )? + 1;
        let params = self.next_of(name, &["("])?;
        let body = self.next_of(params, &["{", ";"])?;
        let braces = (0..attribute).rfind(|&at| words[at] == "{" && self.closes_at[at] > attribute);
        let in_impl = braces.is_some_and(|braces| {
            let header = words[..braces]
                .rsplit(|word| ["{", "}", ";"].contains(word))
                .next();
            header.is_some_and(|header| {
                !header.contains(&"fn") && (header.contains(&"impl") || header.contains(&"trait"))
            })
        });
        let types = self.level(params + 1).filter(|&at| {
            words[at] == ":" && words[at - 1] != ":" && words.get(at + 1) != Some(&":")
        });
        Some(Declared {
            name: (*words.get(name)?).to_owned(),
            offset: self.offsets[body],
            scope: braces.map_or(0..usize::MAX, |braces| self.text_range(braces)),
            in_impl,
            recursive: self.inside(attribute + 1).contains(&"recursive"),
            views: types.map(|colon| is_view(&words[colon + 1..])).collect(),
            calls: calls(&words[params..self.closes_at[body]], in_impl),
        })
    }
}

fn is_view(ty: &[&str]) -> bool {
    match ty {
        ["&", "'", _, target @ ..] | ["&", target @ ..] => {
            let target = target.strip_prefix(&["mut"]).unwrap_or(target);
            !matches!(target.first(), Some(&("str" | "dyn" | "impl" | "(" | "$")))
        }
        _ => false,
    }
}

/// The names that a function uses for nothing but calls in its own scope.
fn calls(function: &[&str], in_impl: bool) -> Vec<String> {
    if function.contains(&"cfg") {
        return Vec::new();
    }
    let is_call = |at: usize| {
        let in_scope = match function[..at] {
            [.., "self", "."] | [.., "Self", ":", ":"] => in_impl,
            [.., "." | ":" | "fn"] => false,
            _ => !in_impl,
        };
        in_scope && matches!(function[at + 1..], ["(", ..] | [":", ":", "<", ..])
    };
    let places = 0..function.len();
    let is_only_called = |name| places.clone().all(|at| function[at] != name || is_call(at));
    let names = places
        .clone()
        .filter(|&at| is_call(at))
        .map(|at| function[at]);
    names
        .filter(|name| name.starts_with(|c: char| c.is_alphabetic() || c == '_'))
        .filter(|name| in_impl || is_only_called(*name))
        .map(str::to_owned)
        .collect()
}

impl Declarations {
    fn read(text: String) -> Self {
        let (mut found, tokens) = (Self::default(), Tokens::of(&text));
        for at in 0..tokens.words.len() {
            match tokens.words[at..] {
                ["fn", name, ..] => found.functions.push(name.to_owned()),
                ["type", name, ..] => found.aliases.push(name.to_owned()),
                ["struct", name, ..] => found.structs.push(name.to_owned()),
                ["mod", _, "{", ..] => found.modules.push(tokens.text_range(at + 2)),
                ["Deref", "for", name, ..] => found.with_deref.push(name.to_owned()),
                ["#", "[", "repr", "(", ..] if tokens.inside(at + 3).contains(&"packed") => {
                    found.packed_fields.extend(tokens.fields(at));
                }
                ["Index", "<", ..] => found.implements_index = true,
                ["#", "[", "device", "]" | "(", ..] => {
                    found
                        .device_functions
                        .extend(tokens.device_function(at + 2));
                }
                ["use", ..] => {
                    let end = tokens.next_of(at, &[";"]).unwrap_or(at);
                    for at in
                        (at..end).filter(|&at| tokens.words[at..].starts_with(&["mem", ":", ":"]))
                    {
                        let names = &tokens.words[at + 3..=tokens.closes_at[at + 3]];
                        found
                            .from_mem
                            .extend(names.iter().map(|&name| name.to_owned()));
                    }
                }
                _ => {}
            }
        }
        Self { text, ..found }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The file as the function `here` sees it.
    fn from_here(text: &str) -> Neighbours {
        let start = text.find("fn here").unwrap();
        Neighbours {
            offset: start + text[start..].find('{').unwrap_or(0),
            file: Rc::new(Declarations::read(text.to_owned())),
        }
    }

    fn name(text: &str) -> Ident {
        Ident::new(text, Span::call_site())
    }

    #[test]
    fn finds_a_cycle_only_where_it_is_sure() {
        for text in [
            "#[device] fn here() { b() } #[device] pub fn b() { c::<1>() } #[device] fn c() { here() }",
            "impl S { #[device] fn here(&self) { self.b() } #[device] fn b(&self) { Self::here(self) } }",
        ] {
            assert_eq!(from_here(text).calls_back(), Some("b"), "{text}");
        }
        for text in [
            "#[device] fn b() { here() } #[device] fn here() { b() }",
            "#[device] fn here() { b() } #[device(recursive)] fn b() { here() }",
            "#[device] fn here(b: impl Fn()) { b() } #[device] fn b() { here(|| ()) }",
            "#[device] fn here() { other::b(); x.b() } #[device] fn b() { here() }",
            "#[device] fn here() { b() } mod m { #[device] fn b() { here() } }",
            "impl S { #[device] fn here() { b() } #[device] fn b() { here() } }",
            "#[device] fn here() { #[cfg(x)] b() } #[device] fn b() { here() }",
            "#[device] fn here( #[device",
        ] {
            assert_eq!(from_here(text).calls_back(), None, "{text}");
        }
    }

    #[test]
    fn knows_the_parameters_of_a_device_function_in_scope() {
        let callee = "#[device] fn f<'a>(a: &'a mut [u8], n: a::N, s: &str, b: &Map<A, B>) {}";
        let near = from_here(&format!("{callee} fn outer() {{ fn here() {{}} }}"));
        assert_eq!(
            near.view_parameters(&name("f")),
            Some(&[true, false, false, true][..])
        );
        for rest in ["mod m { fn here() {} }", "fn here() { fn f() {} }"] {
            assert_eq!(
                from_here(&format!("{callee} {rest}")).view_parameters(&name("f")),
                None
            );
        }
    }

    #[test]
    fn knows_the_fields_of_packed_structs() {
        let file = from_here(
            "#[repr(C, packed(2))] #[derive(Clone)] pub(crate) struct A { pub a: u32 } \
             #[repr(packed)] struct B(u8, u32); #[repr(C)] struct C { c: u32 } fn here() {}",
        );
        let is_packed = |field| file.has_packed_field(&syn::parse_str(field).unwrap());
        assert_eq!(
            ["a", "1", "2", "c"].map(is_packed),
            [true, true, false, false]
        );
    }

    #[test]
    fn knows_what_comes_from_mem() {
        let file =
            from_here("use std::{mem::{swap, take}, ptr::replace}; fn take() {} fn here() {}");
        let imported = ["swap", "take", "replace"].map(|it| file.imports_from_mem(&name(it)));
        assert_eq!(imported, [true, false, false]);
    }
}
