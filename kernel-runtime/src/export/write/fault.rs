//! The checks of a kernel that the runtime launches. Source for a reader has none.

use super::{STATUS, Writer};
use crate::description::tree::{Expr, Kind};
use crate::diagnostic::FindingKind;
use crate::export::code::{Code, list};
use crate::export::ty::{Int, Ty};
use crate::export::{Check, Phrase};

fn text(words: impl Into<String>) -> Phrase {
    Phrase::Text(words.into())
}

impl Writer<'_> {
    fn checks_indices(&self) -> bool {
        self.module
            .settings
            .launch
            .is_some_and(|launch| launch.checks_indices)
    }

    /// A call of a helper that may fault here, with these arguments after the status and the check.
    pub(super) fn checking(
        &mut self,
        helper: &str,
        kind: FindingKind,
        message: Vec<Phrase>,
        args: &[&Code],
    ) -> Code {
        let at = self.at.expect("a function's body has a place");
        self.module.checks.push(Check { at, kind, message });
        let kernel = self
            .module
            .settings
            .launch
            .map_or(0, |launch| launch.number);
        let check = format!(
            "{:#x}ull",
            u64::from(kernel) << 32 | self.module.checks.len() as u64
        );
        let fixed = [STATUS.to_owned(), check];
        Code::atom(format!(
            "{helper}({})",
            list(
                fixed
                    .into_iter()
                    .chain(args.iter().map(ToString::to_string))
            )
        ))
    }

    fn check(&mut self, helper: &str, kind: FindingKind, message: Vec<Phrase>, args: &[&Code]) {
        if self.checks_indices() {
            let call = self.checking(helper, kind, message, args);
            self.emit(format!("{call};"));
        }
    }

    /// "`name`", "a row of `name`" or the like.
    fn buffer_name(&self, place: &Expr) -> String {
        match &place.2 {
            Kind::Variable(id) => format!("`{}`", self.tree.variables[*id].name),
            Kind::Constant(_, name) => format!("`{name}`"),
            Kind::Deref(base) | Kind::Borrow(_, base) => self.buffer_name(base),
            Kind::Index(base, _) | Kind::Field(base, _) => {
                format!("a part of {}", self.buffer_name(base))
            }
            _ => "an array".to_owned(),
        }
    }

    pub(super) fn checked_index(&mut self, index: Code, ty: &Ty, len: &Code, base: &Expr) -> Code {
        let is_known = index
            .constant
            .zip(len.constant)
            .is_some_and(|(index, len)| (0..len).contains(&index));
        if is_known || !self.checks_indices() {
            return index;
        }
        let number = if matches!(ty, Ty::Int(Int { signed: true, .. })) {
            Phrase::Signed
        } else {
            Phrase::Unsigned
        };
        let rest = format!(
            " is out of bounds for {}, whose length is ",
            self.buffer_name(base)
        );
        let message = vec![text("index "), number, text(rest), Phrase::Unsigned];
        self.checking(
            "checked_index",
            FindingKind::OutOfBounds,
            message,
            &[&index, len],
        )
    }

    pub(super) fn check_range(&mut self, from: &Code, to: &Code, len: &Code, base: &Expr) {
        let rest = format!(
            " is out of bounds for {}, whose length is ",
            self.buffer_name(base)
        );
        let message = vec![
            text("range "),
            Phrase::Signed,
            text(".."),
            Phrase::Signed,
            text(rest),
            Phrase::Unsigned,
        ];
        self.check(
            "check_range",
            FindingKind::OutOfBounds,
            message,
            &[from, to, len],
        );
    }

    pub(super) fn check_same_length(&mut self, from: &Code, to: &Code) {
        let message = vec![
            text("`copy_from_slice` was given "),
            Phrase::Unsigned,
            text(" elements for a slice of "),
            Phrase::Unsigned,
        ];
        self.check("check_equal", FindingKind::Panic, message, &[from, to]);
    }

    pub(super) fn check_cast(&mut self, start: &Code, bytes: &Code, to: &str) {
        let message = vec![
            text("can't cast "),
            Phrase::Unsigned,
            text(format!(" bytes to `{to}`: they start ")),
            Phrase::Unsigned,
            text(" bytes past its alignment, and leave "),
            Phrase::Unsigned,
            text(" over"),
        ];
        self.check(
            &format!("check_cast<{to}>"),
            FindingKind::Misaligned,
            message,
            &[start, bytes],
        );
    }

    /// A value that Rust panics on if it is zero.
    pub(super) fn checked_nonzero(&mut self, value: Code, panic: &str) -> Code {
        if value.constant.is_some_and(|value| value != 0) || !self.checks_indices() {
            return value;
        }
        self.checking(
            "checked_nonzero",
            FindingKind::Panic,
            vec![text(panic)],
            &[&value],
        )
        .loosely(value.loose)
    }

    pub(super) fn checked_divisor(&mut self, divisor: Code) -> Code {
        self.checked_nonzero(divisor, "attempt to divide by zero")
    }

    /// A device function's `&mut` may be a local variable, on which the hardware has no atomics.
    pub(super) fn checked_atomic(&mut self, pointer: Code) -> Code {
        if !self.checks_indices() {
            return pointer;
        }
        let message = vec![text("an atomic on a local variable has no CUDA form")];
        self.checking(
            "checked_not_local",
            FindingKind::Unsupported,
            message,
            &[&pointer],
        )
    }
}
