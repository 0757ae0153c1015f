//! Builds the tree from the parser's events, within limits.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, StrInput};
use retopic_model::codes::input;
use retopic_model::{Finding, SourceFile, Span};

use super::{Entry, FALSE_SPACE, Node, Value, has_false_space};
use crate::reader::Reader;
use crate::source::start_of;

const MAX_DEPTH: usize = 32;
const MAX_VALUES: usize = 10_000_000;
/// Aliases may add this many times a file's own size, within the two bounds below.
const MAX_EXPANSION: usize = 100;
const EXPANSION_BOUNDS: (usize, usize) = (4 << 20, 512 << 20);

/// The documents of a file that are not empty, up to its first syntax error.
pub(crate) fn documents(reader: &mut Reader, file: &Arc<SourceFile>) -> Vec<Node> {
    let mut builder = Builder {
        parser: Parser::new_from_str(&file.text),
        file,
        reader,
        anchors: HashMap::new(),
        values: 0,
        bytes: 0,
        max_bytes: file.text.len().saturating_mul(MAX_EXPANSION).clamp(EXPANSION_BOUNDS.0, EXPANSION_BOUNDS.1),
        deepest: 0,
    };
    let mut documents = Vec::new();
    loop {
        match builder.node(0) {
            Ok(Some(document)) if document.is_null() => {}
            Ok(Some(document)) => documents.push(document),
            Ok(None) => return documents,
            Err(finding) => {
                builder.reader.report(|| *finding);
                // The parser hands over the text before a syntax error as a document of its own.
                documents.pop_if(|last| last.text().is_some());
                return documents;
            }
        }
    }
}

struct Anchored {
    node: Node,
    bytes: usize,
    height: usize,
}

struct Builder<'a> {
    parser: Parser<'a, StrInput<'a>>,
    file: &'a Arc<SourceFile>,
    reader: &'a mut Reader,
    anchors: HashMap<usize, Anchored>,
    values: usize,
    /// About how long the text so far would be with every alias written out.
    bytes: usize,
    max_bytes: usize,
    /// The greatest depth reached inside the value being built.
    deepest: usize,
}

type Built<T> = Result<T, Box<Finding>>;

