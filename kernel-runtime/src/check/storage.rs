//! Two ways to store the cells of a page: a quick one, and a small one.

use super::cell::Cell;
use super::record::{ROLE_MASK, Role, Word};

pub(super) trait Storage {
    fn new(cells: usize) -> Self;

    fn get(&self, cell: usize) -> Cell;

    /// `cells` is how many there are. A cell that has been written must stay so.
    fn set(&mut self, cell: usize, to: Cell, cells: usize);

    /// Makes so many copies of each cell.
    fn split(&mut self, times: usize);
}

pub(super) fn repeat_each<T: Clone>(cells: &mut Box<[T]>, times: usize) {
    let copies = |cell| std::iter::repeat_n(cell, times);
    *cells = cells.iter().flat_map(copies).cloned().collect();
}

/// For shared memory, which is small and busy.
pub(super) struct Whole(pub Box<[Cell]>);

impl Storage for Whole {
    fn new(cells: usize) -> Self {
        Self(vec![Cell::default(); cells].into())
    }

    #[inline(always)]
    fn get(&self, cell: usize) -> Cell {
        self.0[cell]
    }

    #[inline(always)]
    fn set(&mut self, cell: usize, to: Cell, _: usize) {
        self.0[cell] = to;
    }

    fn split(&mut self, times: usize) {
        repeat_each(&mut self.0, times);
    }
}

/// For global memory. A cell's records fill the planes from the front, so most pages need only one.
#[derive(Default)]
pub(super) struct Planes([Plane; 3]);

impl Storage for Planes {
    fn new(_: usize) -> Self {
        Self::default()
    }

    #[inline(always)]
    fn get(&self, cell: usize) -> Cell {
        let (front, middle) = (self.0[0].get(cell), self.0[1].get(cell));
        if front & ROLE_MASK >= Role::Write as Word {
            Cell {
                write: front,
                first: middle,
                second: self.0[2].get(cell),
            }
        } else {
            Cell {
                write: 0,
                first: front,
                second: middle,
            }
        }
    }

    #[inline(always)]
    fn set(&mut self, cell: usize, to: Cell, cells: usize) {
        let [front, middle, back] = &mut self.0;
        if to.write == 0 {
            front.set(cell, to.first, cells);
            middle.set(cell, to.second, cells);
        } else {
            front.set(cell, to.write, cells);
            middle.set(cell, to.first, cells);
            back.set(cell, to.second, cells);
        }
    }

    fn split(&mut self, times: usize) {
        for plane in &mut self.0 {
            match plane {
                Plane::Empty => {}
                Plane::Narrow { low, .. } => repeat_each(low, times),
                Plane::Wide(words) => repeat_each(words, times),
            }
        }
    }
}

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
    fn set(&mut self, cell: usize, word: Word, cells: usize) {
        match self {
            Self::Wide(words) => words[cell] = word,
            Self::Narrow { high, low } if word & HIGH == *high || word == 0 => {
                low[cell] = word as u32;
            }
            Self::Empty if word == 0 => {}
            _ => self.grow(cell, word, cells),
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
