//! Lets a team hold new topics to a policy before it has mended the old ones.

use retopic_model::{Baseline, Debt, Finding, LintReport, Selection};

fn debt(finding: &Finding) -> Debt {
    Debt { subject: finding.subject.clone(), code: finding.code.clone() }
}

/// The baseline that hides exactly these findings.
pub fn baseline_of(findings: &[Finding]) -> Baseline {
    Baseline { findings: findings.iter().map(debt).collect() }
}

/// Hides the findings that the baseline lists. Debt outside the `selection` was not looked for, so it is not fixed.
pub fn less_baseline(report: LintReport, baseline: &Baseline, selection: &Selection) -> LintReport {
    let (old, findings): (Vec<_>, _) =
        report.findings.into_iter().partition(|finding| baseline.findings.contains(&debt(finding)));
    let still_found = baseline_of(&old).findings;
    let was_sought = |debt: &&Debt| selection.includes(debt.subject.as_deref().unwrap_or_default());
    let fixed = baseline.findings.difference(&still_found).filter(was_sought).count();
    LintReport { findings, baselined: old.len(), fixed, ..report }
}