impl Builder<'_> {
    /// The next value, or `None` at the end of the enclosing collection or of the file.
    fn node(&mut self, depth: usize) -> Built<Option<Node>> {
        let (event, span) = loop {
            match self.parser.next_event().transpose().map_err(|error| self.syntax_error(&error))? {
                Some((event, place)) if event.is_node() => break (event, self.span(&place.start)),
                None | Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _)) => return Ok(None),
                Some(_) => {}
            }
        };
        if let Some(tag) = event.tag().filter(|tag| !tag.is_yaml_core_schema()) {
            let message = format!("the tag `{}` has no meaning here; quote the value if it is text", tag.original());
            return Err(Finding::error(input::SYNTAX, message).at(&span).into());
        }
        if let Some(id) = event.alias_id() {
            let Some(anchored) = self.anchors.get(&id) else {
                return Err(Finding::error(input::SYNTAX, "this alias is inside its own anchor").at(&span).into());
            };
            let node = anchored.node.clone();
            self.charge(anchored.bytes, depth + anchored.height, &span)?;
            return Ok(Some(node));
        }

        let (bytes_before, deepest_before) = (self.bytes, std::mem::take(&mut self.deepest));
        self.charge(4 + event.scalar().map_or(0, |(text, _)| text.len()), depth, &span)?;
        let value = match &event {
            Event::Scalar { value, style: ScalarStyle::Plain { .. }, tag, .. }
                if matches!(&**value, "" | "~" | "null" | "Null" | "NULL")
                    && tag.as_ref().is_none_or(|tag| !tag.is_yaml_core_schema_tag("str")) =>
            {
                Value::Null
            }
            Event::Scalar { value, .. } => Value::Text(Rc::from(&**value)),
            Event::SequenceStart { .. } => {
                Value::List(std::iter::from_fn(|| self.node(depth + 1).transpose()).collect::<Built<_>>()?)
            }
            _ => Value::Map(self.entries(depth + 1)?.into()),
        };
        let node = Node { span, value };
        if let Some(id) = event.anchor_id() {
            let (bytes, height) = (self.bytes - bytes_before, self.deepest - depth);
            self.anchors.insert(id, Anchored { node: node.clone(), bytes, height });
        }
        self.deepest = self.deepest.max(deepest_before);
        Ok(Some(node))
    }

    fn entries(&mut self, depth: usize) -> Built<Vec<Entry>> {
        let mut entries: Vec<Entry> = Vec::new();
        let mut positions: HashMap<Rc<str>, usize> = HashMap::new();
        let mut merged = Vec::new();
        while let Some(key) = self.node(depth)? {
            let Value::Text(name) = key.value else {
                let finding = Finding::error(input::SYNTAX, "a key must be plain text").at(&key.span);
                return Err(finding.next("if this file is a template, render it first").into());
            };
            let Some(mut node) = self.node(depth)? else { break };
            if node.is_null() {
                // A value that was left out has no place of its own.
                node.span = key.span.clone();
            }
            if &*name == "<<" && self.file.text.get(key.span.offset..).is_some_and(|text| text.starts_with('<')) {
                merged.extend(if let Value::List(maps) = &node.value { maps.to_vec() } else { vec![node] });
            } else if let Some(&first) = positions.get(&name) {
                self.reader.duplicate(format_args!("the key `{name}`"), &entries[first].key_span, &key.span);
            } else {
                positions.insert(name.clone(), entries.len());
                entries.push(Entry { key: name, key_span: key.span, node });
            }
        }
        let mut inherited = HashSet::new();
        for map in &merged {
            if !matches!(map.value, Value::Map(_)) {
                return Err(Finding::error(input::SYNTAX, "`<<` takes a map or a list of maps").at(&map.span).into());
            }
            let is_new = |entry: &&Entry| !positions.contains_key(&entry.key) && inherited.insert(entry.key.clone());
            entries.extend(map.entries().iter().filter(is_new).cloned());
        }
        Ok(entries)
    }

    fn charge(&mut self, bytes: usize, depth: usize, span: &Span) -> Built<()> {
        self.values += 1;
        self.bytes += bytes;
        self.deepest = self.deepest.max(depth);
        let message = if depth > MAX_DEPTH {
            too_deep()
        } else if self.values > MAX_VALUES {
            format!("a file holds at most {MAX_VALUES} keys and values")
        } else if self.bytes > self.max_bytes {
            format!("aliases expand this file past its limit of {} MiB", self.max_bytes >> 20)
        } else {
            return Ok(());
        };
        Err(Finding::error(input::TOO_LARGE, message).at(span).into())
    }

    fn span(&self, marker: &Marker) -> Span {
        let (line, column) = (marker.line() as u32, marker.col() as u32 + 1);
        Span { line, column, offset: marker.byte_offset().unwrap_or(marker.index()), ..start_of(self.file) }
    }

    fn syntax_error(&self, error: &ScanError) -> Box<Finding> {
        let span = self.span(error.marker());
        let finding = match error.kind() {
            ErrorKind::RecursionLimitExceeded => Finding::error(input::TOO_LARGE, too_deep()),
            _ => Finding::error(input::SYNTAX, format!("not valid YAML or JSON: {}", error.info())),
        };
        let next_step = likely_cause(error.kind(), &span);
        Finding { next_step, ..finding }.at(&span).into()
    }
}

fn too_deep() -> String {
    format!("values nest at most {MAX_DEPTH} deep")
}

/// The parser says which token it did not expect. This says what the author probably did.
fn likely_cause(kind: &ErrorKind, span: &Span) -> Option<String> {
    let first_line = |is_wrong: fn(&str) -> bool| span.file.text.lines().position(is_wrong).map(|index| index + 1);
    let line = span.location().source;
    Some(if let Some(number) = first_line(has_false_space) {
        format!("line {number} has {FALSE_SPACE}")
    } else if let Some(number) = first_line(|line| line.trim_start().starts_with("//")) {
        format!("line {number} starts with `//`, but a comment starts with `#`")
    } else if line.starts_with("```") {
        "remove the Markdown fence around the text".into()
    } else if matches!(kind, ErrorKind::UnknownAnchor | ErrorKind::MissingAnchorOrAliasName) {
        "a pattern that starts with `*` needs quotes".into()
    } else if line.contains("${") {
        "inside `[…]` or `{…}`, a value with `${env}` needs quotes".into()
    } else if line.contains("{{") || line.contains("{%") {
        "if this file is a template, render it first".into()
    } else {
        return None;
    })
}
