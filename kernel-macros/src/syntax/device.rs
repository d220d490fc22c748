//! `#[device]` and what a device function may not do.

use proc_macro2::{TokenStream, TokenTree};
use quote::quote;
use syn::visit::{self, Visit};
use syn::{Error, Expr, Ident, Item, ReturnType, Type};

use super::{Function, ParamKind, Role, as_name, unwrapped, unwrapped_type};

pub(crate) struct DeviceFunction {
    pub(crate) function: Function,
    pub(crate) recursive: bool,
    /// False for a method that a trait only declares.
    pub(crate) has_body: bool,
}

impl DeviceFunction {
    pub(crate) fn parse(attribute: TokenStream, item: TokenStream) -> syn::Result<Self> {
        let recursive = match syn::parse2::<Option<Ident>>(attribute.clone()) {
            Ok(None) => false,
            Ok(Some(option)) if option == "recursive" => true,
            _ => {
                return Err(Error::new_spanned(
                    attribute,
                    "the only option of `#[device]` is `recursive`",
                ));
            }
        };
        let mut tokens: Vec<_> = item.into_iter().collect();
        let has_body = tokens
            .pop_if(|last| matches!(last, TokenTree::Punct(end) if end.as_char() == ';'))
            .is_none();
        let body = (!has_body).then(|| quote!({}));
        Ok(Self {
            function: Function::parse(quote!(#(#tokens)* #body), Role::Device)?,
            recursive,
            has_body,
        })
    }

    /// The errors after which the signature is still of use to callers.
    pub(crate) fn check(&self) -> syn::Result<()> {
        let function = &self.function;
        if let ReturnType::Type(_, ty) = &function.output
            && let Type::Reference(reference) = unwrapped_type(ty)
            && reference
                .lifetime
                .as_ref()
                .is_none_or(|lifetime| lifetime.ident != "static")
            && function
                .params
                .iter()
                .any(|param| param.kind != ParamKind::Value)
        {
            let message = "a device function can't return a reference into memory; return the value, or an index that the caller slices with";
            return Err(Error::new_spanned(ty, message));
        }
        if self.recursive {
            return function.shared.first().map_or(Ok(()), |shared| {
                Err(Error::new(shared.name.span(), "a recursive device function can't declare shared memory; declare it in the caller and pass it in"))
            });
        }
        let mut finder = SelfCall {
            function,
            found: None,
        };
        finder.visit_block(&function.body);
        finder.found.map_or(Ok(()), |call| {
            Err(Error::new_spanned(
                call,
                format!(
                    "`{}` calls itself; declare it with `#[device(recursive)]`",
                    function.name
                ),
            ))
        })
    }
}

struct SelfCall<'a> {
    function: &'a Function,
    found: Option<&'a Expr>,
}

impl<'a> Visit<'a> for SelfCall<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        let name = &self.function.name;
        let calls_itself = match expr {
            Expr::Call(call) => match unwrapped(&call.func) {
                Expr::Path(callee) if callee.qself.is_none() => {
                    let mut names = callee
                        .path
                        .segments
                        .iter()
                        .map(|segment| &segment.ident)
                        .rev();
                    names.next() == Some(name)
                        && names
                            .next()
                            .map_or(self.function.receiver.is_none(), |owner| owner == "Self")
                }
                _ => false,
            },
            Expr::MethodCall(call) => {
                call.method == *name
                    && as_name(&call.receiver).is_some_and(|receiver| receiver == "self")
            }
            _ => false,
        };
        if calls_itself {
            self.found.get_or_insert(expr);
        }
        visit::visit_expr(self, expr);
    }

    fn visit_item(&mut self, _: &'a Item) {}
}
