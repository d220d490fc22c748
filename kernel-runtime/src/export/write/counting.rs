//! The head of a `for` over numbers, whose counter must not overflow past the last of them.

use super::value::exact;
use crate::export::code::{Code, Level};
use crate::export::ty::{Int, Ty};

const WIDE: Int = Int::new(64, true);

pub(super) struct Bounds {
    pub first: Code,
    pub end: Code,
    pub step: Option<Code>,
    pub is_inclusive: bool,
    pub is_reversed: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counting {
    /// In the numbers' own type.
    Plain,
    /// In 64 bits, for narrower numbers.
    Wider,
    /// With a flag that says whether there is another turn. A counter of 128 bits can crash NVRTC.
    Flagged,
}

impl Bounds {
    /// A launch must be exact. A reader expects the usual head, which trusts 64 bits to be enough.
    pub(super) fn counting(&self, int: Int, is_launch: bool) -> Counting {
        let step = self.step.as_ref().map_or(Some(1), |step| step.constant);
        let excess = step.map(|step| step - 1 + i128::from(self.is_inclusive));
        let furthest = self.end.constant.zip(excess).map(|(end, by)| end + by);
        let fits = |int: Int| furthest.map(|value| value <= int.max().cast_signed());
        if excess == Some(0) || fits(int) == Some(true) {
            Counting::Plain
        } else if is_launch || (int.bits == 64 && furthest.is_some()) || fits(WIDE) == Some(false) {
            Counting::Flagged
        } else if int.bits == 64 {
            Counting::Plain
        } else {
            Counting::Wider
        }
    }

    fn test(&self, counter: &Code) -> Code {
        counter.binary(if self.is_inclusive { "<=" } else { "<" }, &self.end)
    }

    pub(super) fn plain_head(&self, counter: &Code, int: Int) -> String {
        self.head(counter, int, exact(self.end.clone(), &Ty::Int(int)))
    }

    pub(super) fn wider_head(&self, counter: &Code) -> String {
        self.head(counter, WIDE, self.end.cast(WIDE.cpp()))
    }

    /// `typed_end` has the counter's type.
    fn head(&self, counter: &Code, int: Int, typed_end: Code) -> String {
        let (ty, first, test) = (int.cpp(), &self.first, self.test(counter));
        if self.is_reversed {
            let past = typed_end.plus(&Code::number(self.is_inclusive.into()));
            let first = first.at(Level::Sum);
            format!("for ({ty} {counter} = {past}; {counter}-- > {first};)")
        } else if let Some(step) = &self.step {
            format!("for ({ty} {counter} = {first}; {test}; {counter} += {step})")
        } else {
            format!("for ({ty} {counter} = {first}; {test}; ++{counter})")
        }
    }

    /// A reversed range needs this only if it is inclusive.
    pub(super) fn flagged_head(&self, counter: &Code, int: Int, flag: &str) -> String {
        let (start, any, next) = if self.is_reversed {
            let next = Code::call("step_down_to", [counter, &self.first]);
            (&self.end, counter.binary(">=", &self.first), next)
        } else {
            let helper = if self.is_inclusive {
                "step_up_to"
            } else {
                "step_below"
            };
            let step = self.step.clone().unwrap_or(Code::number(1));
            let next = Code::call(helper, [counter, &step, &self.end]);
            (&self.first, self.test(counter), next)
        };
        let ty = int.cpp();
        format!("for ({ty} {counter} = {start}, {flag} = {any}; {flag}; {flag} = {next})")
    }
}
