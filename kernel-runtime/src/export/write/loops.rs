//! Loops.

use super::control::{Destination, Target};
use super::counting::{Bounds, Counting};
use super::value::{Value, counting_head};
use super::{STATUS, Writer, braced, pattern};
use crate::description::tree::{Expr, Header, Kind, Loop, Pattern, Range, VariableId};
use crate::export::code::Code;
use crate::export::infer::Effects;
use crate::export::ty::{Int, Ty};

/// How a `for` runs through a range, if it is a way that C has too.
#[derive(Clone, Copy)]
enum Walk {
    Up,
    Down,
    By(&'static Expr),
}

fn walk(values: &'static Expr) -> Option<(&'static Range, Walk)> {
    let (range, walk) = match &values.2 {
        Kind::Method(call) if call.name == "rev" => (&call.args[0], Walk::Down),
        Kind::Method(call) if call.name == "step_by" => (&call.args[0], Walk::By(&call.args[1])),
        _ => (values, Walk::Up),
    };
    match &range.2 {
        Kind::Range(
            range @ Range {
                start: Some(_),
                end: Some(_),
                ..
            },
        ) => Some((range, walk)),
        _ => None,
    }
}

impl Writer<'_> {
    /// `effects` are those of the whole loop.
    pub(super) fn looping(
        &mut self,
        it: &'static Loop,
        effects: Effects,
        destination: &Destination,
    ) {
        let (outer, launch) = (self.turns.clone(), self.module.settings.launch);
        if outer.is_none() && launch.is_some_and(|launch| launch.time_limit.is_some()) {
            self.turns = Some(self.declare_turns());
        }
        self.any_loop(it, effects, destination);
        self.turns = outer;
    }

    fn declare_turns(&mut self) -> Code {
        self.declare("turns", &Ty::U32, Some(Value::One(Code::number(0))), false)
            .code()
    }

    fn any_loop(&mut self, it: &'static Loop, effects: Effects, destination: &Destination) {
        let Header::For(pattern, values) = &it.header else {
            return self.open_loop(it, effects, destination);
        };
        if let (Kind::Array([_, ..]), Some(id)) = (&values.2, pattern::only_variable(pattern))
            && self.typed.variables[id].is_scalar()
        {
            return self.listed_loop(it, id, values);
        }
        match (walk(values), self.ty(values)) {
            (Some((range, walk)), Ty::Iterator(item))
                if matches!(**item, Ty::Int(Int { bits: ..=64, .. })) =>
            {
                self.counting_loop(it, pattern, range, walk, item)
            }
            _ => {
                let sequence = self.sequence(values);
                let index = self.fresh_counter();
                self.repeat(it, &Destination::Discard, |writer| {
                    let item = writer.item(&sequence, &index);
                    writer.bind(pattern, item, &sequence.item);
                    counting_head(&index, &sequence.count)
                });
                self.visible.pop();
            }
        }
    }

    /// `for variable in [a, b, c]`
    fn listed_loop(&mut self, it: &'static Loop, id: VariableId, values: &'static Expr) {
        let (variable, list) = (&self.tree.variables[id], self.value(values));
        let list = self
            .declare(
                &format!("{}s", variable.name),
                self.ty(values),
                Some(list),
                true,
            )
            .code();
        let name = self.fresh_name(variable.name, !variable.mutable);
        let declaration = self.module.declaration(&self.typed.variables[id], &name);
        self.variables[id] = Value::One(Code::atom(name));
        self.repeat(it, &Destination::Discard, |_| {
            format!("for ({declaration} : {list})")
        });
        self.visible.pop();
    }

