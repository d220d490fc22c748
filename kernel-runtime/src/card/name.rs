//! Cards by name.

use std::fmt;
use std::str::FromStr;

use super::Card;
use crate::diagnostic::{Error, Finding, FindingKind};

/// Words that people and `nvidia-smi` add to a model's name, or leave out of it.
const OPTIONAL_WORDS: [&str; 5] = ["nvidia", "geforce", "tesla", "tegra", "hbm3"];

/// What is left of a name without its case, spacing, punctuation and optional words.
fn model(name: &str) -> String {
    let letters = name
        .to_lowercase()
        .replace(|c: char| !c.is_alphanumeric(), "");
    OPTIONAL_WORDS
        .iter()
        .fold(letters, |rest, word| rest.replacen(word, "", 1))
}

/// Whether `wanted` is the card's model, perhaps followed by its socket and its size of memory.
fn is_model(card: &Card, wanted: &str) -> bool {
    let Some(details) = wanted.strip_prefix(model(card.name).trim_end_matches("sxm")) else {
        return false;
    };
    let memory = format!("{}gb", card.memory_bytes.div_ceil(1 << 30));
    let socket = details.strip_suffix(&memory).unwrap_or(details);
    matches!(
        socket.as_bytes(),
        [] | b"sxm" | [b's', b'x', b'm', b'0'..=b'9']
    )
}

impl Card {
    /// The one of [`Card::ALL`] that `name` means.
    pub(crate) fn named(name: &str) -> Option<&'static Self> {
        let wanted = model(name);
        Self::ALL.iter().find(|card| is_model(card, &wanted))
    }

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
        Self::named(name).copied().ok_or_else(|| {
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
