//! Blocks, branches and jumps.

use super::value::{Value, exact};
use super::{Writer, braced};
use crate::description::tree::{Arm, Expr, Kind, Label};
use crate::export::code::Code;
use crate::export::names;
use crate::export::ty::Ty;

/// Where the value of a branching expression goes.
#[derive(Clone)]
pub(super) enum Destination {
    Discard,
    Return,
    /// A variable, and its type.
    Store(Value, Ty),
}

/// A loop or a labelled block that is open.
pub(super) struct Target {
    pub label: Label,
    pub name: &'static str,
    pub is_loop: bool,
    pub destination: Destination,
    /// The C++ labels of `break` and `continue`, once a jump has needed them.
    pub end: Option<String>,
    pub next: Option<String>,
}

/// Whether it reads better as statements than as an expression.
pub(super) fn needs_statements(expr: &Expr) -> bool {
    match &expr.2 {
        Kind::Block(None, [], Some(tail)) => needs_statements(tail),
        Kind::If(_, then, Some(otherwise)) => needs_statements(then) || needs_statements(otherwise),
        Kind::Block(..) | Kind::If(..) | Kind::Match(..) | Kind::Loop(_) | Kind::Panic(_) => true,
        kind => matches!(kind, Kind::Break(..) | Kind::Continue(_) | Kind::Return(_)),
    }
}

/// `if (condition) { then } else { otherwise }`
pub(super) fn branch(condition: &Code, then: &[String], otherwise: &[String]) -> String {
    let head = braced(&format!("if ({condition})"), then);
    match otherwise {
        [] => head,
        [only] if only.starts_with("if (") => format!("{head} else {only}"),
        _ => braced(&format!("{head} else"), otherwise),
    }
}

