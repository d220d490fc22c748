//! What a function says of itself when it is asked.

use std::any::type_name;
use std::collections::BTreeMap;

use super::tree::{Function, Question, Refusal};
use super::{Datum, Form};

/// Fills in the facts of one instantiation of a function.
pub type Describe = fn(&mut Facts);

/// What rustc knows of a name in a [`Function`].
#[derive(Clone, Debug)]
pub enum Answer {
    /// A type, and its name for messages.
    Type(Form, &'static str),
    /// A constant's type, the name of that, and its value.
    Constant(Form, &'static str, Datum),
    /// The callee is no device function.
    PlainFunction,
    /// The callee is this device function.
    DeviceFunction(Describe),
    /// The callee is a `#[device(recursive)]` function, whose type says no more.
    RecursiveFunction,
    /// The statement's `#[cfg]` holds.
    Present,
}

/// A function's tree, and the answers to its questions.
#[derive(Debug, Default)]
pub struct Facts {
    pub(crate) tree: Option<Result<&'static Function, &'static Refusal>>,
    /// Tells the instantiations of a generic function apart.
    pub(crate) instance: &'static str,
    pub(crate) answers: BTreeMap<Question, Answer>,
}

impl Facts {
    /// Gives the tree.
    pub fn tree(&mut self, function: &'static Function) {
        self.tree = Some(Ok(function));
    }

    /// Says why there is no tree.
    pub fn refuse(&mut self, refusal: &'static Refusal) {
        self.tree = Some(Err(refusal));
    }

    /// Answers one of the tree's questions.
    pub fn answer(&mut self, question: Question, answer: Answer) {
        self.answers.insert(question, answer);
    }
}

/// Names the closure that describes a device function. A caller knows only the callee's type, so
/// the closure has to be made from nothing.
///
/// # Safety
///
/// Whatever the closure captures must be free for anyone to make, as slots are.
pub unsafe trait CapturesOnlySlots {
    /// The closure's type.
    type Closure: Fn(&mut Facts) + Copy;
}

/// Calls the closure that `D` names.
pub fn describe<D: CapturesOnlySlots>(facts: &mut Facts) {
    assert_eq!(size_of::<D::Closure>(), 0, "a slot has no size");
    facts.instance = type_name::<D::Closure>();
    // SAFETY: the closure has no bytes, and `CapturesOnlySlots` promises that it proves nothing.
    let closure: D::Closure = unsafe { std::mem::zeroed() };
    closure(facts);
}
