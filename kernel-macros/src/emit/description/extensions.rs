//! The traits, anywhere in the user's crate, that give methods to numbers, arrays or iterators.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use proc_macro2::Ident;

use super::namesakes::{Namesakes, Owner};
use crate::runtime_path::Runtime;

/// The folders that Cargo keeps a target's modules in.
const SOURCE_FOLDERS: [&str; 4] = ["src", "tests", "examples", "benches"];

#[derive(Default)]
pub(super) struct Extensions {
    root: Option<PathBuf>,
    files: Vec<String>,
    by_method: RefCell<HashMap<String, Rc<[String]>>>,
}

impl Extensions {
    /// Those of the crate that `file` is in. The last crate's are kept.
    pub(super) fn around(file: Option<PathBuf>) -> Rc<Self> {
        thread_local!(static LAST: RefCell<Rc<Extensions>> = RefCell::default());
        let root = file.and_then(|file| source_folder(&file));
        LAST.with_borrow_mut(|last| {
            if last.root != root {
                let mut files = Vec::new();
                root.iter().for_each(|root| read_all(root, &mut files));
                let by_method = RefCell::default();
                *last = Rc::new(Self {
                    root,
                    files,
                    by_method,
                });
            }
            Rc::clone(last)
        })
    }

    /// The names of those whose method of this name may hide a standard one.
    pub(super) fn with_method(&self, method: &Ident, rt: &Runtime) -> Rc<[String]> {
        let name = method.to_string();
        // Few files pass these searches, and only those are read word by word.
        let having = |one: &str, other: &str| {
            let texts = self
                .files
                .iter()
                .filter(|it| it.contains(one) && it.contains(other));
            texts
                .map(|text| Namesakes::read(text, rt))
                .collect::<Vec<_>>()
        };
        let find = || {
            let declaring = having("trait ", &format!("fn {method}"));
            let traits = declaring.iter().flat_map(|file| file.traits_with(&name));
            let hides = |owner: &&Owner| {
                let implementing = having(&owner.name, "impl");
                implementing
                    .iter()
                    .any(|file| file.lets_hide(owner, method))
            };
            traits
                .filter(hides)
                .map(|owner| owner.name.clone())
                .collect()
        };
        let mut known = self.by_method.borrow_mut();
        Rc::clone(known.entry(name.clone()).or_insert_with(find))
    }
}

fn source_folder(file: &Path) -> Option<PathBuf> {
    let is_source_folder = |folder: &&Path| {
        SOURCE_FOLDERS.iter().any(|name| folder.ends_with(name))
            && folder.with_file_name("Cargo.toml").exists()
    };
    file.ancestors().find(is_source_folder).map(Path::to_owned)
}

fn read_all(folder: &Path, texts: &mut Vec<String>) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            read_all(&path, texts);
        } else if path.extension().is_some_and(|it| it == "rs") {
            texts.extend(std::fs::read_to_string(path));
        }
    }
}
