//! Structs, with the layout that they have in Rust.

use super::library::Item;
use super::module::Module;
use super::ty::Ty;
use super::{names, text};
use crate::description::Record;

impl Module {
    /// Declares the struct with its fields in the order in which rustc laid them out.
    pub fn record(&mut self, record: &'static Record) -> String {
        if record.is_vector {
            return record.name.to_owned();
        }
        if let Some((_, name)) = self
            .declared_records
            .iter()
            .find(|(other, _)| *other == record)
        {
            return name.clone();
        }
        let name = self.claim_name(record.name);
        let mut fields = Vec::new();
        for position in in_memory_order(record) {
            let field = &record.fields[position];
            let ty = Ty::of(field.form).expect("a struct's fields were checked with it");
            fields.extend(text::doc_comment(field.docs));
            fields.push(self.declaration(&ty, &field_name(record, position)) + ";");
        }
        let mut lines = text::doc_comment(record.docs);
        let Record { size, align, .. } = record;
        let is_raised = record
            .fields
            .iter()
            .all(|field| field.form.align() < *align)
            && *align > 1;
        let alignment = if is_raised {
            format!("alignas({align}) ")
        } else {
            String::new()
        };
        lines.push(format!("struct {alignment}{name} {{"));
        lines.extend(text::indented(&fields));
        lines.push("};".to_owned());
        if *size > 0 {
            lines.push(format!(
                "static_assert(sizeof({name}) == {size}, \"the size that it has in Rust\");"
            ));
        }
        self.declarations.push(Item {
            name: name.clone(),
            text: lines.join("\n"),
        });
        self.declared_records.push((record, name.clone()));
        name
    }
}

/// The positions of a struct's fields, by offset.
pub(super) fn in_memory_order(record: &Record) -> Vec<usize> {
    let mut positions: Vec<_> = (0..record.fields.len()).collect();
    positions.sort_by_key(|&position| record.fields[position].offset);
    positions
}

pub(super) fn field_name(record: &Record, position: usize) -> String {
    names::of_member(record.fields[..=position].iter().map(|field| field.name))
}
