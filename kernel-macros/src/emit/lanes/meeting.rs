//! The built-ins: atomics within a phase, and barriers and warp functions between phases.

use proc_macro2::{Span, TokenStream};
use syn::{Expr, ExprCall, Ident};

use super::facts::{Finding, Key};
use super::frames::Exit;
use super::value::{Data, Pointer, Shape, Value};
use super::{Lowered, Lowering, refuse};
use crate::syntax::builtin::Builtin;
use crate::syntax::{Extent, Role};

fn word(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

impl Lowering<'_> {
    pub(super) fn builtin(
        &mut self,
        builtin: Builtin,
        name: &Ident,
        call: &ExprCall,
        wanted: bool,
    ) -> Lowered {
        if !builtin.parameters().1.contains(&call.args.len()) {
            return refuse(call, "a built-in has the wrong number of arguments");
        }
        let spot = self.spots.unique(Extent::of(call), &name.to_string());
        if builtin.takes_place() {
            return self.atomic(builtin, name, call, &spot);
        }
        let (operands, gang) = (self.operand_list(&call.args)?, self.gang());
        if !matches!(builtin, Builtin::FenceBlock | Builtin::FenceDevice) {
            self.needs_the_block(call)?;
        }
        match builtin {
            Builtin::GridSync if self.function.role == Role::Device => {
                refuse(call, "a device function calls `grid_sync()`")
            }
            Builtin::GridSync => {
                self.facts.find(Finding::SyncsGrid);
                self.lift_all();
                self.partial_meetings.clear();
                let masks = self.masks();
                self.between_phases(code!(context.grid_sync(#masks, #spot).await;));
                Ok(Value::Unit)
            }
            Builtin::Nanosleep => refuse(call, "`__nanosleep` is for a thread that waits"),
            Builtin::FenceBlock => Ok(Value::Unit),
            Builtin::FenceDevice => {
                self.emit(Shape::Gang, code!(#gang.fence();));
                Ok(Value::Unit)
            }
            Builtin::SyncThreads | Builtin::CountingBarrier(_) => {
                Ok(self.barrier(builtin, operands.first(), &spot))
            }
            _ => {
                self.note_warp_function(name, call)?;
                let result = self.warp_function(builtin, &operands, &spot);
                Ok(if wanted { result } else { Value::Unit })
            }
        }
    }

    fn atomic(
        &mut self,
        builtin: Builtin,
        name: &Ident,
        call: &ExprCall,
        spot: &TokenStream,
    ) -> Lowered {
        let mut values = self.values(&call.args)?.into_iter();
        let Some(Value::Pointer(pointer)) = values.next() else {
            return refuse(call, "an atomic is not on device memory");
        };
        let operands = values
            .zip(call.args.iter().skip(1))
            .map(|(value, expr): (_, &Expr)| self.data(value, expr))
            .collect::<Lowered<Vec<_>>>()?;
        let (rt, gang, Pointer { code: place, .. }) = (self.rt, self.gang(), &pointer);
        if builtin == Builtin::AtomicLoad {
            let (slot, view) = (self.slot("LANES"), self.view(&pointer));
            let values = self.temporary(Shape::Lanes, &code!(#gang.atomic_load(#slot, #view)));
            return Ok(Value::Data(Data {
                primitive: true,
                ..values
            }));
        }
        if builtin == Builtin::AtomicStore {
            let values = self.lanes(&operands[0]);
            self.emit(Shape::Gang, code!(#gang.atomic_store(#place, &#values);));
            return Ok(Value::Unit);
        }
        let (operands, slot) = (
            operands
                .iter()
                .map(|operand| self.lanes(operand))
                .collect::<Vec<_>>(),
            self.slot("LANES"),
        );
        let old = match &operands[..] {
            [operand] => {
                let operation = word(&name.to_string());
                code!(#gang.atomic(#slot, #place, #rt::operations::#operation, &#operand, #spot))
            }
            _ => code!(#gang.atomic_cas(#slot, #place, #(&#operands,)* #spot)),
        };
        Ok(Value::Data(Data {
            primitive: true,
            ..self.temporary(Shape::Lanes, &old)
        }))
    }

    fn barrier(&mut self, builtin: Builtin, predicate: Option<&Data>, spot: &TokenStream) -> Value {
        self.lift_all();
        self.partial_meetings.clear();
        let (gang, masks) = (self.gang(), self.masks());
        let (Builtin::CountingBarrier(method), Some(predicate)) = (builtin, predicate) else {
            // Threads that have returned are missing too, but they owe nothing.
            let for_all = self.function.role == Role::Kernel && self.innermost_branch().is_none();
            let method = word(if for_all {
                "barrier_for_all"
            } else {
                "barrier"
            });
            self.between_phases(code!(block.#method(#masks, #spot);));
            return Value::Unit;
        };
        let (ayes, mask, method, slot) = (
            self.fresh("ayes"),
            self.mask(predicate),
            word(method),
            self.slot("COPY"),
        );
        let mask = self.temporary(Shape::Mask, &mask).code;
        self.declare_masks(&ayes);
        self.emit(Shape::Block, code!(#ayes.clear();));
        self.emit(Shape::Gang, code!(#ayes.set(#gang.only(#mask));));
        self.between_phases(TokenStream::new());
        Value::Data(Data {
            primitive: true,
            ..self.temporary(
                Shape::Block,
                &code!(#slot.uniform(block.tally(#masks, #ayes, #spot).#method())),
            )
        })
    }

    /// The innermost frame that some threads may be outside of without having returned.
    fn innermost_branch(&self) -> Option<Key> {
        self.frames[1..]
            .iter()
            .rfind(|frame| frame.masked && frame.exit != Some(Exit::Return))
            .map(|frame| frame.key)
    }

    /// From compute capability 7.0 on, lanes that miss one call may meet the others in a later one.
    fn note_warp_function(&mut self, name: &Ident, call: &ExprCall) -> Lowered<()> {
        self.lift_all();
        if name == "__activemask" {
            return Ok(());
        }
        if self.partial_meetings.iter().any(|(earlier, frame)| {
            earlier == name && self.frames.iter().all(|open| open.key != *frame)
        }) {
            return refuse(
                call,
                format!("this `{name}` may meet one in another branch"),
            );
        }
        self.partial_meetings
            .extend(self.innermost_branch().map(|frame| (name.clone(), frame)));
        Ok(())
    }

    /// A mask if `is_mask`, and otherwise a lane number or a width.
    fn warp_operand(&mut self, operand: Option<&Data>, absent: u32, is_mask: bool) -> TokenStream {
        let (rt, gang) = (self.rt, self.gang());
        match operand {
            None => code!(#rt::lanes::Operand::Same(#absent)),
            Some(uniform) if uniform.shape == Shape::Block => {
                let (code, make) = (
                    self.guarded(uniform),
                    word(if is_mask { "Same" } else { "number" }),
                );
                code!(#rt::lanes::Operand::#make(#code))
            }
            Some(varying) => {
                let (lanes, slot) = (self.lanes(varying), self.slot("INTEGER"));
                let ty = if is_mask { code!(u32) } else { code!(_) };
                self.emit(
                    Shape::Gang,
                    code!(if false { let _: #ty = #slot.is(#lanes.lane(0)); }),
                );
                let store = self.keep(&Data::new(Shape::Lanes, code!(#gang.low_bits(&#lanes))));
                code!(#rt::lanes::Operand::Each(#store.all()))
            }
        }
    }

    fn warp_function(&mut self, builtin: Builtin, operands: &[Data], spot: &TokenStream) -> Value {
        let (rt, active, mask) = (
            self.rt,
            self.masks(),
            self.warp_operand(operands.first(), u32::MAX, true),
        );
        if builtin == Builtin::SyncWarp {
            self.between_phases(code!(block.syncwarp(#active, #mask, #spot);));
            return Value::Unit;
        }
        let (values, results) = (
            operands.get(1).map(|value| self.keep(value)),
            self.new_store(),
        );
        let vote = |method: TokenStream, kind: &str| {
            let kind = word(kind);
            code!(block.#method(#rt::Vote::#kind, #active, #mask, #values.all(), #results.all_mut(), #spot);)
        };
        let statement = match builtin {
            Builtin::Shuffle(kind) => {
                let (kind, argument, width) = (
                    word(kind),
                    self.warp_operand(operands.get(2), 0, false),
                    self.warp_operand(operands.get(3), 32, false),
                );
                code!(context.shuffle(#rt::Shuffle::#kind, #active, [#mask, #argument, #width], #values.all(), #results.all_mut(), #spot);)
            }
            Builtin::Ballot => vote(code!(vote::<bool, u32>), "Ballot"),
            Builtin::Vote(kind) => vote(code!(vote::<bool, bool>), kind),
            Builtin::Match(kind) => vote(code!(vote::<_, u32>), kind),
            Builtin::Reduce(kind) => vote(code!(reduce), kind),
            _ => code!(block.activemask(#active, #results.all_mut());),
        };
        self.between_phases(statement);
        let primitive = !matches!(builtin, Builtin::Shuffle(_)) || operands[1].primitive;
        Value::Data(Data {
            primitive,
            ..self.temporary(Shape::Lanes, &code!(#results.get(gang)))
        })
    }
}
