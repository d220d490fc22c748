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
}

/// A function's tree, and the answers to its questions.
#[derive(Clone, Debug, Default)]
pub struct Facts {
    pub(crate) tree: Option<Result<&'static Function, &'static Refusal>>,
    /// Tells the instantiations of a generic function apart.
    pub(crate) instance: &'static str,
    pub(crate) answers: BTreeMap<Question, Answer>,
    /// Where the parts of each tuple among a kernel's parameters are, by the parameter's position.
    pub(crate) tuples: BTreeMap<usize, Vec<usize>>,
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

    /// Gives the offsets of a parameter's parts, and of theirs if they are tuples too.
    pub fn lay_out_tuple(&mut self, parameter: usize, offsets: &[usize]) {
        self.tuples.insert(parameter, offsets.to_vec());
    }

    /// Answers one of the tree's questions.
    pub fn answer(&mut self, question: Question, answer: Answer) {
        self.answers.insert(question, answer);
    }

    pub(crate) fn of(describe: Describe) -> Self {
        let mut facts = Self::default();
        describe(&mut facts);
        facts
    }

    /// Whether one function in C++ can stand for both. rustc instantiates a device function anew for
    /// each kind of memory and each closure that it is given, and C++ needn't.
    pub(crate) fn is_twin_of(&self, other: &Self) -> bool {
        self.matches(other, &mut Vec::new())
    }

    /// `assumed` holds the pairs that are being compared already, since calls may form a cycle.
    fn matches(&self, other: &Self, assumed: &mut Vec<(*const Function, [&str; 2])>) -> bool {
        let (Some(Ok(tree)), Some(Ok(other_tree))) = (self.tree, other.tree) else {
            return false;
        };
        // Each instantiation has shared memory of its own.
        if !std::ptr::eq(tree, other_tree)
            || (tree.declares_shared && self.instance != other.instance)
        {
            return false;
        }
        let pair = (std::ptr::from_ref(tree), [self.instance, other.instance]);
        if assumed.contains(&pair) {
            return true;
        }
        assumed.push(pair);
        let mut answers = self.answers.values().zip(other.answers.values());
        answers.all(|answers| match answers {
            (Answer::Type(one, _), Answer::Type(other, _)) => one == other,
            (Answer::Constant(form, _, one), Answer::Constant(other_form, _, other)) => {
                form == other_form && one == other
            }
            (Answer::DeviceFunction(one), Answer::DeviceFunction(other)) => {
                Self::of(*one).matches(&Self::of(*other), assumed)
            }
            (one, other) => matches!((one, other), (Answer::PlainFunction, Answer::PlainFunction)),
        })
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
