//! Expressions that can't fail. Every number is a `u32`, and `input` has 256 of them.

use crate::writer::{Level, Scope, Type, Variable, Writer};

impl Writer {
    pub fn variable(
        &mut self,
        scope: &Scope,
        fits: impl Fn(&Variable) -> bool,
    ) -> Option<Variable> {
        let fitting: Vec<_> = scope.variables.iter().filter(|it| fits(it)).collect();
        (!fitting.is_empty()).then(|| self.pick(&fitting).clone())
    }

    /// A number that is the variable or a part of it.
    pub fn part(&mut self, scope: &Scope, variable: &Variable, level: Level) -> String {
        let name = &variable.name;
        match variable.ty {
            Type::Number => name.clone(),
            Type::Flag => format!("({name} as u32)"),
            Type::Pair => format!("{name}.{}", self.rng.u32(..2)),
            Type::Array if self.rng.bool() => format!("{name}[{}]", self.rng.u32(..4)),
            Type::Array => format!("{name}[({} & 3) as usize]", self.source(scope, level)),
        }
    }

    /// A number from outside the function, or a loop's counter.
    fn source(&mut self, scope: &Scope, level: Level) -> String {
        let fixed = self.variable(scope, |it| {
            !it.mutable && it.ty == Type::Number && it.level <= level
        });
        match (fixed.filter(|_| self.one_in(3)), level) {
            (Some(fixed), _) => fixed.name,
            (_, Level::Block) if self.rng.bool() => format!("{}u32", self.rng.u32(..9)),
            (_, Level::Block) => self
                .pick(&["n", "(blockIdx.x as u32)", "input[blockIdx.x]"])
                .into(),
            (_, Level::Row) => self
                .pick(&[
                    "(threadIdx.y as u32)",
                    "(threadIdx.z as u32)",
                    "input[threadIdx.y]",
                ])
                .into(),
            (_, Level::Thread) => self
                .pick(&[
                    "(threadIdx.x as u32)",
                    "(t as u32)",
                    "input[t]",
                    "input[t + 9]",
                    "input[t ^ 5]",
                    "input[t / 3]",
                ])
                .into(),
        }
    }

    pub fn number(&mut self, scope: &Scope, level: Level, depth: usize) -> String {
        if depth == 0 || self.one_in(3) {
            return match self.variable(scope, |it| it.level <= level) {
                Some(variable) if !self.one_in(3) => self.part(scope, &variable, level),
                _ => self.source(scope, level),
            };
        }
        let narrower = if self.rng.bool() { level } else { Level::Block };
        let (a, b) = (
            self.number(scope, level, depth - 1),
            self.number(scope, narrower, depth - 1),
        );
        match self.rng.u32(..15) {
            0..=2 => format!("({a} ^ {b})"),
            3 | 4 => format!("{a}.wrapping_add({b})"),
            5 => format!("{b}.wrapping_sub({a})"),
            6 => format!(
                "{a}.{}({b})",
                self.pick(&["min", "max", "wrapping_mul", "rotate_left"])
            ),
            7 | 8 => format!("input[{a} & 255]"),
            9 => format!("(if {b} & 3 != 0 {{ {a} / ({b} & 3) }} else {{ 7 }})"),
            10 => format!(
                "(({a} as {}) as u32)",
                self.pick(&["u8", "i16", "f32", "u64"])
            ),
            11 => format!("mix({a}, {b})"),
            12 => format!("({a} {} ({b} | 1))", self.pick(&["/", "%"])),
            _ => format!(
                "(if {} {{ {a} }} else {{ {b} }})",
                self.flag(scope, level, 0)
            ),
        }
    }

    pub fn flag(&mut self, scope: &Scope, level: Level, depth: usize) -> String {
        let variable = self.variable(scope, |it| it.ty == Type::Flag && it.level <= level);
        match (self.rng.u32(..8), variable) {
            (0 | 1, Some(variable)) => format!("{}{}", self.pick(&["", "!"]), variable.name),
            (2, _) if depth > 0 => {
                let first = if self.rng.bool() { level } else { Level::Block };
                let (a, b) = (
                    self.flag(scope, first, depth - 1),
                    self.flag(scope, level, depth - 1),
                );
                format!(
                    "(({a}) {} ({b}))",
                    self.pick(&["&&", "||", "&&", "||", "^", "=="])
                )
            }
            (3, _) if level == Level::Thread => format!(
                "{} {} {}",
                self.pick(&["threadIdx.x", "(threadIdx.x as u32)"]),
                self.pick(&["<", "<=", "==", ">=", "!="]),
                self.pick(&[0, 1, 3, 16, 20])
            ),
            _ => format!(
                "{} & {} {} 0",
                self.number(scope, level, 0),
                self.pick(&[1, 2, 3]),
                self.pick(&["==", "!="])
            ),
        }
    }
}
