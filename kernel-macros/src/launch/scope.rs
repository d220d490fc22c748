//! Whether a name in a size can mean anything but a module-level constant.
//!
//! The checks read the module's `N`, and no expansion can tell that a const parameter or a local
//! constant hides it. So the text around the launch is searched for one. A false alarm only moves
//! the check to the launch.

use std::cell::RefCell;
use std::ops::Range;
use std::rc::Rc;

use proc_macro2::Ident;

use crate::source_file::SourceFile;

/// Whether the item that `name` stands in declares or imports that name, or is a macro, which may
/// be used in such an item.
pub(super) fn may_be_local(name: &Ident) -> bool {
    SourceFile::around(name.span()).is_some_and(|file| is_hidden(&file, &name.to_string()))
}

/// Whether the file of `name` has a `static` of that name, which a constant may be unable to read.
pub(super) fn may_be_static(name: &Ident) -> bool {
    SourceFile::around(name.span())
        .is_some_and(|file| Outline::of(&file.text).statics.contains(&name.to_string()))
}

fn is_hidden(file: &SourceFile, name: &str) -> bool {
    let item = Outline::of(&file.text).item_at(file.offset);
    let item: Vec<_> = tokens(&file.text[item]).map(|(_, token)| token).collect();
    let mut imports = item
        .split_inclusive(|token| *token == ";")
        .filter_map(|statement| {
            let start = statement.iter().position(|token| *token == "use")?;
            Some(&statement[start..])
        });
    item.contains(&"macro_rules")
        || item.windows(2).any(|pair| pair == ["const", name])
        || imports.any(|import| import.contains(&name) || import.contains(&"*"))
}

/// What one pass over a file finds.
#[derive(Default)]
struct Outline {
    text: String,
    /// The offset after each module-level item.
    item_ends: Vec<usize>,
    statics: Vec<String>,
}

impl Outline {
    /// The last one is kept, since a file may hold hundreds of launches.
    fn of(text: &str) -> Rc<Self> {
        thread_local!(static LAST: RefCell<Rc<Outline>> = RefCell::default());
        LAST.with_borrow_mut(|last| {
            if last.text != text {
                *last = Rc::new(Self::read(text));
            }
            Rc::clone(last)
        })
    }

    fn read(text: &str) -> Self {
        let mut outline = Self {
            text: text.to_owned(),
            ..Self::default()
        };
        let mut tokens = tokens(text).peekable();
        let (mut before, mut depth) = (["", ""], 0_usize);
        while let Some((offset, token)) = tokens.next() {
            match (before, token) {
                (["mod", _], "{") if depth == 0 => {}
                (_, "{" | "(" | "[") => depth += 1,
                (_, "}" | ")" | "]") => depth = depth.saturating_sub(1),
                (["'", "static"], _) => {}
                ([_, "static"] | ["static", "mut"], _) => outline.statics.push(token.to_owned()),
                _ => {}
            }
            // The braces of `Tile<{ N }>` end nothing.
            let in_generics = matches!(tokens.peek(), Some((_, ">" | ",")));
            if depth == 0 && matches!(token, ";" | "{" | "}") && !in_generics {
                outline.item_ends.push(offset + 1);
            }
            before = [before[1], token];
        }
        outline
    }

    fn item_at(&self, offset: usize) -> Range<usize> {
        let (before, after) = self
            .item_ends
            .split_at(self.item_ends.partition_point(|&end| end <= offset));
        before.last().copied().unwrap_or(0)..after.first().copied().unwrap_or(self.text.len())
    }
}

/// The words and symbols of Rust source with their offsets, without comments and quoted text.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let offset = text.len() - rest.len();
            if let Some(after) = after_comment(rest).or_else(|| after_quoted(rest)) {
                rest = after;
                continue;
            }
            let word = rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len());
            let token;
            (token, rest) = rest.split_at(word.max(rest.chars().next()?.len_utf8()));
            return Some((offset, token));
        }
    })
}

fn after_comment(text: &str) -> Option<&str> {
    if text.starts_with("//") {
        return Some(text.split_once('\n').map_or("", |(_, after)| after));
    }
    let mut rest = text.strip_prefix("/*")?;
    let mut depth = 1;
    while depth > 0 {
        let (inside, _) = rest.split_once("*/")?;
        let opening = inside.find("/*");
        depth += if opening.is_some() { 1 } else { -1 };
        rest = &rest[opening.unwrap_or(inside.len()) + 2..];
    }
    Some(rest)
}

fn after_quoted(text: &str) -> Option<&str> {
    let text = text.strip_prefix(['b', 'c']).unwrap_or(text);
    if let Some(raw) = text.strip_prefix('r') {
        let quoted = raw.trim_start_matches('#');
        let inside = quoted.strip_prefix('"')?;
        let closing = format!("\"{}", &raw[..raw.len() - quoted.len()]);
        return Some(inside.split_once(&closing)?.1);
    }
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
    let is_lifetime =
        quote == '\'' && !text[1..].starts_with('\\') && chars.clone().nth(1) != Some('\'');
    while !is_lifetime && let Some(c) = chars.next() {
        if c == quote {
            return Some(chars.as_str());
        } else if c == '\\' {
            chars.next();
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether `N` is hidden where `HERE` stands.
    fn hidden(text: &str) -> bool {
        let offset = text.find("HERE").unwrap();
        is_hidden(
            &SourceFile {
                text: text.to_owned(),
                offset,
            },
            "N",
        )
    }

    #[test]
    fn finds_what_hides_a_constant() {
        for text in [
            "fn f<const N: usize>(a: [u8; N]) -> Tile<{ 2 }> { HERE }",
            "impl<const N: usize> S<N> { fn a() {} fn f() { HERE } }",
            "mod m { fn f() { { HERE } const N: u32 = 1; } }",
            "fn f() { use other::{M, N}; HERE }",
            "fn f() { use other::*; HERE }",
            "macro_rules! m { () => { HERE } }",
            r##"fn f<'a, const N: usize>() { g("\"}", r#""}"#, '}', b'\'', '"'); /* /* } */ } */ // }
                HERE }"##,
        ] {
            assert!(hidden(text), "{text}");
        }
    }

    #[test]
    fn looks_no_further_than_the_item() {
        for text in [
            "const N: usize = 1; fn f() { HERE }",
            "use a::*; mod m { const N: usize = 1; fn f() { HERE } }",
            "fn g<const N: usize>() {} fn f() { HERE } fn h() { const N: u8 = 1; }",
            "mod m { fn g<const N: usize>() {} } fn f() { /* const N */ g(\"const N\"); HERE }",
        ] {
            assert!(!hidden(text), "{text}");
        }
    }
}
