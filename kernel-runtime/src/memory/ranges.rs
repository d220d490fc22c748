//! Sets of bytes, as ranges.

use std::ops::Range;

/// Ranges in order, with gaps between them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Ranges(Vec<Range<usize>>);

impl From<Vec<Range<usize>>> for Ranges {
    fn from(mut ranges: Vec<Range<usize>>) -> Self {
        Self::merge(&mut ranges);
        ranges.shrink_to_fit();
        Self(ranges)
    }
}

impl Ranges {
    /// Sorts ranges, and joins those that meet.
    pub fn merge(ranges: &mut Vec<Range<usize>>) {
        ranges.retain(|range| !range.is_empty());
        ranges.sort_by_key(|range| range.start);
        ranges.dedup_by(|next, kept| {
            let meets = next.start <= kept.end;
            if meets {
                kept.end = kept.end.max(next.end);
            }
            meets
        });
    }

    pub fn add(&mut self, other: &Self) {
        self.0.extend_from_slice(&other.0);
        Self::merge(&mut self.0);
    }

    /// The first range that ends after `byte`.
    fn reaching(&self, byte: usize) -> Option<&Range<usize>> {
        self.0.get(self.0.partition_point(|it| it.end <= byte))
    }

    pub fn contains(&self, bytes: &Range<usize>) -> bool {
        let holds = |it: &Range<usize>| it.start <= bytes.start && bytes.end <= it.end;
        bytes.is_empty() || self.reaching(bytes.start).is_some_and(holds)
    }

    pub fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|bytes| self.contains(bytes))
    }

    /// Whether it holds the whole of any one range of `other`.
    pub fn includes_a_range_of(&self, other: &Self) -> bool {
        other.0.iter().any(|bytes| self.contains(bytes))
    }

    /// The first of `bytes` that is in the set.
    pub fn first_within(&self, bytes: &Range<usize>) -> Option<usize> {
        let first = self.reaching(bytes.start)?.start.max(bytes.start);
        (first < bytes.end).then_some(first)
    }
}
