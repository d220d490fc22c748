//! Spells `replace`, `take` and an imported `swap` as `mem::swap`, which every form of a body knows.

use proc_macro2::Span;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprCall, Ident, Item, PatIdent, parse_quote, parse_quote_spanned};

use super::{Function, as_name, unwrapped};
use crate::source_file::Neighbours;

const NAMES: [&str; 3] = ["swap", "replace", "take"];

pub(super) fn respell(function: &mut Function) {
    let mut calls = Calls {
        neighbours: &function.neighbours,
        variables: function
            .params
            .iter()
            .filter_map(|it| it.name().cloned())
            .collect(),
        shared: function.shared.iter().map(|it| &it.name).collect(),
        imports: Vec::new(),
    };
    calls.visit_block_mut(&mut function.body);
    // The user's import must still count as used.
    let imports = calls.imports.into_iter();
    function
        .items
        .extend(imports.map(|path| parse_quote!(#[allow(unused_imports)] use #path as _;)));
}

struct Calls<'a> {
    neighbours: &'a Neighbours,
    variables: Vec<Ident>,
    shared: Vec<&'a Ident>,
    imports: Vec<syn::Path>,
}

impl Calls<'_> {
    fn respelled(&mut self, call: &ExprCall) -> Option<Expr> {
        let Expr::Path(callee) = unwrapped(&call.func) else {
            return None;
        };
        let mut segments = callee.path.segments.iter().rev();
        let last = segments.next().filter(|last| last.arguments.is_none())?;
        let name = NAMES.into_iter().find(|name| last.ident == name)?;
        let mut swap = callee.path.clone();
        match segments.next() {
            Some(module) if module.ident == "mem" => {
                swap.segments.last_mut()?.ident = Ident::new("swap", last.ident.span());
            }
            None if !self.variables.contains(&last.ident)
                && self.neighbours.imports_from_mem(&last.ident) =>
            {
                swap = parse_quote_spanned!(last.ident.span()=> ::core::mem::swap);
            }
            _ => return None,
        }
        self.imports.push(callee.path.clone());
        let span = Span::mixed_site().located_at(last.ident.span());
        let mut swap = ExprCall {
            func: parse_quote!(#swap),
            ..call.clone()
        };
        let value = match (name, call.args.len()) {
            ("swap", _) => return Some(Expr::Call(swap)),
            _ if !self.may_be_memory(call.args.first()?) => return None,
            ("replace", 2) => call.args[1].clone(),
            ("take", 1) => parse_quote_spanned!(span=> ::core::default::Default::default()),
            _ => return None,
        };
        let place = &call.args[0];
        // The place comes first, where that could show.
        let (first, place): (Option<syn::Stmt>, Expr) =
            if has_effects(place) || has_effects(&value) && name != "take" {
                (
                    Some(parse_quote_spanned!(span=> let place = #place;)),
                    parse_quote_spanned!(span=> place),
                )
            } else {
                (None, place.clone())
            };
        swap.args = parse_quote_spanned!(span=> #place, &mut old);
        Some(parse_quote_spanned!(span=> ({ #first let mut old = #value; #swap; old })))
    }

    /// A local variable is left alone, since the new value may have to be coerced to its type.
    fn may_be_memory(&self, reference: &Expr) -> bool {
        match unwrapped(reference) {
            Expr::Reference(it) => as_name(&it.expr).is_none_or(|name| self.shared.contains(&name)),
            _ => true,
        }
    }
}

fn has_effects(expr: &Expr) -> bool {
    struct Finder(bool);
    impl Visit<'_> for Finder {
        fn visit_expr(&mut self, expr: &Expr) {
            self.0 |= matches!(expr, Expr::Call(_) | Expr::MethodCall(_) | Expr::Macro(_));
            visit::visit_expr(self, expr);
        }

        fn visit_block(&mut self, _: &syn::Block) {
            self.0 = true;
        }
    }
    let mut finder = Finder(false);
    finder.visit_expr(expr);
    finder.0
}

impl VisitMut for Calls<'_> {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Call(call) = expr
            && let Some(respelled) = self.respelled(call)
        {
            *expr = respelled;
        }
    }

    fn visit_pat_ident_mut(&mut self, binding: &mut PatIdent) {
        self.variables.push(binding.ident.clone());
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
