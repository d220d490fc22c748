//! How the tokens of a file nest.

use std::ops::Range;

use super::tokens;

/// The tokens of a file, with where each bracket closes.
pub(super) struct Tokens<'t> {
    pub(super) offsets: Vec<usize>,
    pub(super) words: Vec<&'t str>,
    /// The token itself, for one that opens nothing.
    pub(super) closes_at: Vec<usize>,
}

impl<'t> Tokens<'t> {
    pub(super) fn of(text: &'t str) -> Self {
        let (offsets, words): (Vec<_>, Vec<_>) = tokens(text).unzip();
        let (mut closes_at, mut open): (Vec<_>, _) = ((0..words.len()).collect(), Vec::new());
        for (at, word) in words.iter().enumerate() {
            match *word {
                "{" | "(" | "[" => open.push(at),
                "}" | ")" | "]" => open
                    .pop()
                    .into_iter()
                    .for_each(|opening| closes_at[opening] = at),
                _ => {}
            }
        }
        Self {
            offsets,
            words,
            closes_at,
        }
    }

    /// The tokens from `start` on that are in no bracket that opens there.
    pub(super) fn level(&self, start: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(start), |&at| Some(self.closes_at.get(at)? + 1))
            .take_while(|&at| !matches!(self.words.get(at), None | Some(&("}" | ")" | "]"))))
    }

    pub(super) fn next_of(&self, start: usize, wanted: &[&str]) -> Option<usize> {
        self.level(start)
            .find(|&at| wanted.contains(&self.words[at]))
    }

    pub(super) fn inside(&self, opening: usize) -> &[&'t str] {
        &self.words[opening..self.closes_at[opening]]
    }

    pub(super) fn text_range(&self, opening: usize) -> Range<usize> {
        self.offsets[opening]..self.offsets[self.closes_at[opening]]
    }

    /// The fields of the next struct after this token, by name or by number.
    pub(super) fn fields(&self, start: usize) -> Vec<String> {
        let keyword = self.next_of(start, &["struct"]);
        let Some(opening) = keyword.and_then(|at| self.next_of(at, &["{", "(", ";"])) else {
            return Vec::new();
        };
        let all = |word| {
            self.level(opening + 1)
                .filter(move |&at| self.words[at] == word)
        };
        match self.words[opening] {
            "{" => all(":").map(|at| self.words[at - 1].to_owned()).collect(),
            "(" => (0..=all(",").count()).map(|it| it.to_string()).collect(),
            _ => Vec::new(),
        }
    }
}
