//! Just enough JSON to write a profile, which spares every user the build of a serializer.

use std::fmt::{self, Write};

pub(super) enum Json {
    /// A number, `true`, `false` or `null`.
    Literal(String),
    Text(String),
    Array(Vec<Json>),
    Object(Vec<(&'static str, Json)>),
}

/// `object! { "name": value, .. }`, where each value is `Into<Json>`.
macro_rules! object {
    ($($name:literal: $value:expr),+ $(,)?) => {
        Json::Object(vec![$(($name, Json::from($value))),+])
    };
}
pub(super) use object;

macro_rules! from_display {
    ($variant:ident: $($type:ty),+) => {$(
        impl From<$type> for Json {
            fn from(value: $type) -> Self {
                Self::$variant(value.to_string())
            }
        }
    )+};
}
from_display!(Literal: bool, u8, u32, u64, usize, f64);
from_display!(Text: &str, String);

impl<T: Into<Json>> From<Option<T>> for Json {
    fn from(value: Option<T>) -> Self {
        value.map_or_else(|| Self::Literal("null".to_owned()), Into::into)
    }
}

impl<T: Into<Json>> FromIterator<T> for Json {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self::Array(items.into_iter().map(Into::into).collect())
    }
}

impl fmt::Display for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let comma = |index| if index == 0 { "" } else { "," };
        match self {
            Self::Literal(literal) => f.write_str(literal),
            Self::Text(text) => {
                f.write_char('"')?;
                for c in text.chars() {
                    match c {
                        '"' | '\\' => write!(f, "\\{c}")?,
                        // `<` too, so that the text is safe inside a page's `<script>`.
                        ..' ' | '<' => write!(f, "\\u{:04x}", u32::from(c))?,
                        _ => f.write_char(c)?,
                    }
                }
                f.write_char('"')
            }
            Self::Array(items) => {
                f.write_char('[')?;
                for (index, item) in items.iter().enumerate() {
                    write!(f, "{}{item}", comma(index))?;
                }
                f.write_char(']')
            }
            Self::Object(fields) => {
                f.write_char('{')?;
                for (index, (name, value)) in fields.iter().enumerate() {
                    write!(f, "{}\"{name}\":{value}", comma(index))?;
                }
                f.write_char('}')
            }
        }
    }
}
