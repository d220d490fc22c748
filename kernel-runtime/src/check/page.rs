//! Shadow memory: a cell for each piece of a buffer that is accessed as a whole.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use super::cell::{Cell, SPILLED};
use super::chains::Published;
use super::history::History;
use super::record::{ROLE_MASK, Role, Word};
use super::waits::Setter;

/// The bytes of a buffer that one page shadows.
pub(super) const PAGE: usize = 1024;

/// A cell starts as wide as the widest access of a GPU, and is split as accesses demand.
const WIDEST_CELL: usize = 16;

const PAGES_IN_A_CHUNK: usize = 256;

/// One word for each cell of a page.
#[derive(Default)]
enum Plane {
    #[default]
    Empty,
    /// Neighbours are mostly reached by neighbouring threads at one time, so share their top half.
    Narrow {
        high: Word,
        low: Box<[u32]>,
    },
    Wide(Box<[Word]>),
}

const HIGH: Word = Word::MAX << 32;

impl Plane {
    #[inline(always)]
    fn get(&self, cell: usize) -> Word {
        match self {
            Self::Wide(words) => words[cell],
            Self::Narrow { high, low } if low[cell] != 0 => *high | low[cell] as Word,
            _ => 0,
        }
    }

    #[inline(always)]
    fn set(&mut self, cell: usize, word: Word, shift: u32) {
        match self {
            Self::Wide(words) => words[cell] = word,
            Self::Narrow { high, low } if word & HIGH == *high || word == 0 => {
                low[cell] = word as u32;
            }
            Self::Empty if word == 0 => {}
            _ => self.grow(cell, word, PAGE >> shift),
        }
    }

    #[cold]
    fn grow(&mut self, cell: usize, word: Word, cells: usize) {
        *self = if let Self::Empty = self {
            let (high, mut low) = (word & HIGH, vec![0; cells].into_boxed_slice());
            low[cell] = word as u32;
            Self::Narrow { high, low }
        } else {
            let word_at = |at| if at == cell { word } else { self.get(at) };
            Self::Wide((0..cells).map(word_at).collect())
        };
    }
}

/// What the latest atomic writes to one location have left there, beside the value.
#[derive(Default)]
pub(super) struct Signal {
    pub published: Published,
    pub setter: Option<Setter>,
}

pub(super) struct Page {
    /// A cell is `1 << shift` bytes.
    pub shift: u32,
    /// A cell's records fill these from the front, so most pages need only the first.
    planes: [Plane; 3],
    /// By cell, once any has been spilled.
    spilled: Box<[Option<Box<History>>]>,
    /// By offset in the buffer.
    pub signals: BTreeMap<usize, Signal>,
}

impl Default for Page {
    fn default() -> Self {
        Self {
            shift: WIDEST_CELL.ilog2(),
            planes: Default::default(),
            spilled: Box::default(),
            signals: BTreeMap::new(),
        }
    }
}

impl Page {
    /// Makes cells small enough that one starts at each of these offsets.
    #[inline(always)]
    pub fn cut_at(&mut self, start: usize, end: usize) {
        if (start | end) & ((1 << self.shift) - 1) != 0 {
            self.split((start | end).trailing_zeros());
        }
    }

    #[cold]
    fn split(&mut self, shift: u32) {
        fn repeated<T: Clone>(cells: &mut Box<[T]>, times: usize) {
            let copies = |cell| std::iter::repeat_n(cell, times);
            *cells = cells.iter().flat_map(copies).cloned().collect();
        }
        let times = 1 << (self.shift - shift);
        self.shift = shift;
        repeated(&mut self.spilled, times);
        for plane in &mut self.planes {
            match plane {
                Plane::Empty => {}
                Plane::Narrow { low, .. } => repeated(low, times),
                Plane::Wide(words) => repeated(words, times),
            }
        }
    }

    #[inline(always)]
    pub fn get(&self, cell: usize) -> Cell {
        let (front, middle) = (self.planes[0].get(cell), self.planes[1].get(cell));
        if front & ROLE_MASK >= Role::Write as Word {
            Cell {
                write: front,
                first: middle,
                second: self.planes[2].get(cell),
            }
        } else {
            Cell {
                write: 0,
                first: front,
                second: middle,
            }
        }
    }

    /// A cell that has been written stays so.
    #[inline(always)]
    pub fn set(&mut self, cell: usize, to: Cell) {
        let ([front, middle, back], shift) = (&mut self.planes, self.shift);
        if to.write == 0 {
            front.set(cell, to.first, shift);
            middle.set(cell, to.second, shift);
        } else {
            front.set(cell, to.write, shift);
            middle.set(cell, to.first, shift);
            back.set(cell, to.second, shift);
        }
    }

    /// Takes out the history of a cell that is [`SPILLED`].
    pub fn unspill(&mut self, cell: usize) -> Box<History> {
        let history = self.spilled[cell].take();
        history.expect("a spilled cell has a history")
    }

    pub fn spill(&mut self, cell: usize, history: Box<History>) {
        if self.spilled.is_empty() {
            self.spilled = vec![None; PAGE >> self.shift].into();
        }
        self.spilled[cell] = Some(history);
        let marker = Cell {
            write: SPILLED,
            ..Cell::default()
        };
        self.set(cell, marker);
    }

    /// Forgets every access, for the next block.
    pub fn clear(&mut self) {
        for plane in &mut self.planes {
            match plane {
                Plane::Empty => {}
                Plane::Narrow { low, .. } => low.fill(0),
                Plane::Wide(words) => words.fill(0),
            }
        }
        self.spilled = Box::default();
        self.signals.clear();
    }
}

/// The pages of a writable global buffer, made on first touch.
pub(super) struct Shadow {
    pages: usize,
    chunks: Box<[OnceLock<Chunk>]>,
}

type Chunk = Box<[Mutex<Page>]>;

impl Shadow {
    pub fn new(bytes: usize) -> Self {
        let pages = bytes.div_ceil(PAGE);
        let chunks = 0..pages.div_ceil(PAGES_IN_A_CHUNK);
        Self {
            pages,
            chunks: chunks.map(|_| OnceLock::new()).collect(),
        }
    }

    #[inline(always)]
    pub fn lock(&self, page: usize) -> MutexGuard<'_, Page> {
        let number = page / PAGES_IN_A_CHUNK;
        let chunk = self.chunks[number].get_or_init(|| {
            let len = PAGES_IN_A_CHUNK.min(self.pages - number * PAGES_IN_A_CHUNK);
            (0..len).map(|_| Mutex::default()).collect()
        });
        chunk[page % PAGES_IN_A_CHUNK]
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
    }
}
