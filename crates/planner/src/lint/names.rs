//! Rules for a topic's name.

use retopic_model::codes::lint;
use retopic_model::{Finding, NamePiece, NamingTemplate, Severity};

use super::rules::Rules;
use super::subject::{Basis, Subject};

pub(super) fn check(rules: &Rules, subject: &Subject) -> Vec<Finding> {
    let (severity, next) = match subject.basis {
        Basis::Pattern => return Vec::new(),
        Basis::Entry | Basis::New(_) => {
            (Severity::Error, "choose another name; if the topic exists, put this in a baseline")
        }
        Basis::Live(..) => (Severity::Warning, "Kafka cannot rename a topic, so this blocks nothing"),
    };
    let name = subject.spec.name.as_str();
    let mut findings = Vec::new();
    let mut found = |code, message: String| findings.push(Finding::new(severity, code, message).next(next));
    if let Some(template) = &rules.policy.naming {
        match (environment_parts(template, name, rules.environment), rules.environment) {
            (None, _) => found(lint::NAME_TEMPLATE, format!("the name does not follow `{template}`")),
            (Some(parts), Some(chosen)) => {
                if let Some(other) = parts.iter().find(|part| **part != chosen) {
                    found(
                        lint::NAME_ENVIRONMENT,
                        format!("the name says `{other}`, but the environment is `{chosen}`"),
                    );
                }
            }
            (Some(_), None) => {}
        }
    }
    if let Some(bad) = name.chars().find(|c| !matches!(c, 'a'..='z' | '0'..='9' | '.' | '-')) {
        found(lint::NAME_CHARACTERS, format!("the name has `{bad}`; use lower-case letters, digits, dots and hyphens"));
    }
    if is_throwaway(name, rules.environment) {
        found(lint::THROWAWAY_NAME, "the name does not say what the records are".into());
    }
    findings
}

/// What stands for each `<env>`, if the name follows the template. A part has no dot, and ends at the next literal.
fn environment_parts<'a>(template: &NamingTemplate, name: &'a str, chosen: Option<&str>) -> Option<Vec<&'a str>> {
    let mut parts = Vec::new();
    let mut rest = name;
    for (index, piece) in template.pieces.iter().enumerate() {
        if let NamePiece::Literal(literal) = piece {
            rest = rest.strip_prefix(literal)?;
            continue;
        }
        // The environment's own name may hold a separator, as `pre-prod` does.
        let known =
            chosen.filter(|chosen| *piece == NamePiece::Environment && rest.starts_with(chosen)).map_or(0, str::len);
        let end = match &template.pieces[index + 1..] {
            [NamePiece::Literal(last)] => rest.strip_suffix(last)?.len(),
            [NamePiece::Literal(next), ..] => known + rest[known..].find(next)?,
            _ => rest.len(),
        };
        let (part, after) = rest.split_at(end);
        if part.is_empty() || part.get(known..).unwrap_or(part).contains('.') {
            return None;
        }
        if *piece == NamePiece::Environment {
            parts.push(part);
        }
        rest = after;
    }
    rest.is_empty().then_some(parts)
}

/// Only where every word is empty of meaning, so that `lab.test.result` and `sensor.temp` pass.
fn is_throwaway(name: &str, environment: Option<&str>) -> bool {
    const EMPTY_WORDS: [&str; 24] = [
        "",
        "aaa",
        "abc",
        "asdf",
        "bar",
        "baz",
        "data",
        "demo",
        "dummy",
        "example",
        "foo",
        "foobar",
        "my",
        "mytopic",
        "new",
        "sample",
        "scratch",
        "temp",
        "test",
        "testing",
        "testtopic",
        "tmp",
        "topic",
        "xxx",
    ];
    name.replace(environment.unwrap_or_default(), "").split(['.', '-', '_']).all(|word| {
        let stem = word.trim_end_matches(|c: char| c.is_ascii_digit());
        EMPTY_WORDS.iter().any(|empty| empty.eq_ignore_ascii_case(stem))
    })
}