    /// `loop` or `while`.
    fn open_loop(&mut self, it: &'static Loop, effects: Effects, destination: &Destination) {
        // A thread that has faulted never does what the others here may be waiting for.
        let may_wait = effects.acts && self.module.may_fault && self.turns.is_none();
        let turns = may_wait.then(|| self.declare_turns());
        self.repeat(it, destination, |writer| {
            let mut head = "while (true)".to_owned();
            if let Header::While(condition) = &it.header {
                let condition = writer.code(condition);
                if writer.lines.is_empty() {
                    head = format!("while ({condition})");
                } else {
                    writer.emit(braced(
                        &format!("if ({})", condition.not()),
                        &["break;".to_owned()],
                    ));
                }
            }
            writer
                .lines
                .extend(turns.map(|turns| format!("leave_after_fault({STATUS}, ++{turns});")));
            head
        });
    }

    /// Emits the loop. `start_turn` emits what comes before the body, and returns the loop's head.
    fn repeat(
        &mut self,
        it: &'static Loop,
        destination: &Destination,
        start_turn: impl FnOnce(&mut Self) -> String,
    ) {
        self.targets.push(Target {
            label: it.label,
            name: it.name,
            is_loop: true,
            destination: destination.clone(),
            end: None,
            next: None,
        });
        let (mut lines, head) = self.nested(|writer| {
            let head = start_turn(writer);
            writer.statements_of(&it.body, &Destination::Discard);
            head
        });
        if let Some(turns) = self.turns.clone() {
            lines.splice(..0, self.time_check(&format!("++{turns}")));
        }
        if let Some(next) = self
            .targets
            .last_mut()
            .and_then(|target| target.next.take())
        {
            // A jump may leave the scope of a variable, but not enter one.
            lines = vec![braced("", &lines), format!("{next}:;")];
        }
        self.lines.extend(
            it.unroll
                .map(|count| format!("#pragma unroll {count}").trim_end().to_owned()),
        );
        self.emit(braced(&head, &lines));
        self.close_target();
    }

    /// A bound, which Rust evaluates once.
    fn loop_bound(&mut self, value: Value, expr: &Expr, name: &str) -> Code {
        if self.typed.effects(expr).is_fixed() {
            value
        } else {
            self.snapshot(value, self.ty(expr).target(), name)
        }
        .code()
    }

    fn counting_loop(
        &mut self,
        it: &'static Loop,
        pattern: &'static Pattern,
        range: &'static Range,
        walk: Walk,
        ty: &Ty,
    ) {
        let Ty::Int(int) = *ty else { return };
        let step = if let Walk::By(step) = walk {
            Some(step)
        } else {
            None
        };
        let exprs: Vec<_> = range
            .start
            .into_iter()
            .chain(range.end)
            .chain(step)
            .collect();
        let operands: Vec<_> = exprs.iter().map(|expr| self.reading(expr)).collect();
        let values = self.pure_operands(&operands);
        let first = match walk {
            Walk::Down => self.loop_bound(values[0].clone(), exprs[0], "start"),
            _ => values[0].clone().code(),
        };
        let end = self.loop_bound(values[1].clone(), exprs[1], "end");
        let step = step.map(|step| self.loop_bound(values[2].clone(), step, "step"));
        let step = step.map(|step| self.checked_nonzero(step, "assertion failed: step != 0"));

        let bounds = Bounds {
            first,
            end,
            step,
            is_inclusive: range.inclusive,
            is_reversed: matches!(walk, Walk::Down),
        };
        let counting = bounds.counting(int, self.module.settings.launch.is_some());
        let variable = pattern::only_variable(pattern)
            .filter(|&id| counting != Counting::Wider && !self.tree.variables[id].mutable);
        let outer_names = self.visible.len();
        let counter = Code::atom(self.fresh_name(
            variable.map_or("turn", |id| self.tree.variables[id].name),
            true,
        ));
        let head = match counting {
            Counting::Plain => bounds.plain_head(&counter, int),
            Counting::Wider => bounds.wider_head(&counter),
            Counting::Flagged => {
                bounds.flagged_head(&counter, int, &self.fresh_name("more", false))
            }
        };
        self.repeat(it, &Destination::Discard, |writer| {
            match variable {
                Some(id) => writer.variables[id] = Value::One(counter),
                None => writer.bind(pattern, Value::One(counter), ty),
            }
            head
        });
        self.visible.truncate(outer_names);
    }
}
