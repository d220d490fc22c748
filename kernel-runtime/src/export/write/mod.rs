//! Writing one function as C++.
//!
//! Rust's expressions may hold statements and are evaluated from left to right; neither is true of
//! C++. So translating an expression may first emit statements, and an operand goes into a variable
//! wherever its effects conflict with another's.

mod arithmetic;
mod assignment;
mod builtin;
mod call;
mod control;
mod counting;
mod expression;
mod fault;
mod format;
mod iteration;
mod loops;
mod memory;
mod option;
mod parameter;
mod pattern;
mod statement;
mod storage;
mod temporary;
mod value;

use std::collections::{HashMap, HashSet};

use self::control::{Destination, Target};
use self::value::Value;
use super::code::{Code, list};
use super::infer::Typed;
use super::module::{Module, Role, Signature};
use super::ty::Ty;
use super::{names, text, unsupported};
use crate::description::tree::{Expr, Function};
use crate::diagnostic::{Finding, Spot};

/// The parameter through which a launched kernel reports a fault.
const STATUS: &str = "launch_status";

/// The one that says how much deeper its calls may go, if it recurses.
const CALLS_LEFT: &str = "calls_left";

struct Local {
    name: String,
    /// Whether it keeps its first value.
    is_fixed: bool,
}

struct Writer<'a> {
    tree: &'static Function,
    typed: &'a Typed,
    module: &'a mut Module,
    /// The identifiers of the last draft. A slice's length is declared only if it is among them.
    used: &'a HashSet<String>,
    /// The statements of the innermost block so far.
    lines: Vec<String>,
    visible: Vec<Local>,
    labels: HashSet<String>,
    /// What each variable is in C++.
    variables: Vec<Value>,
    shared: Vec<usize>,
    /// The static variables that stand for borrowed constants, by the expression's number.
    promoted: HashMap<usize, Value>,
    targets: Vec<Target>,
    /// The result of the innermost function or closure.
    output: Ty,
    /// Set while a place is evaluated that a later index may disturb.
    freezes_indices: bool,
    /// What counts the turns of the open loops, in a launch with a time limit.
    turns: Option<Code>,
    at: Option<&'static Spot>,
    /// The first construct that had no CUDA form. What is written after it is thrown away.
    refusal: Option<Finding>,
}

/// A function in C++.
pub(super) struct Written {
    pub signature: Signature,
    pub prototype: String,
    pub definition: String,
}

pub(super) fn function(
    tree: &'static Function,
    typed: &Typed,
    name: String,
    role: Role,
    module: &mut Module,
) -> Result<Written, Finding> {
    let (mut used, checks) = (HashSet::new(), module.checks.len());
    let output = typed.output.clone().unwrap_or(Ty::UNIT);
    loop {
        module.checks.truncate(checks);
        let mut writer = Writer {
            tree,
            typed,
            module,
            used: &used,
            lines: Vec::new(),
            visible: Vec::new(),
            labels: HashSet::new(),
            variables: vec![Value::Nothing; tree.variables.len()],
            shared: Vec::new(),
            promoted: HashMap::new(),
            targets: Vec::new(),
            output: output.clone(),
            freezes_indices: false,
            turns: None,
            at: tree.body.1,
            refusal: None,
        };
        let written = writer.function(&name, role);
        if let Some(refusal) = writer.refusal {
            return Err(refusal);
        }
        let known = used.len();
        used.extend(text::identifiers(&written.definition).map(str::to_owned));
        if used.len() == known {
            return Ok(written);
        }
    }
}

/// `head { .. }`, as one statement.
fn braced(head: &str, lines: &[String]) -> String {
    let space = if head.is_empty() { "" } else { " " };
    let body: String = text::indented(lines).map(|line| line + "\n").collect();
    let line_break = if lines.is_empty() { "" } else { "\n" };
    format!("{head}{space}{{{line_break}{body}}}")
}

