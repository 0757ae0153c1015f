//! What a run's last reading says of each topic.

use std::collections::BTreeSet;
use std::time::Instant;

use retopic_model::codes::plan::{DRAINED, MOVE_IN_PROGRESS};
use retopic_model::codes::run::{LEFT_OPEN, NOT_CONFIRMED, NOT_IN_SYNC, NOT_STARTED, STILL_MOVING};
use retopic_model::{
    Finding, Growth, Plan, PlanStatus, RunStatus, Severity, Shape, Snapshot, Topic, TopicPlan, TopicReport, count,
    named,
};

use super::topic_run::TopicRun;
use super::{Executed, Executor};

/// The outcome of a plan that needs no write.
pub(crate) fn untouched(plan: &Plan, snapshot: &Snapshot) -> Executed {
    let mut findings = plan.findings.iter().filter(|finding| finding.is_error()).cloned().collect::<Vec<_>>();
    findings.extend(retopic_planner::drain_verdicts(snapshot, plan));
    Executed {
        topics: plan.topics.iter().map(|topic| left_alone(topic, snapshot)).collect(),
        findings,
        growths: Vec::new(),
        changed_anything: false,
    }
}

fn left_alone(plan: &TopicPlan, snapshot: &Snapshot) -> TopicReport {
    let topic = snapshot.topic(&plan.name);
    let mut findings = plan.findings.clone();
    let status = match (plan.status, topic.and_then(not_in_sync)) {
        (PlanStatus::Blocked, _) => RunStatus::Blocked,
        (_, Some(finding)) => {
            findings.retain(|finding| finding.code != MOVE_IN_PROGRESS);
            findings.push(Finding { severity: Severity::Warning, ..finding });
            RunStatus::NotInSync
        }
        (_, None) => RunStatus::Unchanged,
    };
    TopicReport {
        name: plan.name.clone(),
        status,
        before: plan.before.clone(),
        after: read_back(plan, topic),
        findings,
        began_ms: None,
        duration_ms: None,
    }
}

fn read_back(plan: &TopicPlan, topic: Option<&Topic>) -> Option<Shape> {
    let (topic, keys) = (topic?, plan.after.iter().flat_map(|shape| shape.config.keys()));
    Some(Shape {
        config: keys.map(|key| (key.clone(), topic.config.get(key).cloned().flatten())).collect(),
        ..Shape::of(topic)
    })
}

fn not_in_sync(topic: &Topic) -> Option<Finding> {
    let behind: Vec<_> = topic.partitions.iter().filter(|partition| !partition.has_full_isr()).collect();
    let brokers = behind.iter().flat_map(|each| {
        each.replicas.iter().filter(|broker| !each.isr.contains(broker) || each.offline.contains(broker))
    });
    let brokers: BTreeSet<_> = brokers.collect();
    let partitions = named("partition", behind.iter().map(|partition| partition.id));
    (!behind.is_empty()).then(|| {
        Finding::error(NOT_IN_SYNC, format!("{partitions} not in sync on {}", named("broker", brokers))).on(&topic.name)
    })
}

impl Executor<'_> {
    pub(super) fn into_outcome(self) -> Executed {
        let snapshot = &self.view.snapshot;
        let mut runs = self.topics.iter().peekable();
        let topics = self.plan.topics.iter().map(|plan| match runs.next_if(|run| *run.name() == plan.name) {
            Some(run) => self.worked_on(run),
            None => left_alone(plan, snapshot),
        });
        let topics = topics.collect();
        let mut findings = self.findings.clone();
        findings.extend(self.plan.findings.iter().filter(|finding| finding.is_error()).cloned());
        findings.extend(self.left_open());
        let verdicts = retopic_planner::drain_verdicts(snapshot, self.plan).into_iter();
        let all_in_sync = self.topics.iter().all(|run| matches!(run.end, Some((RunStatus::Applied, _))));
        findings.extend(verdicts.map(|verdict| match verdict.severity {
            Severity::Info if !all_in_sync => {
                Finding::error(DRAINED, "switch off no broker yet: not every moved topic is verified in sync")
            }
            _ => verdict,
        }));
        findings.dedup();
        let has_grown =
            |growth: &&Growth| snapshot.topic(&growth.topic).is_some_and(|topic| topic.partitions.len() >= growth.to);
        let growths = self.growths.values().filter(has_grown).cloned().collect();
        Executed { topics, findings, growths, changed_anything: self.topics.iter().any(|run| run.began.is_some()) }
    }

    fn worked_on(&self, run: &TopicRun) -> TopicReport {
        let (plan, topic) = (run.plan, self.view.snapshot.topic(run.name()));
        let (status, ended) = run.end.unwrap_or_else(|| {
            let status = if run.is_failing() {
                RunStatus::Failed
            } else if run.step().is_none() {
                RunStatus::NotInSync
            } else {
                RunStatus::Unfinished
            };
            (status, Instant::now())
        });
        let mut findings: Vec<_> =
            plan.findings.iter().filter(|finding| finding.severity > Severity::Info).cloned().collect();
        findings.extend(run.findings.iter().cloned());
        if status == RunStatus::NotInSync {
            findings.extend(topic.and_then(not_in_sync));
        } else if !run.has_ended() {
            findings.push(
                self.unfinished(run).on(run.name()).next("Run the same command again, from any machine, to finish."),
            );
        }
        let mut after = read_back(plan, topic);
        // A new topic's config is part of its creation, and is not read again.
        if let (None, Some(after), Some(planned)) = (&plan.before, &mut after, &plan.after) {
            after.config.clone_from(&planned.config);
        }
        let since_start = |at: Instant| (at - self.started).as_millis() as u64;
        let (began_ms, duration_ms) = (run.began.map(since_start), Some(since_start(ended)));
        TopicReport {
            name: plan.name.clone(),
            status,
            before: plan.before.clone(),
            after,
            findings,
            began_ms,
            duration_ms,
        }
    }

    fn unfinished(&self, run: &TopicRun) -> Finding {
        let moving: Vec<_> =
            run.moves.iter().filter(|each| each.is_in_flight()).map(|each| each.planned.partition).collect();
        let waiting = run.moves.iter().filter(|each| !each.has_ended()).count() - moving.len();
        let more = if waiting > 0 { format!(", with {} not begun", count(waiting, "move")) } else { String::new() };
        if !moving.is_empty() {
            Finding::warning(STILL_MOVING, format!("still moving {}{more}", named("partition", moving)))
        } else if run.attempt.may_have_landed() {
            Finding::warning(NOT_CONFIRMED, "a write was sent, and may still take effect")
        } else {
            let reason = run.waits_for.as_ref().or(self.gate.waits_for.as_ref());
            let reason = reason.map(|reason| format!(" while it waited for {reason}")).unwrap_or_default();
            Finding::warning(NOT_STARTED, format!("the run ended{reason}{more}"))
        }
    }

    fn left_open(&self) -> Vec<Finding> {
        // What a running move or a dead broker explains is expected. Anything else means that the clean-up failed.
        let severity = if self.is_cleaned_up { Severity::Warning } else { Severity::Error };
        let left =
            self.journal.open().leftovers().into_iter().map(|message| Finding::new(severity, LEFT_OPEN, message));
        let unsure = "a throttle or temporary config got no reply, and could still take effect late";
        let all = left.chain(self.journal.has_doubts().then(|| Finding::warning(LEFT_OPEN, unsure)));
        all.map(|finding| finding.next("The next run that writes takes it over, and removes it when it can.")).collect()
    }
}
