//! Cards by name.

use std::fmt;
use std::str::FromStr;

use super::Card;
use crate::diagnostic::{Error, Finding, FindingKind};

/// Words that people add to a model's name, or leave out of it.
const OPTIONAL_WORDS: [&str; 5] = ["nvidia", "geforce", "tesla", "tegra", "sxm"];

/// What is left of a name without its case, spacing, punctuation and optional words.
fn model(name: &str) -> String {
    let letters = name
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "");
    OPTIONAL_WORDS
        .iter()
        .fold(letters, |rest, word| rest.replacen(word, "", 1))
}

impl Card {
    /// The names of [`Card::ALL`], for a message.
    pub(crate) fn choices() -> String {
        Self::ALL.map(|card| card.name).join(", ")
    }
}

impl FromStr for Card {
    type Err = Error;

    /// Finds one of [`Card::ALL`] by its name in any case or spacing, with or without the brand:
    /// `GeForce GTX 460`, `gtx-460` and `GTX_460` are the same card.
    fn from_str(name: &str) -> Result<Self, Error> {
        let wanted = model(name);
        let found = Self::ALL
            .into_iter()
            .find(|card| model(card.name) == wanted);
        found.ok_or_else(|| {
            let message = format!("no card is named {name:?}");
            Finding::new(FindingKind::InvalidConfiguration, message)
                .help(format!("choose one of {}", Self::choices()))
                .into()
        })
    }
}

impl fmt::Display for Card {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
