//! Reads the tables of `tests/data/`, where no field is quoted.

use std::fmt::Debug;
use std::str::FromStr;

/// One line of a table, by column name.
#[derive(Debug)]
pub struct Row(Vec<(&'static str, &'static str)>);

pub fn rows(table: &'static str) -> Vec<Row> {
    let mut lines = table.lines();
    let header = lines.next().expect("a table has a header");
    lines
        .map(|line| Row(header.split(',').zip(line.split(',')).collect()))
        .collect()
}

impl Row {
    pub fn text(&self, column: &str) -> &'static str {
        let field = self.0.iter().find(|(name, _)| *name == column);
        field
            .unwrap_or_else(|| panic!("no `{column}` in {self:?}"))
            .1
    }

    /// `None` for an empty field.
    pub fn optional<T: FromStr<Err: Debug>>(&self, column: &str) -> Option<T> {
        let text = self.text(column);
        (!text.is_empty()).then(|| text.parse().expect(column))
    }

    pub fn number(&self, column: &str) -> usize {
        self.optional(column).expect(column)
    }
}
