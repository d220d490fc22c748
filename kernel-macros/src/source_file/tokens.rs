//! A quick pass over source text, which needs no compiler.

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
