//! Java's `.properties` syntax, as `Properties.load` reads it.
//!
//! The `java-properties` crate refuses files that Java takes: a comment with `C:\users`, or an escaped emoji.

use std::collections::BTreeMap;
use std::path::Path;

use super::{read_text, shown};
use crate::Error;

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

pub(crate) struct Property {
    pub line: usize,
    pub key: String,
    pub value: String,
}

/// Reads a Java properties file. Of two equal keys, the last wins.
pub fn read_properties(path: &Path) -> Result<BTreeMap<String, String>, Error> {
    Ok(read(path)?.into_iter().map(|property| (property.key, property.value)).collect())
}

pub(super) fn read(path: &Path) -> Result<Vec<Property>, Error> {
    let (text, name) = (read_text(path)?, shown(&path.to_string_lossy()));
    if text.contains('\0') {
        return Err(Error::config(format!("{name} is not a properties file: it is binary, or UTF-16 with no BOM")));
    }
    parse(&text).map_err(|line| {
        Error::config(format!(
            "{name}:{line}: `\\u` must start an escape such as `\\u00e9`; write a backslash as `\\\\`"
        ))
    })
}

/// The error is the line of a malformed `\u` escape.
pub(crate) fn parse(text: &str) -> Result<Vec<Property>, usize> {
    let text = text.replace("\r\n", "\n");
    let mut lines = (1..).zip(text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS)));
    let mut properties = Vec::new();
    while let Some((line, mut part)) = lines.next() {
        if part.is_empty() || part.starts_with(['#', '!']) {
            continue;
        }
        let mut whole = String::new();
        while (part.len() - part.trim_end_matches('\\').len()) % 2 == 1 {
            whole.push_str(&part[..part.len() - 1]);
            part = lines.next().map_or("", |(_, next)| next);
        }
        whole.push_str(part);
        let (key, value) = split(&whole);
        properties.push(Property { line, key: unescape(key).ok_or(line)?, value: unescape(value).ok_or(line)? });
    }
    Ok(properties)
}

/// The key ends at the first `=`, `:` or blank that is not escaped.
fn split(line: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = line.find(|c| {
        let ends = !escaped && (c == '=' || c == ':' || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (key, rest) = line.split_at(end.unwrap_or(line.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (key, rest.strip_prefix(['=', ':']).unwrap_or(rest).trim_start_matches(BLANKS))
}

/// Works in UTF-16, since one character can take two `\u` escapes.
fn unescape(text: &str) -> Option<String> {
    let mut units = Vec::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        let plain = match character {
            '\\' => match characters.next()? {
                'u' => {
                    let code = (0..4).try_fold(0, |code, _| Some(code * 16 + characters.next()?.to_digit(16)?))?;
                    units.push(u16::try_from(code).ok()?);
                    continue;
                }
                't' => '\t',
                'n' => '\n',
                'r' => '\r',
                'f' => '\x0c',
                other => other,
            },
            other => other,
        };
        units.extend_from_slice(plain.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}
