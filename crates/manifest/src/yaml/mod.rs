//! YAML and JSON as a tree that remembers where each value stands.
//!
//! Scalars stay text until a field says what they are, so `1e10`, `no` and 64-bit numbers arrive as they were typed.

mod parse;

use std::rc::Rc;

use retopic_model::Span;

pub(crate) use self::parse::documents;

pub(crate) const FALSE_SPACE: &str = "a no-break space, as web pages and chats leave them; YAML needs a plain one";

/// Whether a no-break space stands where it decides the line's structure.
pub(crate) fn has_false_space(line: &str) -> bool {
    line.trim_start_matches([' ', '-']).starts_with('\u{a0}') || line.contains(":\u{a0}")
}

/// Cheap to clone, which is all that an alias does.
#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) span: Span,
    pub(crate) value: Value,
}

#[derive(Clone, Debug)]
pub(crate) enum Value {
    Null,
    Text(Rc<str>),
    List(Rc<[Node]>),
    /// With distinct keys, and merge keys resolved.
    Map(Rc<[Entry]>),
}

#[derive(Clone, Debug)]
pub(crate) struct Entry {
    pub(crate) key: Rc<str>,
    pub(crate) key_span: Span,
    pub(crate) node: Node,
}

impl Node {
    pub(crate) fn text(&self) -> Option<&str> {
        if let Value::Text(text) = &self.value { Some(text) } else { None }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        if let Value::Map(entries) = &self.value { entries } else { &[] }
    }

    /// Field names are read in any letter case.
    pub(crate) fn entry(&self, key: &str) -> Option<&Entry> {
        self.entries().iter().find(|entry| entry.key.eq_ignore_ascii_case(key))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&Node> {
        self.entry(key).map(|entry| &entry.node)
    }

    /// The entry at a path such as `spec/partitions`.
    pub(crate) fn entry_at(&self, path: &str) -> Option<&Entry> {
        match path.split_once('/') {
            Some((key, rest)) => self.get(key)?.entry_at(rest),
            None => self.entry(path),
        }
    }

    /// The value at a path, unless it is null. The empty path is this node.
    pub(crate) fn at(&self, path: &str) -> Option<&Node> {
        Some(if path.is_empty() { self } else { &self.entry_at(path)?.node }).filter(|node| !node.is_null())
    }

    pub(crate) fn text_at(&self, path: &str) -> Option<&str> {
        self.at(path)?.text()
    }

    /// One value where a list belongs is a list of one.
    pub(crate) fn items_at(&self, path: &str) -> &[Node] {
        match self.at(path) {
            Some(Node { value: Value::List(items), .. }) => items,
            other => other.map_or(&[], std::slice::from_ref),
        }
    }

    pub(crate) fn is_null(&self) -> bool {
        matches!(self.value, Value::Null)
    }
}
