//! A place in the source, and the thread that was there.

use std::fmt;

use super::Location;
use crate::dim3::Dim3;

/// One thread of a grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ThreadId {
    pub block: Dim3,
    pub thread: Dim3,
}

impl fmt::Display for ThreadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "thread {} of block {}", self.thread, self.block)
    }
}

/// A place in the source that a [`Finding`](crate::Finding) points at.
#[derive(Clone)]
#[non_exhaustive]
pub struct Site {
    /// The file, as `file!()` gives it.
    pub file: &'static str,
    /// The line, from 1.
    pub line: u32,
    /// The column in characters, from 1.
    pub column: u32,
    /// The `blockIdx` of the thread that was here; `None` in host code.
    pub block: Option<Dim3>,
    /// The `threadIdx` of the thread that was here; `None` in host code.
    pub thread: Option<Dim3>,
    pub(super) location: &'static Location,
    pub(super) label: String,
}

impl Site {
    pub(super) fn new(location: &'static Location, who: Option<ThreadId>, label: String) -> Self {
        Self {
            file: location.source.file,
            line: location.line,
            column: location.column,
            block: who.map(|who| who.block),
            thread: who.map(|who| who.thread),
            location,
            label,
        }
    }

    /// The file, as `file!()` gives it.
    pub fn file(&self) -> &'static str {
        self.file
    }

    /// The line, from 1.
    pub fn line(&self) -> u32 {
        self.line
    }

    /// The column in characters, from 1.
    pub fn column(&self) -> u32 {
        self.column
    }

    /// The `blockIdx` of the thread that was here; `None` in host code.
    pub fn block(&self) -> Option<Dim3> {
        self.block
    }

    /// The `threadIdx` of the thread that was here; `None` in host code.
    pub fn thread(&self) -> Option<Dim3> {
        self.thread
    }

    /// What happened here.
    pub fn label(&self) -> &str {
        &self.label
    }
}

impl fmt::Debug for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Site")
            .field("file", &self.file)
            .field("line", &self.line)
            .field("column", &self.column)
            .field("block", &self.block)
            .field("thread", &self.thread)
            .field("label", &self.label)
            .finish()
    }
}
