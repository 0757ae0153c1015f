//! A repartition's admin steps, as requests to the ordinary planner and executor.

use std::collections::BTreeMap;
use std::sync::Arc;

use retopic_engine::observe::{self, Details};
use retopic_engine::{Options, Request, Source};
use retopic_model::codes::plan::DROPS_RECORDS;
use retopic_model::codes::run::NOT_CONFIRMED;
use retopic_model::{
    Acceptance, ConfigChange, Cost, Finding, Manifest, Missing, Plan, PlanStatus, Presence, Report, RunStatus,
    Settings, Snapshot, SourceFile, Span, Spanned, Step, Topic, TopicName, TopicPlan, TopicReport, TopicSpec, nearest,
};

use super::{Error, Result, Session, usage};

/// Reads the cluster with the whole config of these topics, where they exist.
pub(super) async fn observe(session: &Session, topics: &[&TopicName], details: Details) -> Result<Snapshot> {
    let mut snapshot = observe::layout(&session.client, &[]).await?;
    observe::confirm_absent(&session.client, &mut snapshot, topics.iter().copied()).await?;
    observe::add_details(&session.client, &mut snapshot, &details.with_configs(topics.iter().copied())).await?;
    let unreadable = topics.iter().flat_map(|&name| [Missing::Topic(name.clone()), Missing::TopicConfig(name.clone())]);
    match unreadable.into_iter().find_map(|missing| snapshot.gap(&missing)) {
        Some(gap) => Err(retopic_engine::Error::State(gap.reason.clone()).into()),
        None => Ok(snapshot),
    }
}

pub(super) fn require_topic<'a>(snapshot: &'a Snapshot, name: &TopicName) -> Result<&'a Topic> {
    snapshot.topic(name).ok_or_else(|| {
        let near = nearest(name, snapshot.topics.iter().map(|topic| topic.name.as_str()));
        let hint = near.map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
        usage(format!("topic `{name}` does not exist{hint}"))
    })
}

/// The manifest of one topic that no file holds.
fn manifest(session: &Session, name: &TopicName, settings: Settings) -> Source {
    let spec = TopicSpec { name: name.clone(), span: spanned(()).span, state: Presence::Present, settings };
    Source::Manifest(Box::new(Manifest { cluster: session.cluster.clone(), topics: vec![spec], ..Manifest::default() }))
}

fn spanned<T>(value: T) -> Spanned<T> {
    let file = Arc::new(SourceFile { name: "command line".into(), text: String::new() });
    Spanned { value, span: Span { file, line: 1, column: 1, offset: 0 } }
}

/// The hold on the two topics lets these requests through.
fn exempt(session: &Session, source: Source) -> Request {
    Request { source, options: Options { repartition: Some(session.source.clone()), ..session.options.clone() } }
}

pub(super) fn creation(
    session: &Session,
    name: &TopicName,
    (partitions, factor): (usize, usize),
    config: BTreeMap<String, String>,
) -> Request {
    let settings = Settings {
        partitions: Some(spanned(partitions)),
        replication_factor: Some(spanned(factor)),
        allow_create: Some(true),
        config: config.into_iter().map(|(key, value)| (key, spanned(Some(value)))).collect(),
        ..Settings::default()
    };
    exempt(session, manifest(session, name, settings))
}

/// It leaves out `keyOrder`, which the pause and the drain see to.
pub(super) fn growth(session: &Session, partitions: usize, has_own_hold: bool) -> Request {
    let settings = Settings {
        partitions: Some(spanned(partitions)),
        allow_partition_increase: Some(true),
        co_partitioned_with: session.settings.co_partitioned_with.clone(),
        accept: session.settings.accept.clone(),
        ..Settings::default()
    };
    let source = manifest(session, &session.source, settings);
    if has_own_hold { exempt(session, source) } else { Request { source, options: session.options.clone() } }
}

pub(super) fn set_config(changes: Vec<ConfigChange>) -> Option<Step> {
    (!changes.is_empty()).then_some(Step::SetConfig { changes })
}

/// Carries out steps that are already decided.
pub(super) async fn change(
    session: &Session,
    snapshot: &Snapshot,
    topic: &Topic,
    steps: impl IntoIterator<Item = Option<Step>>,
) -> Result<()> {
    let steps: Vec<_> = steps.into_iter().flatten().collect();
    if steps.is_empty() {
        return Ok(());
    }
    let topics =
        vec![TopicPlan { status: PlanStatus::Change, steps, ..TopicPlan::unchanged(&topic.name, Some(topic)) }];
    let (findings, brokers, drain) = Default::default();
    let plan =
        Plan { cluster_id: snapshot.cluster_id.clone(), topics, findings, brokers, cost: Cost::default(), drain };
    let mut request = exempt(session, Source::Saved(Box::new(plan)));
    // The only retention that these steps lower is our own pin, back to what the topic's owner chose.
    request.options.accept.push(Acceptance { code: DROPS_RECORDS, value: None, topics: None });
    let report = run(session, &request).await?;
    // Configs and ACLs touch no replica, so one that lags is no failure of theirs.
    let is_done = |topic: &TopicReport| topic.is_done() || topic.status == RunStatus::NotInSync;
    if report.topics.iter().all(is_done) && !report.findings.iter().any(Finding::is_error) {
        return Ok(());
    }
    Err(failure(&report))
}

/// A plan that nothing blocks.
pub(super) async fn plan(session: &Session, request: &Request) -> Result<Plan> {
    let mut plan =
        retopic_engine::check(&session.client, request, &session.run.state).await.map_err(|error| match error {
            retopic_engine::Error::Input(findings) => {
                retopic_engine::Error::Input(findings.iter().map(unplaced).collect())
            }
            other => other,
        })?;
    for finding in plan.topics.iter_mut().flat_map(|topic| &mut topic.findings) {
        *finding = unplaced(finding);
    }
    let blocker = plan.topics.iter().flat_map(|topic| &topic.findings).chain(&plan.findings).find(|it| it.is_error());
    match blocker {
        Some(blocker) => Err(blocker.clone().into()),
        None => Ok(plan),
    }
}

pub(super) async fn apply(session: &Session, request: &Request) -> Result<Report> {
    let report = run(session, request).await?;
    if report.succeeded() { Ok(report) } else { Err(failure(&report)) }
}

/// The operator has agreed to the whole command, so nothing is asked here.
async fn run(session: &Session, request: &Request) -> Result<Report> {
    Ok(retopic_engine::apply(&session.client, request, &session.run, &mut |_| Ok(())).await?.report)
}

fn failure(report: &Report) -> Error {
    let findings = report.topics.iter().flat_map(|topic| &topic.findings).chain(&report.findings);
    let cause = findings.max_by_key(|finding| (finding.code == NOT_CONFIRMED, finding.severity)).map(unplaced);
    let cause = cause.unwrap_or_else(|| Finding::error(NOT_CONFIRMED, "an admin step did not finish"));
    let next_step = cause.next_step.clone().or(Some("Once that is put right, run this again.".into()));
    Finding { severity: retopic_model::Severity::Error, next_step, ..cause }.into()
}

/// Whether the step that failed so can still take effect.
pub(super) fn may_land(error: &Error) -> bool {
    matches!(error, Error::Stopped(finding) if finding.code == NOT_CONFIRMED)
}

fn unplaced(finding: &Finding) -> Finding {
    Finding { location: None, ..finding.clone() }
}