impl Writer<'_> {
    pub(super) fn value_of_control(&mut self, expr: &'static Expr) -> Value {
        let ty = self.ty(expr);
        match &expr.2 {
            Kind::Block(None, statements, Some(tail)) => {
                statements
                    .iter()
                    .for_each(|statement| self.statement(statement));
                self.value_as(tail, ty)
            }
            Kind::If(condition, then, Some(otherwise))
                if ty.is_scalar() && !needs_statements(expr) =>
            {
                self.choice(condition, [then, otherwise], ty)
            }
            _ => {
                let variable = self.declare("value", ty, None, false);
                self.branching(
                    expr,
                    &if ty.is_void() {
                        Destination::Discard
                    } else {
                        Destination::Store(variable.clone(), ty.clone())
                    },
                );
                variable
            }
        }
    }

    /// `?:`, unless a branch turns out to need statements.
    fn choice(&mut self, condition: &'static Expr, branches: [&'static Expr; 2], ty: &Ty) -> Value {
        let (condition, name) = (self.code(condition), self.fresh_name("value", false));
        let [(mut then_lines, then), (mut else_lines, otherwise)] =
            branches.map(|branch| self.nested(|writer| writer.code(branch)));
        if then_lines.is_empty() && else_lines.is_empty() {
            self.visible.pop();
            let is_narrow = matches!(ty, Ty::Int(int) if int.bits < 32) || *ty == Ty::Bool;
            let loose =
                (then.loose && otherwise.loose) || (is_narrow && (then.loose || otherwise.loose));
            // `long` and `long long` would meet in the wrong one.
            let [then, otherwise] = [then, otherwise].map(|code| {
                if code.text.ends_with("ll") {
                    exact(code, ty)
                } else {
                    code
                }
            });
            return Value::One(condition.choose(&then, &otherwise).loosely(loose));
        }
        let declaration = self.module.declaration(ty, &name);
        self.emit(declaration + ";");
        then_lines.push(format!("{name} = {then};"));
        else_lines.push(format!("{name} = {otherwise};"));
        self.emit(branch(&condition, &then_lines, &else_lines));
        Value::One(Code::atom(name))
    }

    /// Evaluates `expr` for its destination.
    pub(super) fn deliver(&mut self, expr: &'static Expr, destination: &Destination) {
        let is_branch = matches!(expr.2, Kind::If(..))
            && (!self.ty(expr).is_scalar() || matches!(destination, Destination::Discard));
        if is_branch || (needs_statements(expr) && !matches!(expr.2, Kind::Panic(_))) {
            return self.branching(expr, destination);
        }
        let output = self.output.clone();
        let ty = match destination {
            Destination::Discard => self.ty(expr),
            Destination::Return => &output,
            Destination::Store(_, ty) => {
                self.refuse_escaping_temporary(expr);
                ty
            }
        };
        match (self.value_as(expr, ty), destination) {
            (Value::Nothing, _) => {}
            (value, Destination::Store(place, _)) => self.overwrite(place, value, ty),
            (value, Destination::Return) => {
                let code = self.packed(value, ty);
                self.emit(format!("return {code};"));
            }
            (Value::One(code), _) if !self.typed.effects(expr).is_pure() && !code.is_name() => {
                let is_call =
                    code.level == crate::export::code::Level::Postfix && code.text.ends_with(')');
                self.emit(format!(
                    "{};",
                    if is_call { code } else { code.cast("void") }
                ));
            }
            _ => {}
        }
    }

    fn branching(&mut self, expr: &'static Expr, destination: &Destination) {
        let outer = self.at;
        self.at = expr.1.or(outer);
        match &expr.2 {
            Kind::Block(None, [], Some(tail)) => self.deliver(tail, destination),
            Kind::Block(None, ..) => {
                self.block("", |writer| writer.statements_of(expr, destination))
            }
            Kind::Block(Some((label, name)), statements, tail) => {
                self.targets.push(Target {
                    label: *label,
                    name,
                    is_loop: false,
                    destination: destination.clone(),
                    end: None,
                    next: None,
                });
                self.block("", |writer| {
                    writer.statements(statements, *tail, destination)
                });
                self.close_target();
            }
            Kind::If(condition, then, otherwise) => {
                self.conditional(condition, then, *otherwise, destination)
            }
            Kind::Match(value, arms) => {
                let (scrutinee, ty) = (self.value(value), self.ty(value));
                let scrutinee = self.reusable(scrutinee, ty);
                self.arms(&scrutinee, ty, arms, destination);
            }
            Kind::Loop(it) => self.looping(it, self.typed.effects(expr), destination),
            Kind::Break(label, value) => self.jump(*label, *value, true),
            Kind::Continue(label) => self.jump(*label, None, false),
            Kind::Return(value) => {
                let destination = self.result_destination();
                value
                    .iter()
                    .for_each(|value| self.deliver(value, &destination));
                if matches!(destination, Destination::Discard) {
                    self.emit("return;");
                }
            }
            _ => {}
        }
        self.at = outer;
    }

    fn conditional(
        &mut self,
        condition: &'static Expr,
        then: &'static Expr,
        otherwise: Option<&'static Expr>,
        destination: &Destination,
    ) {
        if let Kind::Bool(holds) = condition.2 {
            // `cfg!` or a `debug_assert!`.
            return if holds { Some(then) } else { otherwise }
                .into_iter()
                .for_each(|taken| self.deliver(taken, destination));
        }
        let condition = self.code(condition);
        let [then, otherwise] = [Some(then), otherwise].map(|branch| {
            self.nested(|writer| {
                branch
                    .into_iter()
                    .for_each(|branch| writer.statements_of(branch, destination))
            })
            .0
        });
        self.emit(branch(&condition, &then, &otherwise));
    }

    /// A chain of `if`s, since a `switch` has no ranges or guards and would capture `break`.
    fn arms(
        &mut self,
        scrutinee: &Value,
        ty: &Ty,
        arms: &'static [Arm],
        destination: &Destination,
    ) {
        let Some((arm, later)) = arms.split_first() else {
            return;
        };
        let mut test = self.test(&arm.pattern, scrutinee.clone(), ty);
        if let Some(guard) = &arm.guard {
            test = Some(match test {
                Some(test) => self.short_circuit("&&", test, guard),
                None => self.code(guard),
            });
        }
        let write = |writer: &mut Self| {
            writer.bind(&arm.pattern, scrutinee.clone(), ty);
            writer.statements_of(&arm.body, destination);
        };
        let Some(test) = test.filter(|_| !later.is_empty()) else {
            return write(self);
        };
        let (then, ()) = self.nested(write);
        let (otherwise, ()) = self.nested(|writer| writer.arms(scrutinee, ty, later, destination));
        self.emit(branch(&test, &then, &otherwise));
    }

    fn jump(&mut self, label: Label, value: Option<&'static Expr>, breaks: bool) {
        let Some(position) = self
            .targets
            .iter()
            .rposition(|target| target.label == label)
        else {
            return;
        };
        if let Some(value) = value {
            let destination = self.targets[position].destination.clone();
            self.deliver(value, &destination);
            if matches!(destination, Destination::Return) {
                return;
            }
        }
        if self.targets.iter().rposition(|target| target.is_loop) == Some(position) {
            return self.emit(if breaks { "break;" } else { "continue;" });
        }
        let target = &mut self.targets[position];
        let (name, suffix) = if breaks {
            (&mut target.end, "end")
        } else {
            (&mut target.next, "next")
        };
        let name = name.get_or_insert_with(|| {
            let wanted = names::legal(&format!("{}_{suffix}", target.name));
            let name = names::first_free(wanted, |name| self.labels.contains(name));
            self.labels.insert(name.clone());
            name
        });
        let statement = format!("goto {name};");
        self.emit(statement);
    }

    pub(super) fn close_target(&mut self) {
        if let Some(end) = self.targets.pop().and_then(|target| target.end) {
            self.emit(format!("{end}:;"));
        }
    }
}
