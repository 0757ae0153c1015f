//! What each preset asks for, and how much each rule weighs.

use itertools::Itertools;
use retopic_model::codes::lint;
use retopic_model::{Bounds, Code, Finding, Policy, Preset, Required, RequiredField, Severity};

pub(super) struct Rules<'a> {
    /// With its preset written out.
    pub(super) policy: Policy,
    pub(super) environment: Option<&'a str>,
    /// Without a policy, nothing is an error.
    ceiling: Severity,
}

impl<'a> Rules<'a> {
    pub(super) fn new(stated: Option<&Policy>, environment: Option<&'a str>) -> Self {
        let ceiling = if stated.is_some() { Severity::Error } else { Severity::Warning };
        let stated = stated.cloned().unwrap_or_default();
        let preset = written_out(stated.preset);
        // `require` adds to a preset's fields, where every other field replaces the preset's.
        let require = preset.require.iter().chain(&stated.require).flatten().unique_by(ToString::to_string).cloned();
        Self { policy: Policy { require: Some(require.collect()), ..stated.over(preset) }, environment, ceiling }
    }

    /// Gives a finding its severity, or drops it. The severity that it comes with is the most that it can have.
    pub(super) fn weigh(&self, finding: Finding) -> Option<Finding> {
        let severity = self.policy.severity.get(&finding.code).copied().unwrap_or(Some(Severity::Error))?;
        Some(Finding { severity: severity.min(finding.severity).min(self.ceiling), ..finding })
    }
}

fn written_out(preset: Option<Preset>) -> Policy {
    const ADVICE: &[Code] = &[
        lint::CLIENT_POLL_INTERVAL,
        lint::CLIENT_AUTO_COMMIT,
        lint::CLIENT_OFFSET_RESET,
        lint::CLIENT_STATIC_MEMBERSHIP,
    ];
    const PRODUCTION_ONLY: &[Code] = &[lint::UNCLEAN_ELECTION, lint::IDLE_CONSUMERS, lint::WORKLOAD_EXCEEDS_SHAPE];
    const SHARED_CLUSTER: &[Code] = &[lint::NAME_CHARACTERS, lint::THROWAWAY_NAME];
    let warn_of = |codes: &[&[Code]]| Policy {
        severity: codes.concat().into_iter().map(|code| (code, Some(Severity::Warning))).collect(),
        ..Policy::default()
    };
    let at_least = |min| Bounds { min: Some(min), max: None };
    match preset {
        Some(Preset::Production) => Policy {
            replication_factor: at_least(3),
            min_insync_replicas: at_least(2),
            require: Some(vec![Required::Field(RequiredField::Owner)]),
            ..warn_of(&[ADVICE])
        },
        Some(Preset::Test) => Policy { replication_factor: at_least(2), ..warn_of(&[ADVICE, PRODUCTION_ONLY]) },
        Some(Preset::Local) => warn_of(&[ADVICE, PRODUCTION_ONLY, SHARED_CLUSTER]),
        None => warn_of(&[ADVICE, PRODUCTION_ONLY]),
    }
}
