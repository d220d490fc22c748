//! Sorts what a launch found into errors and warnings, by its kernel's `allow` and `deny`.

use std::collections::HashSet;
use std::sync::{LazyLock, Mutex, PoisonError};

use crate::diagnostic::{Error, Finding, FindingKind};
use crate::kernel::Options;

/// Returns the warnings if there is no error. `findings` has the root cause first.
pub(super) fn judge(
    findings: impl IntoIterator<Item = Finding>,
    options: &Options,
) -> Result<Vec<Finding>, Error> {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for finding in findings {
        match finding.kind() {
            kind if kind.is_warning() && options.deny.contains(kind) => {
                errors.push(finding.denied())
            }
            kind if may_be_allowed(kind) && options.allow.contains(kind) => {}
            kind if kind.is_warning() => warnings.push(finding),
            _ => errors.push(finding),
        }
    }
    let mut errors = errors.into_iter();
    if let Some(root_cause) = errors.next() {
        return Err(Error::new(root_cause, errors.chain(warnings)));
    }
    for warning in warnings
        .iter()
        .filter(|warning| is_first_at_its_site(warning))
    {
        warning.print();
    }
    Ok(warnings)
}

/// Any other kind has stopped the kernel, and silence would hide a wrong answer.
fn may_be_allowed(kind: FindingKind) -> bool {
    use FindingKind::{DataRace, StreamRace, UninitializedRead};
    kind.is_warning() || matches!(kind, DataRace | StreamRace | UninitializedRead)
}

fn is_first_at_its_site(warning: &Finding) -> bool {
    #[derive(PartialEq, Eq, Hash)]
    struct Place {
        file: &'static str,
        line: u32,
        column: u32,
    }
    type Printed = HashSet<(FindingKind, Option<Place>)>;
    static PRINTED: LazyLock<Mutex<Printed>> = LazyLock::new(Mutex::default);

    let place = warning.sites().first().map(|site| Place {
        file: site.file,
        line: site.line,
        column: site.column,
    });
    let mut printed = PRINTED.lock().unwrap_or_else(PoisonError::into_inner);
    printed.insert((warning.kind(), place))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::FindingKind::{DataRace, InactiveLane, OutOfBounds, SameValueRace};
    use crate::diagnostic::{Location, Source};
    use crate::kernel::Kinds;

    fn kinds(findings: &[Finding]) -> Vec<FindingKind> {
        findings.iter().map(Finding::kind).collect()
    }

    fn judged(
        found: &[FindingKind],
        allow: &'static [FindingKind],
        deny: &'static [FindingKind],
    ) -> Result<Vec<Finding>, Error> {
        let options = Options {
            allow: Kinds(allow),
            deny: Kinds(deny),
            ..Options::default()
        };
        judge(
            found.iter().map(|&kind| Finding::new(kind, "found")),
            &options,
        )
    }

    #[test]
    fn allow_silences_warnings_and_races_but_no_fault() {
        let found = [InactiveLane, DataRace, SameValueRace];
        let warnings = judged(&found, &[DataRace, InactiveLane], &[]).unwrap();
        assert_eq!(kinds(&warnings), [SameValueRace]);
        assert_eq!(
            judged(&[OutOfBounds], &[OutOfBounds], &[])
                .unwrap_err()
                .kind(),
            OutOfBounds
        );
    }

    #[test]
    fn errors_and_denied_warnings_come_before_warnings() {
        let found = [InactiveLane, SameValueRace, DataRace];
        let error = judged(&found, &[], &[SameValueRace]).unwrap_err();
        assert_eq!(
            kinds(error.findings()),
            [SameValueRace, DataRace, InactiveLane]
        );
        assert!(error.to_string().starts_with("error: found"));
    }

    #[test]
    fn a_warning_is_printed_once_for_each_site_and_kind() {
        static SOURCE: Source = Source {
            file: "once.rs",
            function: "k",
            first_line: 1,
            text: "",
        };
        static HERE: Location = Location {
            source: &SOURCE,
            line: 1,
            column: 1,
            width: 1,
        };
        static THERE: Location = Location { line: 2, ..HERE };
        let is_first = |kind, location| {
            is_first_at_its_site(&Finding::new(kind, "found").at(location, None, ""))
        };
        assert!(is_first(InactiveLane, &HERE));
        assert!(!is_first(InactiveLane, &HERE));
        assert!(is_first(InactiveLane, &THERE));
        assert!(is_first(SameValueRace, &HERE));
    }
}
