//! Statements. A thread writes only its own element of `log`, and `sums` only by atomics.

use crate::writer::{Level, Scope, Type, Writer};

const DEEPEST: usize = 4;

impl Writer {
    pub fn statement(&mut self, scope: &mut Scope) -> String {
        self.budget = self.budget.saturating_sub(1);
        let nests = scope.depth < DEEPEST && self.budget > 0;
        match self.rng.u32(..24) {
            0..=3 if nests => self.branch(scope),
            4..=7 if nests => self.looping(scope),
            8 if nests => self.matching(scope),
            9 if nests => self.labelled(scope),
            10..=12 if scope.together => self.meeting(scope),
            10..=14 if scope.depth > 0 => self.exit_sometimes(scope),
            15 => self.call(scope),
            16 | 17 => {
                let ty = self.pick(&[Type::Number, Type::Flag, Type::Array, Type::Pair]);
                self.declaration(scope, ty)
            }
            18 | 19 => self.record(scope),
            _ => self.assignment(scope),
        }
    }

    fn value(&mut self, scope: &Scope) -> String {
        let level = self.level();
        self.number(scope, level, 1)
    }

    /// Makes a variable's value show in the result. Those that are never chosen die early.
    pub fn record(&mut self, scope: &Scope) -> String {
        let [a, b] = [(); 2].map(|()| self.number(scope, Level::Thread, 0));
        if self.one_in(6) {
            return format!("atomicAdd(&mut sums[{a} & 3], {b});\n");
        }
        format!("log[id] = (log[id] ^ {a}).wrapping_mul(31) ^ {b};\n")
    }

    pub fn declaration(&mut self, scope: &mut Scope, ty: Type) -> String {
        let level = self.level();
        let value = match ty {
            Type::Number => self.number(scope, level, 1),
            Type::Flag => self.flag(scope, level, 1),
            Type::Array => format!("[{}; 4]", self.number(scope, level, 0)),
            Type::Pair => format!(
                "({}, {})",
                self.number(scope, level, 0),
                self.number(scope, Level::Block, 0)
            ),
        };
        let (name, stays_uniform) = (
            self.name("v"),
            level == Level::Block && scope.together && self.one_in(3),
        );
        scope.declare(
            &name,
            ty,
            if stays_uniform { level } else { Level::Thread },
            true,
        );
        format!("let mut {name} = {value};\n")
    }

    fn bind(&mut self, scope: &mut Scope, value: &str) -> String {
        let (name, mutable) = (self.name("v"), self.rng.bool());
        scope.declare(&name, Type::Number, Level::Thread, mutable);
        format!(
            "let {}{name}: u32 = {value};\n",
            if mutable { "mut " } else { "" }
        )
    }

    fn assignment(&mut self, scope: &Scope) -> String {
        let Some(target) = self.variable(scope, |it| {
            it.mutable && (scope.together || it.level == Level::Thread)
        }) else {
            return self.record(scope);
        };
        let (name, level) = (
            &target.name,
            if target.level == Level::Block {
                Level::Block
            } else {
                self.level()
            },
        );
        if target.ty == Type::Flag {
            return format!(
                "{name} {} {};\n",
                self.pick(&["=", "^="]),
                self.flag(scope, level, 1)
            );
        }
        let (place, value) = (
            self.part(scope, &target, level),
            self.number(scope, level, 1),
        );
        match self.rng.u32(..9) {
            8 if target.level == Level::Thread => {
                format!("{{\nlet by = {value};\nstir(&mut {place}, by);\n}}\n")
            }
            0 if target.ty == Type::Pair => format!("{name} = ({name}.1, {value});\n"),
            0 => format!("({place}, log[id]) = ({value}, log[id] ^ {place});\n"),
            1 => format!("{place} = {place} ^ {{ {place} = {value}; 1 }};\n"),
            2 | 3 => format!("{place} = {place}.wrapping_add({value});\n"),
            4 | 5 => format!("{place} ^= {value};\n"),
            _ => format!("{place} = {value};\n"),
        }
    }

    /// A few statements, and a number after them if it `has_value`.
    fn block(&mut self, mut scope: Scope, has_value: bool) -> String {
        let mut code = self.statement(&mut scope);
        while self.budget > 0 && !self.one_in(3) {
            code += &self.statement(&mut scope);
        }
        if has_value {
            code += &self.value(&scope);
        }
        format!("{{\n{code}}}")
    }

    fn finish(&mut self, scope: &mut Scope, construct: String, has_value: bool) -> String {
        if has_value {
            self.bind(scope, &construct)
        } else {
            construct + ";\n"
        }
    }

    fn branch(&mut self, scope: &mut Scope) -> String {
        let (level, has_value) = (self.level(), self.one_in(4));
        let test = self.flag(scope, level, 1);
        if self.in_kernel && !self.is_cooperative && scope.together && self.one_in(6) {
            // Threads that return are not waited for.
            let (test, body) = (
                format!("{test} || t & 1 == 0"),
                self.block(scope.inner(Level::Block), false),
            );
            return format!("if {test} {body} else {{ return; }}\n");
        }
        let mut code = format!("if {test} {}", self.block(scope.inner(level), has_value));
        if has_value || self.rng.bool() {
            code += &format!(" else {}", self.block(scope.inner(level), has_value));
        }
        self.finish(scope, code, has_value)
    }

    fn matching(&mut self, scope: &mut Scope) -> String {
        let (level, has_value) = (self.level(), self.rng.bool());
        let (scrutinee, guard) = (self.number(scope, level, 0), self.flag(scope, level, 0));
        let second = self.pick(&[
            "1 | 3".into(),
            "1..=2".into(),
            format!("x if x > 1 && {guard}"),
        ]);
        let [a, b, c] = [(); 3].map(|()| self.block(scope.inner(level), has_value));
        self.finish(
            scope,
            format!("match {scrutinee} & 3 {{\n0 => {a}\n{second} => {b}\n_ => {c}\n}}"),
            has_value,
        )
    }

