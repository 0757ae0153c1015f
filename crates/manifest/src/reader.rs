//! The state of one reading: the findings so far, the field at hand and the value of `${env}`.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt::Display;
use std::rc::Rc;

use retopic_model::codes::input;
use retopic_model::{Finding, Span};

use crate::yaml::{Entry, FALSE_SPACE, Node, Value, has_false_space};

/// Nobody reads more, and past this a mistake costs no more than counting it.
const MAX_FINDINGS: usize = 100;

/// What `${…}` is.
#[derive(Default, PartialEq)]
pub(crate) enum Variables {
    #[default]
    FilledIn,
    /// In other tools' files.
    LeftAsText,
}

#[derive(Default)]
pub(crate) struct Reader {
    findings: Vec<Finding>,
    /// An alias repeats its anchor's mistakes, which are told once.
    told: HashSet<String>,
    untold: usize,
    errors: usize,
    field: Option<Rc<str>>,
    pub(crate) variables: Variables,
    pub(crate) environment: Option<String>,
    /// Where `${env}` was first used.
    pub(crate) first_variable: Option<Span>,
    pub(crate) unknown_configs: HashSet<Rc<str>>,
}

impl Reader {
    /// Notes an error.
    pub(crate) fn report(&mut self, error: impl FnOnce() -> Finding) {
        self.errors += 1;
        if self.findings.len() < MAX_FINDINGS || self.errors == 1 { self.keep(error()) } else { self.untold += 1 }
    }

    pub(crate) fn warn(&mut self, warning: Finding) {
        self.keep(warning);
    }

    fn keep(&mut self, mut finding: Finding) {
        if finding.location.as_ref().is_some_and(|at| has_false_space(&at.source)) {
            finding = finding.next(format!("this line has {FALSE_SPACE}"));
        }
        let place = finding.location.as_ref().map(|at| (&at.file, at.line, at.column));
        if self.told.insert(format!("{place:?} {}", finding.message)) {
            self.findings.push(finding);
        }
    }

    pub(crate) fn errors(&self) -> usize {
        self.errors
    }

    /// The findings by file and line: warnings alone, or else everything.
    pub(crate) fn finish(mut self) -> Result<Vec<Finding>, Vec<Finding>> {
        self.findings.sort_by_cached_key(|finding| finding.location.as_ref().map(|at| (at.file.clone(), at.line)));
        if self.untold > 0 {
            let message = format!("{} more errors are not shown", self.untold);
            self.findings.push(Finding::error(input::TOO_LARGE, message));
        }
        if self.errors == 0 { Ok(self.findings) } else { Err(self.findings) }
    }

    /// Reads an entry's value, so that a mistake in it names the entry's key.
    pub(crate) fn within<T>(&mut self, entry: &Entry, read: impl FnOnce(&mut Self, &Node) -> T) -> T {
        let outer = self.field.replace(entry.key.clone());
        let value = read(self, &entry.node);
        self.field = outer;
        value
    }

    pub(crate) fn bad_value(&mut self, span: &Span, problem: impl Display) {
        let field = self.field.clone();
        self.report(|| {
            let field = field.map(|field| format!("`{field}`: ")).unwrap_or_default();
            Finding::error(input::BAD_VALUE, shortened(format!("{field}{problem}"))).at(span)
        });
    }

    pub(crate) fn duplicate(&mut self, what: impl Display, first: &Span, again: &Span) {
        self.report(|| {
            let message = format!("{what} is stated twice; the first is at {}:{}", first.file.name, first.line);
            Finding::error(input::DUPLICATE, shortened(message)).at(again)
        });
    }

    pub(crate) fn wrong_type(&mut self, node: &Node, expected: &str) {
        let found = match &node.value {
            Value::Null => "nothing".into(),
            Value::Text(text) => format!("`{text}`"),
            Value::List(_) => "a list".into(),
            Value::Map(_) => "a map".into(),
        };
        self.bad_value(&node.span, format_args!("expected {expected}, found {found}"));
    }

    /// A map's entries. A key with nothing after it is an empty map.
    pub(crate) fn map<'a>(&mut self, node: &'a Node, expected: &str) -> Option<&'a [Entry]> {
        if let Value::Text(_) | Value::List(_) = node.value {
            self.wrong_type(node, expected);
            return None;
        }
        Some(node.entries())
    }

    /// A scalar with `${env}` filled in. `$${` stands for `${` itself.
    pub(crate) fn text<'a>(&mut self, node: &'a Node, expected: &str) -> Option<Cow<'a, str>> {
        let Some(mut rest) = node.text() else {
            self.wrong_type(node, expected);
            return None;
        };
        if self.variables == Variables::LeftAsText || !rest.contains("${") {
            return Some(rest.into());
        }
        let mut text = String::new();
        while let Some((before, after)) = rest.split_once("${") {
            if let Some(before) = before.strip_suffix('$') {
                text.extend([before, "${"]);
                rest = after;
            } else if let Some((_, after)) =
                after.split_once('}').filter(|(name, _)| name.trim().eq_ignore_ascii_case("env"))
            {
                self.first_variable.get_or_insert_with(|| node.span.clone());
                // A missing `--env` is reported once, at the end. A stand-in lets the rest be checked.
                text.extend([before, self.environment.as_deref().unwrap_or("env")]);
                rest = after;
            } else {
                self.report(|| {
                    let message = format!("unknown variable `${{{}`", after.split_inclusive('}').next().unwrap_or(""));
                    Finding::error(input::ENVIRONMENT, shortened(message))
                        .at(&node.span)
                        .next("the only variable is `${env}`; write `$${` for the characters `${`")
                });
                return None;
            }
        }
        Some((text + rest).into())
    }
}

/// Keeps both ends of a message that quotes a long value.
pub(crate) fn shortened(message: String) -> String {
    const END: usize = 200;
    if message.len() <= 3 * END {
        return message;
    }
    let (head, tail) = (message.floor_char_boundary(END), message.floor_char_boundary(message.len() - END));
    format!("{}…{}", &message[..head], &message[tail..])
}
