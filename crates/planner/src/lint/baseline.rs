//! Lets a team hold new topics to a policy before it has mended the old ones.

use retopic_model::{Baseline, Debt, Finding, LintReport};

fn debt(finding: &Finding) -> Debt {
    Debt { subject: finding.subject.clone(), code: finding.code.clone() }
}

/// The baseline that hides exactly these findings.
pub fn baseline_of(findings: &[Finding]) -> Baseline {
    Baseline { findings: findings.iter().map(debt).collect() }
}

/// The findings of `checked` entries, less those in the baseline.
pub fn report(checked: usize, findings: Vec<Finding>, baseline: &Baseline) -> LintReport {
    let (old, findings): (Vec<_>, _) =
        findings.into_iter().partition(|finding| baseline.findings.contains(&debt(finding)));
    let fixed = baseline.findings.len() - baseline_of(&old).findings.len();
    LintReport { checked, findings, baselined: old.len(), fixed }
}
