//! One workload's results, as Markdown.

use std::fmt;

pub(super) struct Section {
    description: String,
    headings: Vec<String>,
    rows: Vec<Vec<String>>,
    targets: Vec<Vec<String>>,
}

#[derive(Clone, Copy)]
pub(super) enum Limit {
    AtLeast(f64),
    AtMost(f64),
}

impl Section {
    pub(super) fn new(description: impl Into<String>, headings: &[&[&str]]) -> Self {
        let headings = headings.concat().into_iter().map(Into::into).collect();
        Self { description: description.into(), headings, rows: Vec::new(), targets: Vec::new() }
    }

    pub(super) fn row(&mut self, label: impl ToString, cells: &[&[String]]) {
        self.rows.push([vec![label.to_string()], cells.concat()].concat());
    }

    /// A figure that is missing neither meets its target nor misses it.
    pub(super) fn target(&mut self, measure: &str, measured: Option<f64>, limit: Limit) {
        let (wanted, met) = match limit {
            Limit::AtLeast(least) => (format!("≥ {least}"), measured.map(|value| value >= least)),
            Limit::AtMost(most) => (format!("≤ {most}"), measured.map(|value| value <= most)),
        };
        let verdict = met.map_or("not measured", |met| if met { "met" } else { "**missed**" });
        self.targets.push(vec![measure.into(), figure(measured), wanted, verdict.into()]);
    }
}

/// To two decimals, unless it is whole.
pub(super) fn figure(value: Option<f64>) -> String {
    value.map(|value| if value.fract() == 0.0 { value.to_string() } else { format!("{value:.2}") }).unwrap_or_default()
}

impl fmt::Display for Section {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.description)?;
        table(f, &self.headings, &self.rows)?;
        table(f, &["Measure", "Measured", "Target", "Result"].map(String::from), &self.targets)
    }
}

fn table(f: &mut fmt::Formatter<'_>, headings: &[String], rows: &[Vec<String>]) -> fmt::Result {
    writeln!(f, "\n| {} |\n|---|{}", headings.join(" | "), "--:|".repeat(headings.len() - 1))?;
    rows.iter().try_for_each(|row| writeln!(f, "| {} |", row.join(" | ")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_target_is_judged_before_rounding_and_only_when_measured() {
        let mut section = Section::new("", &[&["Tool"]]);
        section.target("a", Some(1.25), Limit::AtMost(1.25));
        section.target("b", Some(1.251), Limit::AtMost(1.25));
        section.target("c", Some(2.0), Limit::AtLeast(3.0));
        section.target("d", None, Limit::AtLeast(3.0));
        let verdicts: Vec<_> = section.targets.iter().map(|target| target[3].as_str()).collect();
        assert_eq!(verdicts, ["met", "**missed**", "**missed**", "not measured"]);
    }
}
