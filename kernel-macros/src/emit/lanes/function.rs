//! A function's parameters and result, and the closure around its body.

use proc_macro2::TokenStream;
use quote::ToTokens;
use syn::{Ident, Pat, ReceiverKind, ReturnType};

use super::facts::{Finding, Key};
use super::frames::{Exit, label};
use super::value::{Data, Pointer, Shape, Spread, Value};
use super::variable::Binding;
use super::{Closure, Lowered, Lowering, Strategy, generated, refuse};
use crate::analysis::known;
use crate::syntax::{Param, ParamKind, Role, mentions};

impl Lowering<'_> {
    /// A kernel's closure runs block after block, and a device function's makes one call.
    pub(super) fn function(&mut self) -> Lowered<Closure> {
        let (body, lowered) = self.captured(self.strategy != Strategy::OneGang, Self::body);
        lowered?;
        let (setup, root) = (&self.out.setup, generated("masks", 0));
        let common = code! {
            let (block_dim, grid_dim, mut turns) = (block.block_dim(), block.grid_dim(), 0u16);
        };
        let one_block = code!(let block_idx = block.block_idx(); #body);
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
        })
    }

    fn body(&mut self) -> Lowered<()> {
        let function = self.function;
        let first = usize::from(function.receiver.is_some());
        self.receiver()?;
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
        if output.is_some() && !matches!(result, Value::Never) {
            let result = self.data(result, &function.output)?;
            let statement = if self.strategy == Strategy::OneGang {
                let lanes = self.lanes(&result);
                code!(entry.give_back(gang, &#lanes);)
            } else {
                let store = self.keep(&result);
                code!(entry.give_back_all(#store.all());)
            };
            self.between_phases(statement);
        }
        Ok(())
    }

    fn receiver(&mut self) -> Lowered<()> {
        let Some(receiver) = &self.function.receiver else {
            return Ok(());
        };
        let slot = self.slot("LANES");
        let (packed, borrowed) = match &receiver.kind {
            ReceiverKind::Value => (code!(arguments.0), false),
            ReceiverKind::Reference(_, _, None) => (code!(#slot.copied(arguments.0)), true),
            _ => {
                return refuse(
                    receiver,
                    "a device method that takes `&mut self` runs on threads",
                );
            }
        };
        let value = self.varying_argument(&slot, 0, &packed, false);
        let binding = match receiver.mutability {
            _ if borrowed => Binding::Borrowed(value),
            Some(_) => {
                Binding::Variable(self.declare(Key::of(receiver), Some(value), None, receiver)?)
            }
            None => Binding::Fixed(value),
        };
        self.scopes
            .declare(&Ident::from(receiver.self_token), binding);
        Ok(())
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
