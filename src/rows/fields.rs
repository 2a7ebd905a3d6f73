//! The fields to take from each row, and how a file's names are matched with them.

use std::{borrow::Cow, collections::HashSet};

use super::{MAX_LINE_BYTES, MAX_OTHER_BYTES, Reading, error::Cause, scan::Record};
use crate::value::{Name, UnitKind, Value};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    /// Kept, and the file must have it.
    Required,
    /// Kept when it is there.
    Optional,
    /// Read by `where` alone.
    Filter,
    /// The unit's id, which travels beside the row.
    Id,
}

pub(super) struct Field<'a> {
    pub name: Cow<'a, str>,
    pub role: Role,
}

pub(super) struct Fields<'a> {
    pub list: Vec<Field<'a>>,
    pub reading: &'a Reading,
    pub kind: UnitKind,
    /// Whether the other fields are items' attributes, which may go into commands.
    pub lists_items: bool,
    /// Whether the id may be absent, as a worker's echo may.
    id_is_optional: bool,
}

impl<'a> Fields<'a> {
    pub fn without_id(reading: &'a Reading, kind: UnitKind) -> Self {
        let known = reading.required.len() + reading.row_id.len() + reading.optional.len();
        let list = Vec::with_capacity(known + 1);
        let mut fields = Self { list, reading, kind, lists_items: false, id_is_optional: false };
        for name in reading.required.iter().chain(&reading.row_id) {
            fields.add(name.as_str().into(), Role::Required);
        }
        for name in &reading.optional {
            fields.add(name.as_str().into(), Role::Optional);
        }
        for name in reading.filter.iter().flat_map(|filter| filter.columns()) {
            fields.add(name.into_string().into(), Role::Filter);
        }
        fields
    }

    /// For a file of many units. Repetitions have no id.
    pub fn with_id(reading: &'a Reading, kind: UnitKind) -> Self {
        let mut fields = Self::without_id(reading, kind);
        if kind != UnitKind::Repetition {
            let name = reading.id.as_deref().unwrap_or(kind.key()).into();
            fields.list.push(Field { name, role: Role::Id });
        }
        fields
    }

    /// For one unit's result, which may say whose it is.
    pub fn with_echo(reading: &'a Reading, kind: UnitKind) -> Self {
        let mut fields = Self::without_id(reading, kind);
        fields.list.push(Field { name: kind.key().into(), role: Role::Id });
        Self { id_is_optional: true, ..fields }
    }

    pub fn of_items(reading: &'a Reading) -> Self {
        Self { lists_items: true, ..Self::with_id(reading, UnitKind::Item) }
    }

    /// The longest text that is kept from a field that was not asked for.
    pub fn longest_other(&self) -> usize {
        if self.lists_items { MAX_LINE_BYTES } else { MAX_OTHER_BYTES }
    }

    /// An attribute written `3.10` must not reach a command as `3.1`.
    pub fn as_kept(&self, value: Value, cell: &str) -> Value {
        let is_respelt = |number: f64| cell.parse() == Ok(number) && value.to_string() != cell;
        match value {
            Value::Number(number) if self.lists_items && is_respelt(number) => cell.into(),
            _ => value,
        }
    }

    fn add(&mut self, name: Cow<'a, str>, role: Role) {
        if !self.is_asked(&name) {
            self.list.push(Field { name, role });
        }
    }

    pub fn is_asked(&self, name: &str) -> bool {
        self.list.iter().any(|field| field.name == name)
    }

    /// How many of the fields are among these names, in any letter case.
    pub fn named_in<'n>(&self, names: impl Iterator<Item = &'n str>) -> usize {
        let names: HashSet<Name> = names.map(folded).collect();
        self.list.iter().filter(|field| names.contains(&folded(&field.name))).count()
    }

    pub fn needs(&self, field: &Field) -> bool {
        match field.role {
            Role::Required | Role::Filter => true,
            Role::Optional => false,
            Role::Id => !self.id_is_optional,
        }
    }

    /// Whether rows are told apart by their place in the file alone.
    pub fn go_by_order(&self) -> bool {
        !self.list.iter().any(|field| field.role == Role::Id)
    }

    /// Applies `where`, and removes the fields that only it reads. A row is kept if its flaw may
    /// have misled `where`, so that the flaw is reported.
    pub fn keep(&self, Record { row, flaw, .. }: &mut Record) -> bool {
        let Some(filter) = &self.reading.filter else { return true };
        let may_mislead = |flaw: &Cause| match flaw {
            Cause::KeyTwice(name) | Cause::NotScalar(name) => filter.columns().contains(name),
            _ => true,
        };
        let kept = filter.keeps(row) || flaw.as_deref().is_some_and(may_mislead);
        if kept && !self.reading.keep_others {
            for field in self.list.iter().filter(|field| field.role == Role::Filter) {
                row.remove(&field.name);
            }
        }
        kept
    }

    /// Checks that a file has each field that is needed, given which of them it has.
    pub fn check(
        &self,
        present: impl Iterator<Item = bool>,
        columns: &[Name],
        hint: &'static str,
    ) -> Result<(), Cause> {
        let mut absent = Vec::new();
        for (field, present) in self.list.iter().zip(present) {
            let name = Name::from(&*field.name);
            if self.needs(field) && !present && !absent.contains(&name) {
                absent.push(name);
            }
        }
        if absent.is_empty() {
            return Ok(());
        }
        Err(Cause::NoColumn { absent, columns: columns.into(), hint })
    }
}

/// Whether two names differ at most in letter case and padding.
pub(super) fn alike(a: &str, b: &str) -> bool {
    folded(a) == folded(b)
}

fn folded(name: &str) -> Name {
    Name::from_str_to_lowercase(name.trim())
}