impl<'a> Writer<'a> {
    fn function(&mut self, name: &str, role: Role) -> Written {
        let (mut templates, mut params) = (Vec::new(), Vec::new());
        for ((pattern, _), ty) in self.tree.params.iter().zip(&self.typed.params) {
            let mut param = match role {
                Role::Kernel => self.kernel_param(pattern, ty),
                Role::Device => self.param(pattern, ty),
                Role::Recursive => self.param(pattern, ty).with_length(),
            };
            if matches!(ty.target(), Ty::Closure(..)) {
                let template = self.fresh_name("Function", true);
                param.declarations[0] = param.declarations[0].replacen("auto", &template, 1);
                templates.push(format!("class {template}"));
            }
            params.push(param);
        }
        let takes_length = params
            .iter()
            .map(|param| matches!(param.value, Value::Slice { .. }) && param.declarations.len() > 1)
            .collect();
        let mut declarations: Vec<_> = params
            .iter()
            .flat_map(|param| param.declarations.clone())
            .collect();
        if self.module.settings.launch.is_some() {
            declarations.push(format!("LaunchStatus* {STATUS}"));
            declarations.extend(
                self.module
                    .recurses
                    .then(|| format!("unsigned {CALLS_LEFT}")),
            );
            if role == Role::Kernel {
                self.assume_block_shape();
                let check = self.time_check("0");
                self.lines.extend(check);
            }
        }
        let patterns = self.tree.params.iter().map(|(pattern, _)| pattern);
        self.body(
            patterns.zip(params).zip(&self.typed.params),
            &self.tree.body,
        );

        let head = match (role, self.module.settings.max_threads) {
            (Role::Kernel, Some(threads)) => {
                let blocks = self
                    .module
                    .settings
                    .launch
                    .map(|launch| launch.resident_blocks)
                    .filter(|&blocks| blocks > 0);
                let bounds = list([threads].into_iter().chain(blocks));
                format!("extern \"C\" __global__ void __launch_bounds__({bounds}) {name}")
            }
            (Role::Kernel, None) => format!("extern \"C\" __global__ void {name}"),
            _ => {
                format!("__device__ {} {name}", self.module.passed_as(&self.output))
            }
        };
        let mut head = format!("{head}({})", list(&declarations));
        if !templates.is_empty() {
            head = format!("template <{}>\n{head}", list(templates));
        }
        let mut lines = text::doc_comment(self.tree.docs);
        lines.push(braced(&head, &self.lines));
        Written {
            signature: Signature {
                name: name.to_owned(),
                params: self.typed.params.clone(),
                takes_length,
                output: self.output.clone(),
            },
            prototype: text::wrapped(&(head + ";")),
            definition: text::wrapped(&lines.join("\n")),
        }
    }

    /// Lets the compiler drop the checks that the block's shape settles.
    fn assume_block_shape(&mut self) {
        let Some(block) = self.module.settings.block else {
            return;
        };
        for (axis, threads) in [("x", block.x), ("y", block.y), ("z", block.z)] {
            self.emit(format!("__builtin_assume(threadIdx.{axis} < {threads});"));
        }
    }

    fn result_destination(&self) -> Destination {
        if self.output.is_void() {
            Destination::Discard
        } else {
            Destination::Return
        }
    }

    fn ty(&self, expr: &Expr) -> &'a Ty {
        self.typed.ty(expr)
    }

    fn emit(&mut self, statement: impl Into<String>) {
        self.lines.push(statement.into());
    }

    /// The statements that `write` emits, in a scope of their own.
    fn nested<R>(&mut self, write: impl FnOnce(&mut Self) -> R) -> (Vec<String>, R) {
        let (outer, visible) = (std::mem::take(&mut self.lines), self.visible.len());
        let result = write(self);
        self.visible.truncate(visible);
        (std::mem::replace(&mut self.lines, outer), result)
    }

    /// Emits `head { .. }` around what `write` emits.
    fn block(&mut self, head: &str, write: impl FnOnce(&mut Self)) {
        let (lines, ()) = self.nested(write);
        self.emit(braced(head, &lines));
    }

    /// A name that hides nothing.
    fn fresh_name(&mut self, wanted: &str, is_fixed: bool) -> String {
        let is_taken = |name: &str| {
            self.module.has_name(name) || self.visible.iter().any(|local| local.name == name)
        };
        let name = names::first_free(names::legal(wanted), is_taken);
        self.visible.push(Local {
            name: name.clone(),
            is_fixed,
        });
        name
    }

    fn length_name(&mut self, slice: &str, is_fixed: bool) -> String {
        self.fresh_name(&format!("{slice}_len"), is_fixed)
    }

    fn refuse(&mut self, construct: &str, fix: &str) -> Value {
        self.refusal
            .get_or_insert_with(|| unsupported(self.at, construct, fix));
        Value::Nothing
    }
}
