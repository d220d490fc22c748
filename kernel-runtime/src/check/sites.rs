//! Small numbers for the places in a kernel that reach memory.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::diagnostic::{Location, Spot};
use crate::engine::Arrival;

/// A place in the source, and the kernel's call that led there if it is in a device function.
#[derive(Clone, Copy, Debug)]
pub(super) struct Site {
    pub spot: &'static Spot,
    pub call: Option<&'static Spot>,
}

/// Orders sites as a thread would reach them, loops apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Position {
    pub line_in_kernel: u32,
    pub line: u32,
}

impl Site {
    pub fn of(arrival: &Arrival) -> Self {
        Self {
            spot: arrival.spot,
            call: arrival.trail.outermost_call,
        }
    }

    pub fn location(self) -> &'static Location {
        &self.spot.location
    }

    pub fn position(self) -> Position {
        Position {
            line_in_kernel: self.call.unwrap_or(self.spot).location.line,
            line: self.spot.location.line,
        }
    }

    /// Whether the two are on one line, however they were reached.
    pub fn shares_line(self, other: Self) -> bool {
        let line = |site: Self| (site.location().line, site.location().source.file);
        line(self) == line(other)
    }

    /// Whether its line starts a branch or a loop, so that what is read here steers the thread.
    pub fn is_in_condition(self) -> bool {
        let line = lines_up_from(self.location()).next();
        matches!(
            line.and_then(keyword),
            Some("if" | "while" | "for" | "match")
        )
    }
}

/// Whether a line is directly within an `if` or an `else`, going by its indentation.
pub(super) fn is_in_branch(location: &Location) -> bool {
    let indentation = |line: &str| line.len() - line.trim_start().len();
    let mut lines = lines_up_from(location).filter(|line| !line.trim().is_empty());
    let own = lines.next().map_or(0, indentation);
    let opener = lines.find(|line| indentation(line) < own);
    opener.is_some_and(|line| keyword(line) == Some("if") || line.contains("else"))
}

/// The location's line, and then those above it in its function.
fn lines_up_from(Location { source, line, .. }: &Location) -> impl Iterator<Item = &'static str> {
    let count = (line + 1).saturating_sub(source.first_line) as usize;
    Vec::from_iter(source.text.lines().take(count))
        .into_iter()
        .rev()
}

fn keyword(line: &str) -> Option<&str> {
    line.split_whitespace()
        .find(|&word| word != "}" && word != "else")
}

/// The addresses of a site's two spots.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Key {
    spot: usize,
    call: usize,
}

/// The sites of one launch.
#[derive(Default)]
pub(super) struct Sites(Mutex<Table>);

#[derive(Default)]
struct Table {
    numbers: HashMap<Key, u32>,
    sites: Vec<Site>,
}

impl Sites {
    fn table(&self) -> MutexGuard<'_, Table> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn get(&self, number: u32) -> Site {
        self.table().sites[number as usize]
    }
}

const RECENT: usize = 64;

/// One watcher's copy, which takes no lock.
pub(super) struct KnownSites {
    recent: [(Key, u32); RECENT],
    all: HashMap<Key, u32>,
}

impl KnownSites {
    pub fn new() -> Self {
        Self {
            recent: [Default::default(); RECENT],
            all: HashMap::new(),
        }
    }

    #[inline(always)]
    pub fn number(&mut self, by: &Arrival, sites: &Sites) -> u32 {
        let spot = by.spot as *const Spot as usize;
        let call = match by.trail.outermost_call {
            Some(call) => call as *const Spot as usize,
            None => 0,
        };
        let slot = ((spot ^ call) / align_of::<Spot>()) % RECENT;
        let (key, number) = self.recent[slot];
        if key.spot == spot && key.call == call {
            return number;
        }
        self.look_up(Key { spot, call }, slot, by, sites)
    }

    #[cold]
    fn look_up(&mut self, key: Key, slot: usize, by: &Arrival, sites: &Sites) -> u32 {
        let number = *self.all.entry(key).or_insert_with(|| {
            let Table { numbers, sites } = &mut *sites.table();
            *numbers.entry(key).or_insert_with(|| {
                sites.push(Site::of(by));
                sites.len() as u32 - 1
            })
        });
        self.recent[slot] = (key, number);
        number
    }
}
