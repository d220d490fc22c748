//! Random valid kernels, rich in what C++ does differently: narrow and overflowing integers, casts,
//! effects inside operands, shadowing and labelled jumps. They need overflow checks off.

use fastrand::Rng;

const INTEGERS: [&str; 9] = [
    "u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64", "usize",
];
const FLOATS: [&str; 2] = ["f32", "f64"];
/// Few, so that they shadow each other, and awkward in C++.
const NAMES: [&str; 6] = ["a", "b", "int", "new", "max", "é"];

type Type = &'static str;

struct Generator {
    random: Rng,
    variables: Vec<(&'static str, Type)>,
    loops: usize,
}

/// The kernel `k{seed}`, which is the same for one seed.
pub fn kernel(seed: u64) -> String {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        variables: Vec::new(),
        loops: 0,
    };
    let mut body = String::new();
    for (position, name) in NAMES[..3].iter().enumerate() {
        let ty = generator.number();
        let signed = if FLOATS.contains(&ty) { "as i16 " } else { "" };
        body += &format!(
            "let mut {name} = (input[i] >> {}) {signed}as {ty};\n",
            position * 8
        );
        generator.variables.push((name, ty));
    }
    body += &generator.statements(3, 2);
    body += &generator.meeting();
    let results: Vec<_> = generator
        .visible()
        .into_iter()
        .map(|(name, ty)| bits(name, ty))
        .collect();
    format!(
        "#[kernel]\nfn k{seed}(input: &[u64], out: &mut [[u64; 8]]) {{\n\
         let i = blockIdx.x * blockDim.x + threadIdx.x;\nlet mut state = input[i];\n{body}\
         out[i] = [{}, {}state];\n}}\n",
        results.join(", "),
        "0, ".repeat(7 - results.len()),
    )
}