    fn labelled(&mut self, scope: &mut Scope) -> String {
        let (level, label, has_value) = (self.level(), self.name("'b"), self.rng.bool());
        let mut inner = scope.inner(level);
        inner.allow(format!("break {label}"), has_value);
        let code = format!("{label}: {}", self.block(inner, has_value));
        self.finish(scope, code, has_value)
    }

    fn looping(&mut self, scope: &mut Scope) -> String {
        let (level, label, counter) = (self.level(), self.name("'l"), self.name("i"));
        let bounds = if self.one_in(3) { Level::Block } else { level };
        let (turns, kind) = (
            format!("({} & 3)", self.number(scope, bounds, 0)),
            self.rng.u32(..9),
        );
        let mut inner = scope.inner(level);
        if kind == 0 && level != Level::Block {
            // It runs one lane at a time, which rules these out.
            inner.exits.clear();
        }
        inner.allow(format!("break {label}"), kind == 8);
        inner.allow(format!("continue {label}"), false);
        let range = match kind {
            0 => format!("(0..{turns}).rev()"),
            1 => format!("{turns}..=3"),
            2 if level == Level::Thread => "(threadIdx.x as u32..n + 20).step_by(11)".into(),
            3 if level == Level::Thread => {
                "(id as u32..200).step_by(gridDim.x * threads + 40)".into()
            }
            2..=4 => format!("0..{turns} + 1"),
            _ => {
                scope.declare(&counter, Type::Number, Level::Thread, false);
                inner.declare(&counter, Type::Number, level, false);
                let (start, body) = (
                    format!("let mut {counter} = 0u32;\n"),
                    self.block(inner, false),
                );
                let end = self.name("end");
                let start = format!("{start}let {end} = {turns};\n");
                if kind < 8 {
                    return format!(
                        "{start}{label}: while {counter} <= {end} {{\n{counter} += 1;\n{body}\n}}\n"
                    );
                }
                let value = self.value(scope);
                return start + &self.bind(scope, &format!("{label}: loop {{\nif {counter} > {end} {{ break {value}; }}\n{counter} += 1;\n{body}\n}}"));
            }
        };
        inner.declare(&counter, Type::Number, level, false);
        format!(
            "{label}: for {counter} in {range} {}\n",
            self.block(inner, false)
        )
    }

    fn exit_sometimes(&mut self, scope: &Scope) -> String {
        let open: Vec<_> = scope
            .exits
            .iter()
            .filter(|exit| scope.together || !exit.together)
            .collect();
        if open.is_empty() {
            return self.assignment(scope);
        }
        let exit = self.pick(&open);
        let level = if exit.together {
            Level::Block
        } else {
            self.level()
        };
        let (test, inner) = (self.flag(scope, level, 1), scope.inner(level));
        let before = if self.rng.bool() {
            self.assignment(&inner)
        } else {
            String::new()
        };
        let value = if exit.has_value {
            self.value(scope)
        } else {
            String::new()
        };
        format!("if {test} {{\n{before}{} {value};\n}}\n", exit.words)
    }

    fn call(&mut self, scope: &mut Scope) -> String {
        let callee = self
            .callee
            .as_ref()
            .filter(|callee| scope.together || !callee.together);
        let Some(name) = callee.map(|callee| callee.name.clone()) else {
            return self.assignment(scope);
        };
        let call = format!("{name}(input, log, sums, n, {})", self.value(scope));
        self.bind(scope, &call)
    }

    fn meeting(&mut self, scope: &mut Scope) -> String {
        if self.callee.is_some() && self.rng.bool() {
            return self.call(scope);
        }
        let (value, test) = (self.value(scope), self.flag(scope, Level::Thread, 0));
        let result = match self.rng.u32(..10) {
            0 | 1 if self.in_kernel => format!(
                "{{\ntile[t] = {value};\n__syncthreads();\nlet seen = tile[(t + 5) % threads];\n__syncthreads();\nseen\n}}"
            ),
            2 if self.in_kernel => format!(
                "{{\nlet mine = {value};\nif t ^ 6 < threads {{ tile[t ^ 6] = mine; }}\n__syncthreads();\nif {test} {{ log[id] ^= tile[t / 2]; }}\n__syncthreads();\nmine\n}}"
            ),
            // Deeper down, blocks may differ in how often they come.
            9 if self.is_cooperative && scope.depth == 0 => {
                return "for _ in 0..n {\ngrid_sync();\n}\n".into();
            }
            0..=2 | 9 => return "__syncthreads();\n".into(),
            3 => format!("__syncthreads_count({test}) as u32"),
            4 => format!(
                "__shfl_{}_sync(FULL_MASK, {value}, {})",
                self.pick(&["xor", "up", "down"]),
                self.rng.u32(1..20)
            ),
            5 => format!(
                "__shfl_sync(FULL_MASK, {value}, {} & 31)",
                self.value(scope)
            ),
            6 => format!(
                "__{}_sync(FULL_MASK, {test}) as u32",
                self.pick(&["any", "all", "ballot"])
            ),
            _ => {
                let function = self.pick(&[
                    "reduce_add",
                    "reduce_min",
                    "reduce_max",
                    "reduce_xor",
                    "match_any",
                ]);
                format!(
                    "{{\nlet chosen = {test};\nlet mask = __ballot_sync(FULL_MASK, chosen);\nif chosen {{ __{function}_sync(mask, {value}) }} else {{ 3 }}\n}}"
                )
            }
        };
        self.bind(scope, &result)
    }
}
