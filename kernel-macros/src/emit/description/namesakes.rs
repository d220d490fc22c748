//! The user's own names, which may hide those that the export gives a meaning to.
//!
//! rustc can't be asked which method or macro a name stands for, so the function's file is searched
//! for one that it declares or imports. A false alarm only refuses the export.

use std::cell::RefCell;
use std::collections::HashSet;
use std::rc::Rc;

use proc_macro2::Ident;

use crate::launch::scope::tokens;
use crate::runtime_path::Runtime;
use crate::source_file::SourceFile;

#[derive(Default)]
pub(super) struct Namesakes {
    text: String,
    /// Functions, types, traits, modules and macros, and imports from anywhere unknown.
    items: HashSet<String>,
    constants: HashSet<String>,
    /// The methods that the file's traits declare, but for device functions.
    methods: HashSet<String>,
    enums: HashSet<String>,
    /// The names that are followed by `<` somewhere.
    generic: HashSet<String>,
    /// Whether a `use ..::*` may bring in anything.
    pub(super) has_unknown_glob: bool,
}

/// Whether a path that starts with `root` leads to what the export takes it to.
pub(super) fn is_known_crate(root: &str, rt: &Runtime) -> bool {
    ["std", "core", "half", rt.name()].contains(&root)
}

impl Namesakes {
    /// Those of the file that `name` was written in. The last file's are kept.
    pub(super) fn around(name: &Ident, rt: &Runtime) -> Rc<Self> {
        thread_local!(static LAST: RefCell<Rc<Namesakes>> = RefCell::default());
        let text = SourceFile::around(name.span()).map_or_else(String::new, |file| file.text);
        LAST.with_borrow_mut(|last| {
            if last.text != text {
                let read = Self::read(&text, rt);
                *last = Rc::new(Self { text, ..read });
            }
            Rc::clone(last)
        })
    }

    fn read(text: &str, rt: &Runtime) -> Self {
        let (mut found, mut depth, mut is_device) = (Self::default(), 0_usize, false);
        let mut traits_at = Vec::new();
        let words: Vec<_> = tokens(text).map(|(_, word)| word).collect();
        for at in 0..words.len() {
            let (set, name) = match words[at..] {
                ["{", ..] => {
                    depth += 1;
                    continue;
                }
                ["}", ..] => {
                    depth = depth.saturating_sub(1);
                    traits_at.retain(|&outer| outer < depth);
                    continue;
                }
                ["device", "]" | "(", ..] => {
                    is_device = true;
                    continue;
                }
                ["use", ..] => {
                    found.read_import(&words[at + 1..], rt);
                    continue;
                }
                ["fn", name, ..] => match (std::mem::take(&mut is_device), traits_at.last()) {
                    (false, Some(outer)) if outer + 1 == depth => (&mut found.methods, name),
                    _ => (&mut found.items, name),
                },
                ["trait", name, ..] => {
                    traits_at.push(depth);
                    (&mut found.items, name)
                }
                ["enum", name, ..] => (&mut found.enums, name),
                ["const", name, ":", ..] => (&mut found.constants, name),
                ["struct" | "mod" | "type", name, ..] | ["macro_rules", "!", name, ..] => {
                    (&mut found.items, name)
                }
                [name, "<", ..] => (&mut found.generic, name),
                _ => continue,
            };
            set.insert(name.to_owned());
        }
        found
    }

    fn read_import(&mut self, rest: &[&str], rt: &Runtime) {
        let words = rest.iter().take_while(|word| **word != ";");
        let words: Vec<_> = words.copied().filter(|word| *word != ":").collect();
        if words.first().is_some_and(|root| is_known_crate(root, rt)) {
            let renamed = words.windows(2).filter(|pair| pair[0] == "as");
            self.items.extend(renamed.map(|pair| pair[1].to_owned()));
        } else {
            self.has_unknown_glob |= words.contains(&"*");
            self.items.extend(words.into_iter().map(str::to_owned));
        }
    }

    pub(super) fn has_item(&self, name: &Ident) -> bool {
        let name = name.to_string();
        self.items.contains(&name) || self.enums.contains(&name)
    }

    pub(super) fn has_constant(&self, name: &Ident) -> bool {
        self.constants.contains(&name.to_string())
    }

    pub(super) fn has_method(&self, name: &Ident) -> bool {
        self.methods.contains(&name.to_string())
    }

    /// Whether it is an enum of this file that takes no generic arguments.
    pub(super) fn has_plain_enum(&self, name: &Ident) -> bool {
        let name = name.to_string();
        self.enums.contains(&name) && !self.generic.contains(&name)
    }
}
