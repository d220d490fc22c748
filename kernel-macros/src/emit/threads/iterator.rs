//! Iterators over views. Their items are values, but they may be spelled as on a slice.

use syn::{Expr, ExprMethodCall, Ident, Pat};

use super::Rewriter;
use super::class::Class;
use crate::syntax::{root_name, unwrapped};

/// Adapters whose items hold references only if their receiver's do.
const KEEPING: &[&str] = &[
    "enumerate",
    "filter",
    "rev",
    "skip",
    "skip_while",
    "step_by",
    "take",
    "take_while",
];

/// Adapters that take a second iterator.
const JOINING: &[&str] = &["chain", "zip"];

/// Methods whose closure is given each item as its last parameter.
const CONSUMING: &[&str] = &[
    "all",
    "any",
    "filter_map",
    "find_map",
    "flat_map",
    "fold",
    "for_each",
    "map",
    "position",
];

fn is_among(method: &Ident, names: &[&str]) -> bool {
    names.iter().any(|name| method == name)
}

impl Rewriter<'_> {
    /// Whether an expression that is not yet rewritten is a view, or an iterator over views alone.
    pub(super) fn iterates_by_value(&self, expr: &Expr) -> bool {
        let Expr::MethodCall(call) = unwrapped(expr) else {
            return self.is_in_view(expr);
        };
        let method = &call.method;
        if is_among(method, &["iter", "into_iter"]) {
            return self.is_in_view(&call.receiver);
        }
        let joins_views = || {
            is_among(method, JOINING) && call.args.iter().all(|other| self.iterates_by_value(other))
        };
        (is_among(method, KEEPING) || joins_views()) && self.iterates_by_value(&call.receiver)
    }

    fn is_in_view(&self, place: &Expr) -> bool {
        let binding = root_name(place).and_then(|name| self.scopes.get(name));
        matches!(binding.map(|it| &it.class), Some(Class::Pointer(memory) | Class::Place(memory)) if memory.is_view())
    }

    /// Makes `zip(view)` and `map(|&item| ..)` work, before the call is rewritten.
    pub(super) fn respell_iteration(&self, it: &mut ExprMethodCall) {
        if !matches!(
            unwrapped(&it.receiver),
            Expr::MethodCall(_) | Expr::Range(_)
        ) {
            return;
        }
        match it.args.last_mut() {
            Some(other) if is_among(&it.method, JOINING) && self.is_in_view(other) => {
                *other = syn::parse_quote!((#other).iter());
            }
            Some(Expr::Closure(closure))
                if is_among(&it.method, CONSUMING) && self.iterates_by_value(&it.receiver) =>
            {
                closure
                    .inputs
                    .last_mut()
                    .into_iter()
                    .for_each(drop_references);
            }
            _ => {}
        }
    }
}

/// Turns `(i, &value)` into `(i, value)`.
pub(super) fn drop_references(pattern: &mut Pat) {
    match pattern {
        Pat::Reference(reference) if reference.mutability.is_none() => {
            *pattern = (*reference.pat).clone()
        }
        Pat::Tuple(tuple) => tuple.elems.iter_mut().for_each(drop_references),
        _ => {}
    }
}
