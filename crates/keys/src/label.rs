//! Names a key in a report.

use std::fmt::Write;

use retopic_model::PartitionId;

const SHOWN_BYTES: usize = 120;

/// Keys are often personal data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KeyText {
    Hidden,
    Shown,
}

impl KeyText {
    pub(crate) fn of(self, key: &[u8]) -> Option<String> {
        (self == Self::Shown).then(|| printable(key))
    }
}

pub(crate) fn place(partition: PartitionId, offset: i64) -> String {
    format!("offset {offset} of partition {partition}")
}

fn printable(key: &[u8]) -> String {
    let mut text = String::new();
    for piece in key[..key.len().min(SHOWN_BYTES)].utf8_chunks() {
        let _ = write!(text, "{}{}", piece.valid().escape_debug(), piece.invalid().escape_ascii());
    }
    text + if key.len() > SHOWN_BYTES { "…" } else { "" }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn binary_keys_are_escaped() {
        assert_eq!(KeyText::Shown.of(b"caf\xc3\xa9\x1b[0m\xff").unwrap(), r"café\u{1b}[0m\xff");
        assert_eq!(KeyText::Hidden.of(b"secret"), None);
    }
}
