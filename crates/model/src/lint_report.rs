//! What `lint` found, and the debt that it was told to pass over.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Code, Document, Finding};

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LintReport {
    /// How many `name` and `match` entries were checked.
    pub checked: usize,
    pub findings: Vec<Finding>,
    /// Findings that the baseline hides.
    pub baselined: usize,
    /// Entries of the baseline that are no longer found.
    pub fixed: usize,
}

impl Document for LintReport {
    const FORMAT: &'static str = "retopic.lint";
    const VERSION: u32 = 1;
}

/// Existing debt. It holds no lines or messages, so moving a topic between files does not bring its findings back.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Baseline {
    pub findings: BTreeSet<Debt>,
}

impl Document for Baseline {
    const FORMAT: &'static str = "retopic.baseline";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Debt {
    pub subject: Option<String>,
    pub code: Code,
}
