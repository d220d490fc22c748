//! Text put together at compile time, where `format!` is not to be had.

/// Longer than any refusal. What doesn't fit is left off.
const CAPACITY: usize = 400;

/// Why something is refused. Empty if it isn't.
#[derive(Clone, Copy)]
pub struct Message {
    bytes: [u8; CAPACITY],
    length: usize,
}

impl Message {
    pub(super) const NONE: Self = Self {
        bytes: [0; CAPACITY],
        length: 0,
    };

    pub(super) const fn new(text: &str) -> Self {
        Self::NONE.text(text)
    }

    /// The text, unless there is none.
    pub const fn get(&self) -> Option<&str> {
        match str::from_utf8(self.bytes.split_at(self.length).0) {
            Ok(text) if !text.is_empty() => Some(text),
            _ => None,
        }
    }

    pub(super) const fn text(self, text: &str) -> Self {
        self.bytes(text.as_bytes())
    }

    pub(super) const fn number(self, value: i128) -> Self {
        self.text(if value < 0 { "-" } else { "" })
            .digits(value.unsigned_abs())
    }

    /// `256`, `40 × 40` or `4 × 1 × 64`.
    pub(super) const fn shape(self, [x, y, z]: [i128; 3]) -> Self {
        match (y, z) {
            (1, 1) => self.number(x),
            (_, 1) => self.number(x).text(" × ").number(y),
            _ => self.number(x).text(" × ").number(y).text(" × ").number(z),
        }
    }

    const fn digits(self, value: u128) -> Self {
        let higher = if value < 10 {
            self
        } else {
            self.digits(value / 10)
        };
        higher.bytes(&[b'0' + (value % 10) as u8])
    }

    const fn bytes(mut self, bytes: &[u8]) -> Self {
        let free = self.bytes.split_at_mut(self.length).1;
        if let Some((room, _)) = free.split_at_mut_checked(bytes.len()) {
            room.copy_from_slice(bytes);
            self.length += bytes.len();
        }
        self
    }
}
