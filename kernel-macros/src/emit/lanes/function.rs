//! A function's parameters and result, and the closure around its body.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Expr, Ident, Pat, ReceiverKind, ReturnType};

use super::facts::{Finding, Key};
use super::frames::{Exit, label};
use super::local::Borrow;
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::variable::{Binding, Variable};
use super::{Closure, Lowered, Lowering, Strategy, generated, refuse};
use crate::analysis::known;
use crate::syntax::{Function, Param, ParamKind, Role, as_name, mentions};

/// A longer tuple can't be a call's result.
pub(super) const MOST_PARTS: usize = 4;

pub(super) fn borrow_of_self(function: &Function) -> Option<Borrow> {
    match function.receiver.as_ref()?.kind {
        ReceiverKind::Reference(_, _, None) => Some(Borrow::Shared),
        ReceiverKind::Reference(_, _, Some(_)) => Some(Borrow::Mutable),
        _ => None,
    }
}

impl Lowering<'_> {
    /// A kernel's closure runs block after block, and a device function's makes one call.
    pub(super) fn function(&mut self) -> Lowered<Closure> {
        let (body, lowered) = self.captured(self.strategy != Strategy::OneGang, Self::body);
        lowered?;
        let (setup, root) = (&self.out.setup, generated("masks", 0));
        let common = code! {
            let (block_dim, grid_dim, mut turns) = (block.block_dim(), block.grid_dim(), 0u16);
        };
        let mut one_block = code!(let block_idx = block.block_idx(); #body);
        if self.counts_turns && self.function.role == Role::Device {
            one_block = code!(turns = block.turns.get(); #one_block block.turns.set(turns););
        }
        let kernel = |blocks: TokenStream| {
            code!(|context, ()| {
                let block = context.block;
                let #root = context.adopt(block.everyone());
                #common #setup #blocks
            })
        };
        let syncs_grid = self.facts.has(Finding::SyncsGrid);
        let (taker, code) = match (self.function.role, self.strategy) {
            (Role::Kernel, _) if syncs_grid => (code!(run_grid), kernel(one_block)),
            (Role::Kernel, _) => (
                code!(run_lanes),
                kernel(code!(while block.advance() { #one_block })),
            ),
            (Role::Device, Strategy::OneGang) => {
                let (all, label) = (generated("gang", 0), label(0));
                let code = code!(move |gang, (mut entry, arguments)| {
                    let (block, mut #all) = (gang.block, gang);
                    #common #setup #label: { #one_block }
                });
                (code!(gang_form), code)
            }
            (Role::Device, _) => {
                let code = code!(move |context, (mut entry, arguments)| {
                    let (block, #root) = (context.block, context.adopt(entry.active));
                    #common #setup #one_block
                });
                (code!(block_form), code)
            }
        };
        Ok(Closure {
            code,
            taker,
            asyncness: syncs_grid.then(Default::default),
            slots: std::mem::take(&mut self.slots),
            hopes: self.hopes,
            loop_on_call: self.loop_on_call,
        })
    }

    fn body(&mut self) -> Lowered<()> {
        let function = self.function;
        let first = usize::from(function.receiver.is_some());
        let lent_self = self.receiver()?;
        for (position, param) in (first..).zip(&function.params) {
            self.parameter(param, position)?;
        }
        let output = match &function.output {
            ReturnType::Type(_, ty) if ty.to_token_stream().to_string() != "()" => Some(&**ty),
            _ => None,
        };
        let key = Key::of(&function.body);
        let result = self.labelled(key, Exit::Return, output.is_some(), output, |lowering| {
            let value = lowering.block(&function.body, output.is_some())?;
            if function.role == Role::Kernel && lowering.at_block_level() {
                let masks = lowering.masks();
                lowering.between_phases(code!(block.finish(#masks);));
            }
            Ok(value)
        })?;
        let parts = match result {
            Value::Tuple(parts) if parts.len() <= MOST_PARTS => parts,
            Value::Never | Value::Unit => Vec::new(),
            whole => vec![whole],
        };
        for (number, part) in parts.into_iter().enumerate() {
            let part = self.data(part, &function.output)?;
            let statement = if self.strategy == Strategy::OneGang {
                let lanes = self.lanes(&part);
                code!(entry.give_back(#number, gang, &#lanes);)
            } else {
                let store = self.keep(&part);
                code!(entry.give_back_all(#number, #store.all());)
            };
            self.between_phases(statement);
        }
        // A variable is lent only within a phase.
        if let (Some(variable), Strategy::OneGang) = (lent_self, self.strategy) {
            let value = self.read(variable);
            let value = self.data(value, &function.name)?;
            let lanes = self.lanes(&value);
            self.emit(
                Shape::Gang,
                code!(entry.give_self_back(gang, &#lanes, &mut *arguments.0);),
            );
        }
        Ok(())
    }

    /// Binds `self` to a copy of the receiver, and returns its variable if that must go back.
    fn receiver(&mut self) -> Lowered<Option<Variable>> {
        let Some(receiver) = &self.function.receiver else {
            return Ok(None);
        };
        let (slot, borrow) = (self.slot("LANES"), borrow_of_self(self.function));
        let packed = match (&receiver.kind, borrow) {
            (ReceiverKind::Value, _) => code!(arguments.0),
            (_, Some(_)) => code!(#slot.copied(&*arguments.0)),
            _ => return refuse(receiver, "`self` has a type written out"),
        };
        let value = self.varying_argument(&slot, 0, &packed, false);
        let (name, is_lent) = (
            Ident::from(receiver.self_token),
            borrow == Some(Borrow::Mutable),
        );
        if !is_lent && receiver.mutability.is_none() {
            self.scopes.declare(&name, Binding::Fixed(value));
            return Ok(None);
        }
        let variable = self.declare(Key::of(receiver), Some(value), None, receiver)?;
        self.scopes.declare(&name, Binding::Variable(variable));
        Ok(is_lent.then_some(variable))
    }

    /// How the receiver is borrowed, if the expression is a `self` that is a reference.
    pub(super) fn borrowed_self(&self, expr: &Expr) -> Option<Borrow> {
        borrow_of_self(self.function).filter(|_| as_name(expr).is_some_and(|name| name == "self"))
    }

    fn parameter(&mut self, param: &Param, position: usize) -> Lowered<()> {
        if !matches!(param.pattern, Pat::Ident(_) | Pat::Wild(_)) {
            return refuse(&param.pattern, "a parameter is taken apart by a pattern");
        }
        if mentions(param.ty.to_token_stream(), |word| {
            word.to_string().starts_with("Range")
        }) {
            return refuse(&param.ty, "a range is passed as a value");
        }
        let (name, at) = (generated("parameter", position), syn::Index::from(position));
        let (in_kernel, primitive) = (
            self.function.role == Role::Kernel,
            known::primitive(&param.ty).is_some(),
        );
        let argument = match param.kind {
            ParamKind::Value if !in_kernel => {
                let slot = self.slot("LANES");
                let value =
                    self.varying_argument(&slot, position, &code!(arguments.#at), primitive);
                return self.bind(&param.pattern, Some(value));
            }
            _ if !in_kernel => code!(arguments.#at),
            ParamKind::Value => code!(args.#at),
            ParamKind::Read => code!(args.#at.get()),
            ParamKind::Write => code!(args.#at.view()),
        };
        self.out.setup.extend(code!(let #name = #argument;));
        let value = if param.kind == ParamKind::Value {
            Value::Data(Data {
                primitive,
                stable: true,
                ..Data::new(Shape::Block, code!(#name))
            })
        } else {
            let (real, writable) = (
                in_kernel && param.kind == ParamKind::Read,
                param.kind == ParamKind::Write,
            );
            Value::Pointer(Pointer {
                spread: Spread::Block,
                code: code!(#name),
                real,
                writable,
                ty: Some(param.ty.clone()),
            })
        };
        self.bind(&param.pattern, Some(value))
    }

    /// The callee can't know which arguments its caller's threads share, so it assumes none.
    fn varying_argument(
        &mut self,
        slot: &Ident,
        position: usize,
        packed: &TokenStream,
        primitive: bool,
    ) -> Value {
        let values = if self.strategy == Strategy::OneGang {
            code!(entry.argument(#slot, #position, #packed))
        } else {
            let store = generated("argument", position);
            let arguments =
                code!(let #store = entry.arguments(context, #slot, #position, #packed););
            self.out.setup.extend(arguments);
            code!(#store.get(gang))
        };
        Value::Data(Data {
            primitive,
            ..self.temporary(Shape::Lanes, &values)
        })
    }
}
