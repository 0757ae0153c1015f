//! Makes any text one YAML scalar that YAML 1.1 and 1.2 both read back as that text.

/// For a value, in which the reader would fill in variables.
pub(super) fn value(text: &str) -> String {
    quoted(&text.replace("${", "$${"))
}

/// YAML looks only so far ahead for a key's colon.
pub(crate) fn fits_as_key(text: &str) -> bool {
    quoted(text).len() <= 1000
}

pub(super) fn quoted(text: &str) -> String {
    const NOT_TEXT: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_plain = text.starts_with(|c: char| c.is_ascii_alphabetic())
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c))
        && !NOT_TEXT.iter().any(|word| word.eq_ignore_ascii_case(text));
    if is_plain {
        return text.into();
    }
    // A JSON string is a YAML string, except that YAML takes fewer characters as they are. Marks that turn the
    // direction of text would mislead a reviewer.
    let json = serde_json::Value::from(text).to_string();
    let is_unprintable = |c: char| {
        c.is_control()
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
    };
    json.chars().map(|c| if is_unprintable(c) { format!("\\u{:04x}", c as u32) } else { c.into() }).collect()
}
