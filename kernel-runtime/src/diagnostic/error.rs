//! The error of every fallible call.

use std::fmt;

use super::{Finding, FindingKind};

/// Why a launch or another call failed: one or more [`Finding`]s, the root cause first.
///
/// `Display` and `Debug` both read like a diagnostic of rustc, so `?` in `main` and `unwrap()`
/// show the same thing.
#[derive(Clone)]
#[non_exhaustive]
pub struct Error {
    /// Never empty.
    findings: Box<[Finding]>,
}

impl Error {
    pub(crate) fn new(root_cause: Finding, others: impl IntoIterator<Item = Finding>) -> Self {
        let findings = std::iter::once(root_cause).chain(others).collect();
        Self { findings }
    }

    /// The kind of the root cause.
    pub fn kind(&self) -> FindingKind {
        self.findings[0].kind()
    }

    /// Everything that was found, the root cause first.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }
}

impl From<Finding> for Error {
    fn from(finding: Finding) -> Self {
        Self::new(finding, [])
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for finding in &self.findings {
            write!(f, "{separator}{finding}")?;
            separator = "\n\n";
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
