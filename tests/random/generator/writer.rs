//! Whole functions, and what must be remembered to keep them valid and free of races.

use fastrand::Rng;

/// The widest group of threads that surely agree on a value.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Level {
    Block,
    Row,
    Thread,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Number,
    Flag,
    Array,
    Pair,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub level: Level,
    pub mutable: bool,
}

/// A statement that leaves a construct, up to its value.
#[derive(Clone)]
pub struct Exit {
    pub words: String,
    pub has_value: bool,
    /// The construct may hold a barrier, so all threads must leave it at once.
    pub together: bool,
}

#[derive(Clone)]
pub struct Scope {
    pub variables: Vec<Variable>,
    pub exits: Vec<Exit>,
    /// Every thread that has not returned from the kernel gets here.
    pub together: bool,
    pub depth: usize,
}

impl Scope {
    pub fn declare(&mut self, name: &str, ty: Type, level: Level, mutable: bool) {
        self.variables.push(Variable {
            name: name.to_owned(),
            ty,
            level,
            mutable,
        });
    }

    /// The scope inside a construct that threads enter as `level` says.
    pub fn inner(&self, level: Level) -> Self {
        Self {
            together: self.together && level == Level::Block,
            depth: self.depth + 1,
            ..self.clone()
        }
    }

    pub fn allow(&mut self, words: String, has_value: bool) {
        self.exits.push(Exit {
            words,
            has_value,
            together: self.together,
        });
    }
}

pub struct Callee {
    pub name: String,
    pub together: bool,
}

pub struct Writer {
    pub rng: Rng,
    /// How many more statements the function gets.
    pub budget: usize,
    pub in_kernel: bool,
    /// It may call `grid_sync()`, so no block may end early.
    pub is_cooperative: bool,
    pub callee: Option<Callee>,
    names: usize,
}

const POSITIONS: &str =
    "let t = threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
let threads = blockDim.x * blockDim.y * blockDim.z;
let id = blockIdx.x * threads + t;
";

/// The kernel `k{seed}`, and perhaps a device function for it.
pub fn kernel(seed: u64, statements: usize) -> String {
    let mut writer = Writer {
        rng: Rng::with_seed(seed),
        budget: 0,
        in_kernel: false,
        is_cooperative: false,
        callee: None,
        names: 0,
    };
    let device = if writer.one_in(4) {
        writer.device(format!("d{seed}"))
    } else {
        String::new()
    };
    (writer.in_kernel, writer.budget) = (true, statements);
    let mut scope = scope(true);
    writer.is_cooperative = writer.one_in(8);
    let options = if writer.is_cooperative {
        "(cooperative)"
    } else {
        scope.exits.push(Exit {
            words: "return".into(),
            has_value: false,
            together: false,
        });
        ""
    };
    let body = writer.body(&mut scope);
    let last = writer.record(&scope);
    let tile = if body.contains("tile[") {
        "#[shared] let mut tile: [u32; 128];\ntile[t] = 0;\n__syncthreads();\n"
    } else {
        ""
    };
    format!(
        "{device}#[kernel{options}]\nfn k{seed}(input: &[u32], log: &mut [u32], sums: &mut [u32], n: u32) {{\n{POSITIONS}{tile}{body}{last}}}\n\n"
    )
}

fn scope(together: bool) -> Scope {
    Scope {
        variables: Vec::new(),
        exits: Vec::new(),
        together,
        depth: 0,
    }
}

impl Writer {
    pub fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.u32(..choices.len() as u32) as usize].clone()
    }

    pub fn level(&mut self) -> Level {
        self.pick(&[
            Level::Block,
            Level::Block,
            Level::Row,
            Level::Thread,
            Level::Thread,
            Level::Thread,
        ])
    }

    pub fn name(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    fn body(&mut self, scope: &mut Scope) -> String {
        let mut code =
            self.declaration(scope, Type::Number) + &self.declaration(scope, Type::Number);
        while self.budget > 0 {
            code += &self.statement(scope);
        }
        code
    }

    fn device(&mut self, name: String) -> String {
        let mut scope = scope(self.rng.bool());
        scope.declare("a", Type::Number, Level::Thread, true);
        scope.allow("return".into(), true);
        self.budget = 5;
        let (body, value) = (self.body(&mut scope), self.number(&scope, Level::Thread, 1));
        let code = format!(
            "#[device]\nfn {name}(input: &[u32], log: &mut [u32], sums: &mut [u32], n: u32, mut a: u32) -> u32 {{\n{POSITIONS}{body}{value}\n}}\n\n"
        );
        self.callee = Some(Callee {
            name,
            together: scope.together,
        });
        code
    }
}