/// A NaN's bits are unspecified.
fn bits(name: &str, ty: Type) -> String {
    match ty {
        "f32" | "f64" => format!("if {name} != {name} {{ 1 }} else {{ {name}.to_bits() as u64 }}"),
        _ => format!("{name} as u64"),
    }
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn number(&mut self) -> Type {
        if self.random.usize(..4) == 0 {
            self.pick(&FLOATS)
        } else {
            self.pick(&INTEGERS)
        }
    }

    fn visible(&self) -> Vec<(&'static str, Type)> {
        let innermost = |name: &&str| {
            self.variables
                .iter()
                .rev()
                .find(|(other, _)| other == name)
                .copied()
        };
        NAMES.iter().filter_map(innermost).collect()
    }

    fn variable(&mut self) -> (&'static str, Type) {
        self.pick(&self.visible())
    }

    fn statements(&mut self, count: usize, depth: usize) -> String {
        (0..count).map(|_| self.statement(depth) + "\n").collect()
    }

    fn block(&mut self, depth: usize) -> String {
        let (outer, count) = (self.variables.len(), self.random.usize(1..3));
        let statements = self.statements(count, depth - 1);
        self.variables.truncate(outer);
        format!("{{\n{statements}}}")
    }

    fn statement(&mut self, depth: usize) -> String {
        match self.random.usize(..if depth == 0 { 5 } else { 8 }) {
            0 | 1 => {
                let (name, ty) = (self.pick(&NAMES), self.number());
                let value = self.value(ty, 2);
                self.variables.push((name, ty));
                format!("let mut {name} = {value};")
            }
            2 if self.loops > 0 => {
                let (jump, label) = (
                    self.pick(&["break", "continue"]),
                    self.random.usize(..self.loops),
                );
                format!("if {} {{ {jump} 'l{label}; }}", self.condition(1))
            }
            2..5 => {
                let (name, ty) = self.variable();
                let operators = ["=", "+=", "-=", "*=", "^=", "<<=", ">>="];
                let operator = self.pick(&operators[..if FLOATS.contains(&ty) { 4 } else { 7 }]);
                format!("{name} {operator} {};", self.value(ty, 2))
            }
            5 => format!(
                "if {} {} else {}",
                self.condition(1),
                self.block(depth),
                self.block(depth)
            ),
            _ => {
                let (ty, name) = (self.pick(&INTEGERS), self.pick(&NAMES));
                let range = format!("({} % 3{}5)", self.value(ty, 0), self.pick(&["..", "..="]));
                let adapter = self.pick(&["", ".rev()", ".step_by(2)", ".rev().step_by(3)"]);
                let label = self.loops;
                self.variables.push((name, ty));
                self.loops += 1;
                let body = self.block(depth);
                self.loops -= 1;
                self.variables.pop();
                format!("'l{label}: for mut {name} in {range}{adapter} {body}")
            }
        }
    }

    /// What every thread of the block reaches.
    fn meeting(&mut self) -> String {
        let (name, ty) = self.variable();
        let lane = self.random.usize(..32);
        match self.random.usize(..4) {
            0 => format!(
                "{name} = {}(FULL_MASK, {name}, {lane});\n",
                self.pick(&[
                    "__shfl_sync",
                    "__shfl_up_sync",
                    "__shfl_down_sync",
                    "__shfl_xor_sync"
                ])
            ),
            1 => format!(
                "#[shared] let mut tile: [{ty}; 64];\ntile[threadIdx.x] = {name};\n__syncthreads();\n{name} += tile[(threadIdx.x + {lane}) % 64];\n"
            ),
            _ => String::new(),
        }
    }

    fn condition(&mut self, depth: usize) -> String {
        if depth > 0 && self.random.usize(..3) == 0 {
            return format!(
                "({} {} {})",
                self.condition(0),
                self.pick(&["&&", "||", "^"]),
                self.condition(0)
            );
        }
        let ty = self.number();
        format!(
            "({} {} {})",
            self.value(ty, 1),
            self.pick(&["<", ">=", "==", "!="]),
            self.operand(ty, 1)
        )
    }

    fn literal(&mut self, ty: Type) -> String {
        match (ty.as_bytes()[0], self.random.usize(..6)) {
            (b'f', _) => self
                .pick(&["0.1", "-2.5", "0.0", "1e10", "3.0", "1e-40"])
                .to_owned(),
            (_, 0) => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
            (b'i', 1 | 2) => self.random.i8(..).to_string(),
            _ => self.random.u8(..128).to_string(),
        }
    }

    /// An expression whose type may be left to inference.
    fn operand(&mut self, ty: Type, depth: usize) -> String {
        if self.random.usize(..3) == 0 {
            self.literal(ty)
        } else {
            self.value(ty, depth)
        }
    }

    /// An expression that has the type by itself.
    fn value(&mut self, ty: Type, depth: usize) -> String {
        let Some(inner) = depth.checked_sub(1) else {
            return match (self.variable(), self.random.usize(..12)) {
                (_, 0) => format!(
                    "({} as {ty})",
                    self.pick(&["threadIdx.x", "(blockDim.x - threadIdx.x * 3)", "state"])
                ),
                (_, 1) => format!("(next(&mut state) as {ty})"),
                ((name, own), _) if own == ty => name.to_owned(),
                ((name, _), _) => format!("({name} as {ty})"),
            };
        };
        match self.random.usize(..12) {
            0 => {
                let from = self.number();
                format!("({} as {ty})", self.value(from, inner))
            }
            1 => format!(
                "(if {} {{ {} }} else {{ {} }})",
                self.condition(0),
                self.value(ty, inner),
                self.operand(ty, 0)
            ),
            2 => {
                let (name, own) = self.variable();
                format!(
                    "({{ {name} += {}; {} }})",
                    self.operand(own, 0),
                    self.value(ty, inner)
                )
            }
            3 => format!(
                "(match {} % 4 {{ 0 => {}, 1..=2 => {}, _ => {} }})",
                self.value("u8", 0),
                self.value(ty, inner),
                self.literal(ty),
                self.value(ty, 0)
            ),
            4 => format!(
                "[{}, {}][{} % 2]",
                self.value(ty, inner),
                self.operand(ty, 0),
                self.value("usize", 0)
            ),
            _ if FLOATS.contains(&ty) => self.float_operation(ty, inner),
            _ => self.integer_operation(ty, inner),
        }
    }

    fn float_operation(&mut self, ty: Type, depth: usize) -> String {
        let left = self.value(ty, depth);
        match self.random.usize(..6) {
            0 => format!(
                "{left}.{}()",
                self.pick(&["abs", "sqrt", "floor", "round", "fract", "recip"])
            ),
            // Which zero is the smaller is unspecified.
            1 => format!(
                "({left}.{}({}) + 0.0)",
                self.pick(&["min", "max"]),
                self.operand(ty, depth)
            ),
            _ => format!(
                "({left} {} {})",
                self.pick(&["+", "-", "*", "/", "%"]),
                self.operand(ty, depth)
            ),
        }
    }

    fn integer_operation(&mut self, ty: Type, depth: usize) -> String {
        let left = self.value(ty, depth);
        match self.random.usize(..10) {
            0 => format!(
                "({}{left})",
                if ty.starts_with('i') {
                    self.pick(&["-", "!"])
                } else {
                    "!"
                }
            ),
            1 => format!(
                "({left} {} ({} & 63 | 1))",
                self.pick(&["/", "%"]),
                self.value(ty, depth)
            ),
            2 | 3 => {
                let count = self.pick(&INTEGERS);
                format!(
                    "({left} {} {})",
                    self.pick(&["<<", ">>"]),
                    self.operand(count, 0)
                )
            }
            4 => format!(
                "{left}.{}({})",
                self.pick(&[
                    "min",
                    "max",
                    "saturating_add",
                    "saturating_sub",
                    "saturating_mul"
                ]),
                self.operand(ty, depth)
            ),
            5 => format!(
                "({left}.{}() as {ty})",
                self.pick(&[
                    "count_ones",
                    "leading_zeros",
                    "trailing_zeros",
                    "swap_bytes"
                ])
            ),
            _ => format!(
                "({left} {} {})",
                self.pick(&["+", "-", "*", "&", "|", "^"]),
                self.operand(ty, depth)
            ),
        }
    }
}
