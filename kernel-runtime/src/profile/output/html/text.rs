//! Users' text in a page.

use std::fmt::{self, Write};

/// Text that stays text, in an element or a quoted attribute.
#[derive(Clone, Copy)]
pub(super) struct Text<'a>(pub(super) &'a str);

/// The same, with what stands between backticks set as code.
pub(super) struct Prose<'a>(pub(super) &'a str);

/// A line of Rust, with its keywords, numbers, strings and comment marked.
pub(super) struct Code<'a>(pub(super) &'a str);

impl fmt::Display for Text<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", u32::from(c)),
            _ => f.write_char(c),
        })
    }
}

impl fmt::Display for Prose<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0
            .split('`')
            .map(Text)
            .enumerate()
            .try_for_each(|(index, part)| match index % 2 {
                0 => write!(f, "{part}"),
                _ => write!(f, "<code>{part}</code>"),
            })
    }
}

const KEYWORDS: [&str; 15] = [
    "as", "break", "const", "continue", "else", "fn", "for", "if", "in", "let", "loop", "match",
    "mut", "return", "while",
];

const POSITIONS: [&str; 5] = ["threadIdx", "blockIdx", "blockDim", "gridDim", "warpSize"];

impl fmt::Display for Code<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut rest = self.0;
        while let Some(first) = rest.chars().next() {
            let word = &rest[..rest
                .find(|c: char| !c.is_alphanumeric() && c != '_')
                .unwrap_or(rest.len())];
            let (length, class) = match first {
                '/' if rest.starts_with("//") => (rest.len(), Some("comment")),
                '"' => (
                    rest[1..].find('"').map_or(rest.len(), |end| end + 2),
                    Some("literal"),
                ),
                '0'..='9' => (word.len(), Some("literal")),
                _ if KEYWORDS.contains(&word) => (word.len(), Some("keyword")),
                _ if POSITIONS.contains(&word)
                    || word.starts_with("__")
                    || word.starts_with("atomic") =>
                {
                    (word.len(), Some("builtin"))
                }
                _ => (word.len().max(first.len_utf8()), None),
            };
            let token;
            (token, rest) = rest.split_at(length);
            match class {
                Some(class) => write!(f, "<i class={class}>{}</i>", Text(token))?,
                None => write!(f, "{}", Text(token))?,
            }
        }
        Ok(())
    }
}
