//! The types of the built-ins.

use super::{Inference, Inferred};
use crate::description::tree::Expr;
use crate::export::ty::Ty;

impl Inference<'_> {
    pub(super) fn builtin(&mut self, name: &str, args: &'static [Expr]) -> Inferred {
        self.effects.acts = true;
        if name.starts_with("atomic") {
            let place = self.infer(&args[0], None)?.target().clone();
            args[1..]
                .iter()
                .try_for_each(|operand| self.expect(operand, &place))?;
            return Ok(if name == "atomicStore" {
                Ty::UNIT
            } else {
                place
            });
        }
        let value = self.any_type();
        let (params, output) = match name {
            "__syncthreads_count" => (vec![Ty::Bool], Ty::USIZE),
            "__syncthreads_and" | "__syncthreads_or" => (vec![Ty::Bool], Ty::Bool),
            "__activemask" | "__ballot_sync" => (vec![Ty::U32, Ty::Bool], Ty::U32),
            "__any_sync" | "__all_sync" => (vec![Ty::U32, Ty::Bool], Ty::Bool),
            "__match_any_sync" | "__match_all_sync" => (vec![Ty::U32, value], Ty::U32),
            "__syncwarp" => (vec![Ty::U32], Ty::UNIT),
            _ if name.ends_with("_sync") && name != "grid_sync" => {
                (vec![Ty::U32, value.clone()], value)
            }
            _ => (Vec::new(), Ty::UNIT),
        };
        for (at, argument) in args.iter().enumerate() {
            match params.get(at) {
                Some(param) => self.expect(argument, param)?,
                None => drop(self.operand(argument)?),
            }
        }
        Ok(output)
    }
}
