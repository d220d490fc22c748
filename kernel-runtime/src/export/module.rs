//! The file around a kernel: its device functions, structs, constants and helpers.

use std::collections::HashSet;
use std::rc::Rc;

use super::code::list;
use super::library::{HELPERS, Item};
use super::ty::Ty;
use super::{Check, Passing, Program, Settings, infer, names, text, unsupported, write};
use crate::description::{Enumeration, Facts, Record};
use crate::diagnostic::Finding;

/// What a caller needs to know of an exported function.
#[derive(Debug)]
pub(super) struct Signature {
    pub name: String,
    pub params: Vec<Ty>,
    /// For each parameter, whether a length follows it.
    pub takes_length: Vec<bool>,
    pub output: Ty,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    Kernel,
    Device,
    /// A device function that is called before its text is known.
    Recursive,
}

struct Instance {
    facts: Facts,
    signature: Rc<Signature>,
    /// Whether it is still being exported, so that a call of it closes a cycle.
    is_open: bool,
    /// Whether such a call has been made.
    is_recursive: bool,
}

pub(super) struct Module {
    pub settings: Settings,
    /// Whether any function has a `cast`, which needs arrays aligned.
    pub casts: bool,
    pub checks: Vec<Check>,
    /// Whether a thread may leave early, and so keep others waiting.
    pub may_fault: bool,
    /// Whether any function calls itself, however indirectly.
    pub recurses: bool,
    /// The structs that the types so far mention.
    pub records: Vec<&'static Record>,
    /// Structs and constants, each after those that it uses.
    pub(super) declarations: Vec<Item>,
    /// A constant's own name, and its declaration less the name; then its name in C++.
    pub(super) constants: Vec<((&'static str, String), String)>,
    pub(super) declared_records: Vec<(&'static Record, String)>,
    pub(super) declared_enums: Vec<(&'static Enumeration, String)>,
    functions: Vec<Item>,
    instances: Vec<Instance>,
    /// The names at file scope so far.
    names: HashSet<String>,
    /// Those of the first draft.
    foreseen: HashSet<String>,
}

impl Module {
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            casts: false,
            checks: Vec::new(),
            may_fault: false,
            recurses: false,
            records: Vec::new(),
            declarations: Vec::new(),
            constants: Vec::new(),
            declared_records: Vec::new(),
            declared_enums: Vec::new(),
            functions: Vec::new(),
            instances: Vec::new(),
            names: HashSet::new(),
            foreseen: HashSet::new(),
        }
    }

    /// An empty module that knows what this one came to hold.
    pub fn second_draft(self) -> Self {
        Self {
            casts: self.casts,
            may_fault: !self.checks.is_empty() || (self.recurses && self.settings.launch.is_some()),
            recurses: self.recurses,
            foreseen: self.names,
            ..Self::new(self.settings)
        }
    }

    /// Whether a local variable of this name would hide something.
    pub fn has_name(&self, name: &str) -> bool {
        self.foreseen.contains(name)
    }

    pub fn claim_name(&mut self, wanted: &str) -> String {
        let name = names::first_free(names::legal_at_file_scope(wanted), |name| {
            self.names.contains(name)
        });
        self.names.insert(name.clone());
        name
    }

    pub fn add_kernel(&mut self, facts: &Facts) -> Result<Rc<Signature>, Finding> {
        self.add_function(facts, Role::Kernel)
    }

    /// Exports the function, unless that has been done.
    pub fn add_function(&mut self, facts: &Facts, role: Role) -> Result<Rc<Signature>, Finding> {
        let tree = match facts.tree {
            Some(Ok(tree)) => tree,
            Some(Err(refusal)) => {
                return Err(unsupported(
                    Some(refusal.at),
                    refusal.construct,
                    refusal.fix,
                ));
            }
            None => {
                return Err(unsupported(
                    None,
                    "a function with no description",
                    "write it with `#[kernel]` or `#[device]`",
                ));
            }
        };
        let is_same = |other: &&mut Instance| other.facts.is_twin_of(facts);
        if let Some(known) = self.instances.iter_mut().find(is_same) {
            known.is_recursive |= known.is_open;
            self.recurses |= known.is_open;
            return Ok(Rc::clone(&known.signature));
        }
        let (name, index, first_callee) = (
            self.claim_name(tree.name),
            self.instances.len(),
            self.functions.len(),
        );
        let typed = infer::function(tree, facts, self, |module, params, output| {
            // A call from within can't know which lengths are used, so it passes all.
            let signature = Rc::new(Signature {
                name: name.clone(),
                params: params.to_vec(),
                takes_length: params.iter().map(Ty::is_slice_pointer).collect(),
                output: output.clone(),
            });
            module.instances.push(Instance {
                facts: facts.clone(),
                signature,
                is_open: true,
                is_recursive: false,
            });
        })?;
        let role = if self.instances[index].is_recursive {
            Role::Recursive
        } else {
            role
        };
        let written = write::function(tree, &typed, name.clone(), role, self)?;
        if role == Role::Recursive && first_callee < self.functions.len() {
            let (name, text) = (name.clone(), written.prototype);
            self.functions.insert(first_callee, Item { name, text });
        }
        self.functions.push(Item {
            name,
            text: written.definition,
        });
        let instance = &mut self.instances[index];
        (instance.signature, instance.is_open) = (Rc::new(written.signature), false);
        Ok(Rc::clone(&instance.signature))
    }

    /// The type as C++ spells it.
    pub fn type_name(&mut self, ty: &Ty) -> String {
        self.declaration(ty, "").trim_end().to_owned()
    }

    /// `float tile[32][33]`: a variable, with the syntax that C has for its type.
    pub fn declaration(&mut self, ty: &Ty, name: &str) -> String {
        let simple = match ty {
            Ty::Array(element, len) => {
                // C++ has no empty array.
                let len = if len.value == 0 { "1" } else { &len.spelling };
                return self.declaration(element, &format!("{name}[{len}]"));
            }
            Ty::Pointer { mutable, to } if ty.is_slice_pointer() => {
                let element = self.type_name(to.element().expect("it is a slice"));
                format!("Slice<{}{element}>", if *mutable { "" } else { "const " })
            }
            Ty::Pointer { .. } => return self.pointer(ty, name),
            Ty::Bool => "bool".to_owned(),
            Ty::Int(int) => int.cpp().to_owned(),
            Ty::Float(float) => float.cpp().to_owned(),
            Ty::Struct(record) => self.record(record),
            Ty::Enum(it) => self.enumeration(it),
            Ty::Optional(value) => format!("Option<{}>", self.type_name(value)),
            Ty::Tuple(parts) if !parts.is_empty() => self.tuple(parts),
            Ty::Closure(..) => "auto".to_owned(),
            _ => "void".to_owned(),
        };
        let space = if name.starts_with('[') { "" } else { " " };
        format!("{simple}{space}{name}")
    }

    /// A variable that holds the address in a pointer: of the first element, if there are elements.
    pub fn pointer(&mut self, pointer: &Ty, name: &str) -> String {
        let to = pointer.target().element().unwrap_or(pointer.target());
        let is_const = matches!(pointer, Ty::Pointer { mutable: false, .. });
        let qualifier = if is_const { "const " } else { "" };
        match to {
            Ty::Array(..) => format!("{qualifier}{}", self.declaration(to, &format!("(*{name})"))),
            Ty::Pointer { .. } => format!("{} {qualifier}* {name}", self.type_name(to)),
            _ => format!("{qualifier}{}* {name}", self.type_name(to)),
        }
    }

    /// The type in which a value is passed or returned, since C would pass an array's address.
    pub fn passed_as(&mut self, ty: &Ty) -> String {
        match ty {
            Ty::Array(element, len) => {
                format!("Array<{}, {}>", self.type_name(element), len.spelling)
            }
            _ => self.type_name(ty),
        }
    }

    fn tuple(&mut self, parts: &[Ty]) -> String {
        let name = format!("Tuple{}", parts.len());
        if self.names.insert(name.clone()) {
            let params = list((0..parts.len()).map(|at| format!("class T{at}")));
            let fields: String = (0..parts.len())
                .map(|at| format!(" T{at} _{at};"))
                .collect();
            let text = format!("template <{params}>\nstruct {name} {{{fields} }};");
            self.declarations.push(Item {
                name: name.clone(),
                text,
            });
        }
        format!(
            "{name}<{}>",
            list(parts.iter().map(|part| self.type_name(part)))
        )
    }

    pub fn into_program(self, kernel: &Signature, facts: &Facts) -> Program {
        let mut wanted = HashSet::from([kernel.name.as_str()]);
        let mut used = Vec::new();
        for item in HELPERS
            .iter()
            .chain(&self.declarations)
            .chain(&self.functions)
            .rev()
        {
            if wanted.contains(item.name.as_str()) {
                wanted.extend(text::identifiers(&item.text));
                used.push(item.text.as_str());
            }
        }
        let mut source = self.heading(wanted.contains("printf"), wanted.contains("__int128"));
        let mut previous = "";
        for text in used.into_iter().rev() {
            let is_constant = |text: &str| text.starts_with("constexpr");
            let gap = if is_constant(previous) && is_constant(text) {
                ""
            } else {
                "\n"
            };
            source.extend([gap, text, "\n"]);
            previous = text;
        }
        let passing = |(at, takes_length): (usize, &bool)| match facts.tuples.get(&at) {
            Some(offsets) => Passing::Parts(offsets.clone()),
            None if *takes_length => Passing::WithLength,
            None => Passing::Whole,
        };
        Program {
            signals: wanted.contains("leave_after_fault"),
            recurses: self.recurses,
            source,
            symbol: kernel.name.clone(),
            params: kernel
                .takes_length
                .iter()
                .enumerate()
                .map(passing)
                .collect(),
            checks: self.checks,
        }
    }

    fn heading(&self, prints: bool, is_wide: bool) -> String {
        let mut heading = if self.settings.fast_math {
            "// Compile with --use_fast_math --ftz=false.\n".to_owned()
        } else {
            "// Compile with --fmad=false to round as Rust does.\n".to_owned()
        };
        if is_wide {
            heading.push_str("// NVRTC also needs --device-int128.\n");
        }
        if let Some(block) = self.settings.block {
            heading.push_str(&format!("// Launch with blocks of {block}.\n"));
        }
        if self.settings.cooperative {
            heading.push_str("// Launch with cudaLaunchCooperativeKernel, one grid at a time.\n");
        }
        if self.recurses {
            heading.push_str(
                "// It recurses: make room with cudaDeviceSetLimit(cudaLimitStackSize, ..).\n",
            );
        }
        if prints {
            heading.push_str("\n#ifndef __CUDACC_RTC__\n#include <cstdio>\n#endif\n");
        }
        heading
    }
}
