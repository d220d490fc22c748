//! The user's own names, which may hide those that the export gives a meaning to.
//!
//! rustc can't be asked which method or macro a name stands for, so the function's file is searched
//! for one that it declares or imports. A false alarm only refuses the export.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use proc_macro2::Ident;

use crate::analysis::known;
use crate::runtime_path::Runtime;
use crate::source_file::SourceFile;
use crate::source_file::tokens;

#[derive(Default)]
pub(super) struct Namesakes {
    text: String,
    /// Functions, types, traits, modules and macros, and imports from anywhere unknown.
    items: HashSet<String>,
    constants: HashSet<String>,
    /// The methods that the file's traits declare, but for device functions, with those traits.
    methods: HashMap<String, Vec<Owner>>,
    /// The traits that it implements for something other than a named struct or enum.
    extensions: HashSet<String>,
    /// Those of them that a reference may have.
    of_references: HashSet<String>,
    enums: HashSet<String>,
    aliases: HashSet<String>,
    /// The names that are followed by `<` somewhere.
    generic: HashSet<String>,
    /// Whether a `use ..::*` may bring in anything.
    pub(super) has_unknown_glob: bool,
}

/// The trait that declares a method.
pub(super) struct Owner {
    pub(super) name: String,
    /// Whether the method takes `self` itself.
    consumes: bool,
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

    pub(super) fn read(text: &str, rt: &Runtime) -> Self {
        let (mut found, mut depth, mut is_device) = (Self::default(), 0_usize, false);
        let mut traits_at: Vec<(usize, &str)> = Vec::new();
        let words: Vec<_> = tokens(text).map(|(_, word)| word).collect();
        for at in 0..words.len() {
            let (set, name) = match words[at..] {
                ["{", ..] => {
                    depth += 1;
                    continue;
                }
                ["}", ..] => {
                    depth = depth.saturating_sub(1);
                    traits_at.retain(|&(outer, _)| outer < depth);
                    continue;
                }
                ["device", "]" | "(", ..] => {
                    is_device = true;
                    continue;
                }
                ["impl", ..] => {
                    found.read_impl(&words[at + 1..]);
                    continue;
                }
                ["use", ..] => {
                    found.read_import(&words[at + 1..], rt);
                    continue;
                }
                ["fn", name, ..] => match (std::mem::take(&mut is_device), traits_at.last()) {
                    (false, Some(&(outer, owner))) if outer + 1 == depth => {
                        let owners = found.methods.entry(name.to_owned()).or_default();
                        let mut params = words[at..].iter().skip_while(|word| **word != "(");
                        let consumes = matches!(params.nth(1), Some(&("self" | "mut")));
                        owners.push(Owner {
                            name: owner.to_owned(),
                            consumes,
                        });
                        continue;
                    }
                    _ => (&mut found.items, name),
                },
                ["trait", name, ..] => {
                    traits_at.push((depth, name));
                    (&mut found.items, name)
                }
                ["enum", name, ..] => (&mut found.enums, name),
                ["const", name, ":", ..] => (&mut found.constants, name),
                ["type", name, ..] => (&mut found.aliases, name),
                ["struct" | "mod", name, ..] | ["macro_rules", "!", name, ..] => {
                    (&mut found.items, name)
                }
                [name, "<", ..] => (&mut found.generic, name),
                _ => continue,
            };
            set.insert(name.to_owned());
        }
        found
    }

    fn read_impl(&mut self, rest: &[&str]) {
        let header = rest.split(|word| *word == "{").next().unwrap_or_default();
        let Some(at) = header.iter().position(|word| *word == "for") else {
            return;
        };
        let (before, target) = (&header[..at], header.get(at + 1).unwrap_or(&""));
        // A type parameter is declared before the trait, and an alias may stand for anything.
        let names = || before.iter().map(|&word| word.to_owned());
        let is_parameter = before.contains(target);
        if is_parameter || *target == "&" {
            self.of_references.extend(names());
        }
        if is_parameter || !target.starts_with(char::is_uppercase) || self.aliases.contains(*target)
        {
            self.extensions.extend(names());
        }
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
        [&self.items, &self.enums, &self.aliases]
            .iter()
            .any(|names| names.contains(&name))
    }

    pub(super) fn has_constant(&self, name: &Ident) -> bool {
        self.constants.contains(&name.to_string())
    }

    /// Whether the file may declare or import it.
    pub(super) fn may_see(&self, name: &str) -> bool {
        self.has_unknown_glob || self.items.contains(name)
    }

    pub(super) fn traits_with(&self, method: &str) -> &[Owner] {
        self.methods.get(method).map_or(&[], Vec::as_slice)
    }

    /// Whether the file implements the trait so that lookup may find its method before the standard
    /// one. A number's own methods take `self`, so only those of a reference come before them.
    pub(super) fn lets_hide(&self, owner: &Owner, method: &Ident) -> bool {
        if owner.consumes && known::is_numeric_method(method) {
            self.of_references.contains(&owner.name)
        } else {
            self.extensions.contains(&owner.name)
        }
    }

    /// Whether it is an enum of this file that takes no generic arguments.
    pub(super) fn has_plain_enum(&self, name: &Ident) -> bool {
        let name = name.to_string();
        self.enums.contains(&name) && !self.generic.contains(&name)
    }
}
