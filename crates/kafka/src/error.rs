//! What went wrong, and what became of a write.

use std::fmt;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The connection settings, or a file that they name, cannot be used.
    Config,
    Unreachable,
    /// A certificate or a login was refused. Trying again will not help.
    Authentication,
    /// The message names the ACL to grant.
    Denied,
    /// The cluster lacks the API, or has no authorizer.
    Unsupported,
    UnknownTopic,
    AlreadyExists,
    NoReassignment,
    /// A plain commit of offsets met a group with members.
    GroupLive,
    /// A later epoch has taken over the transactional id.
    Fenced,
    /// Timed out, no leader or too few replicas: try later.
    Unavailable,
    /// Any other refusal.
    Invalid,
    /// A reply or a record batch that cannot be read.
    Corrupt,
}

/// What became of one item of a write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Applied,
    Rejected(Error),
    /// It may have landed, or may still land: read before sending it again.
    Unknown(Error),
}

impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn config(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Config, message)
    }

    /// The same error, with `place` in front of its message.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{place}: {}", self.message))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

/// A server's text, made fit for one line of a terminal.
pub(crate) fn one_line(text: &str) -> String {
    const MAX_CHARACTERS: usize = 1000;
    text.trim().chars().take(MAX_CHARACTERS).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The innermost cause, which is where HTTP libraries say what happened.
pub(crate) fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    error.source().map_or_else(|| one_line(&error.to_string()), root_cause)
}
