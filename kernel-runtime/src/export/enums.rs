//! Enums, as C++'s `enum class`.

use super::code::Code;
use super::library::Item;
use super::module::Module;
use super::ty::Int;
use super::{constants, names, text};
use crate::description::Enumeration;

/// The integer that holds the discriminant.
pub(super) fn underlying(it: &Enumeration) -> Int {
    let signed = it.variants.iter().any(|variant| variant.value < 0);
    Int::new(8 * it.size as u32, signed)
}

fn variant_name(it: &Enumeration, position: usize) -> String {
    names::of_member(it.variants[..=position].iter().map(|variant| variant.name))
}

impl Module {
    /// Declares the enum, and returns its name.
    pub fn enumeration(&mut self, it: &'static Enumeration) -> String {
        if let Some((_, name)) = self.declared_enums.iter().find(|(other, _)| *other == it) {
            return name.clone();
        }
        let (name, int) = (self.claim_name(it.name), underlying(it));
        let (mut variants, mut implied) = (Vec::new(), Some(0));
        for (position, variant) in it.variants.iter().enumerate() {
            let mut line = variant_name(it, position);
            if implied != Some(variant.value) {
                let value = constants::integer(int, variant.value.cast_unsigned());
                line = format!("{line} = {value}");
            }
            implied = variant.value.checked_add(1);
            variants.extend(text::doc_comment(variant.docs));
            variants.push(line + ",");
        }
        let mut lines = text::doc_comment(it.docs);
        lines.push(format!("enum class {name} : {} {{", int.cpp()));
        lines.extend(text::indented(&variants));
        lines.push("};".to_owned());
        self.declarations.push(Item {
            name: name.clone(),
            text: lines.join("\n"),
        });
        self.declared_enums.push((it, name.clone()));
        name
    }

    pub fn variant(&mut self, it: &'static Enumeration, position: usize) -> Code {
        let name = self.enumeration(it);
        Code::atom(format!("{name}::{}", variant_name(it, position)))
    }
}
