//! The checks of a kernel that the runtime launches. Source for a reader has none.

use super::value::Value;
use super::{CALLS_LEFT, STATUS, Writer};
use crate::description::tree::{Expr, Kind};
use crate::diagnostic::FindingKind;
use crate::export::code::{Code, list};
use crate::export::constants::integer;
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

    /// The length of a range that has `any` numbers wraps to zero if it has them all.
    pub(super) fn check_countable(&mut self, any: &Code, count: &Code) {
        let holds = any
            .not()
            .binary("||", &count.binary("!=", &Code::number(0)));
        let message = "an iterator over all 64-bit numbers has no CUDA form; \
                       write it as a `for` loop over the range itself";
        self.check(
            "check_that",
            FindingKind::Unsupported,
            vec![text(message)],
            &[&holds],
        );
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

    /// Has Rust's `panic` raised unless the operands pass the test. They can be used again after it.
    fn require<const N: usize>(
        &mut self,
        operands: [Code; N],
        ty: &Ty,
        test: impl FnOnce(&[Code; N]) -> Code,
        panic: &str,
    ) -> [Code; N] {
        if !self.checks_indices() {
            return operands;
        }
        let operands = operands.map(|code| self.reusable(Value::One(code), ty).code());
        self.check(
            "check_that",
            FindingKind::Panic,
            vec![text(panic)],
            &[&test(&operands)],
        );
        operands
    }

    pub(super) fn checked_division(&mut self, mut operands: [Code; 2], int: Int) -> [Code; 2] {
        if int.signed && operands[1].constant.is_none_or(|divisor| divisor == -1) {
            let fits = |[dividend, divisor]: &[Code; 2]| {
                let is_other = dividend.binary("!=", &integer(int, int.max() + 1));
                is_other.binary("||", &divisor.binary("!=", &integer(int, u128::MAX)))
            };
            operands = self.require(
                operands,
                &Ty::Int(int),
                fits,
                "attempt to divide with overflow",
            );
        }
        let [dividend, divisor] = operands;
        [
            dividend,
            self.checked_nonzero(divisor, "attempt to divide by zero"),
        ]
    }

    /// The receiver and the arguments of a number's method, which may panic on them in any build.
    pub(super) fn checked_operands(
        &mut self,
        method: &str,
        codes: Vec<Code>,
        ty: &Ty,
    ) -> Vec<Code> {
        let above = |operator| move |[x]: &[Code; 1]| x.binary(operator, &Code::number(0));
        match (method, ty, &codes[..]) {
            (
                "div_ceil" | "div_euclid" | "rem_euclid" | "next_multiple_of",
                Ty::Int(int),
                [a, b],
            ) => self.checked_division([a.clone(), b.clone()], *int).into(),
            ("ilog2" | "ilog10", _, [x]) => {
                let panic = "argument of integer logarithm must be positive";
                self.require([x.clone()], ty, above(">"), panic).into()
            }
            ("isqrt", Ty::Int(Int { signed: true, .. }), [x]) => {
                let panic = "argument of integer square root cannot be negative";
                self.require([x.clone()], ty, above(">="), panic).into()
            }
            ("clamp", _, [x, min, max]) => {
                let are_ordered = |[min, max]: &[Code; 2]| min.binary("<=", max);
                let bounds = [min.clone(), max.clone()];
                let [min, max] =
                    self.require(bounds, ty, are_ordered, "`clamp` was given min > max");
                vec![x.clone(), min, max]
            }
            _ => codes,
        }
    }

    /// The statement that ends a launch with a time limit once that has passed.
    pub(super) fn time_check(&mut self, turns: &str) -> Option<String> {
        let limit = self.module.settings.launch?.time_limit?;
        let nanoseconds = integer(Int::new(64, false), limit.as_nanos().min(u64::MAX.into()));
        let message = vec![text(format!("ran past its time limit of {limit:?}"))];
        let args = [&Code::atom(turns), &nanoseconds];
        let call = self.checking("check_time", FindingKind::Timeout, message, &args);
        Some(format!("{call};"))
    }

    /// What a launch passes to a device function after its own arguments.
    pub(super) fn hidden_arguments(&mut self) -> Vec<Code> {
        let mut codes = Vec::from_iter(self.module.settings.launch.map(|_| Code::atom(STATUS)));
        if self.module.recurses && !codes.is_empty() {
            let message = vec![text("a thread's calls are nested too deeply for its stack")];
            let kind = FindingKind::OutOfResources;
            codes.push(self.checking("one_call_deeper", kind, message, &[&Code::atom(CALLS_LEFT)]));
        }
        codes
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
