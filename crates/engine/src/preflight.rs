//! Asks the brokers, before the first write, whether they would take the plan: rights, and validate-only calls.

use std::collections::BTreeMap;

use itertools::Itertools;
use retopic_kafka::{Client, ErrorKind, Outcome, Rights};
use retopic_model::codes::plan::UNAVAILABLE;
use retopic_model::codes::run::REJECTED;
use retopic_model::{Finding, GroupId, Operation, Plan, PlanStatus, Severity, Step, TopicName, TopicPlan, few};

use crate::execute::writes;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Purpose {
    /// Plans are often made with read-only rights and applied with others, so a missing right only warns.
    Plan,
    Apply,
}

/// A preflight that cannot be made blocks nothing: the write itself is refused just the same.
pub(crate) async fn check(client: &Client, plan: &mut Plan, purpose: Purpose) {
    let names: Vec<TopicName> = plan.changes().map(|topic| topic.name.clone()).collect();
    if names.is_empty() {
        return;
    }
    let seedings = plan.changes().filter_map(TopicPlan::seeding);
    let groups: Vec<_> = seedings.flat_map(|seeding| seeding.live.clone()).unique().collect();
    let (rights, group_rights, mut refusals) =
        futures::join!(client.rights(&names), client.group_rights(&groups), validate(client, plan));
    let throttled = plan.cost.rate_to_enforce().is_some();
    let mut lacking = BTreeMap::<String, Vec<TopicName>>::new();
    for topic in plan.topics.iter_mut().filter(|topic| topic.status == PlanStatus::Change) {
        let mut missing = rights.as_ref().map(|rights| missing_rights(topic, rights, throttled)).unwrap_or_default();
        if let Some(finding) = rights.as_ref().ok().and_then(|rights| unseedable(topic, rights, &group_rights)) {
            match purpose {
                Purpose::Plan => topic.findings.push(Finding { severity: Severity::Warning, accept: None, ..finding }),
                Purpose::Apply => topic.block(finding),
            }
        }
        match refusals.remove(&topic.name) {
            Some(error) if error.kind == ErrorKind::Denied && topic.before.is_none() => {
                missing.push("Create on the topic or the cluster".into())
            }
            Some(error) if error.kind == ErrorKind::Invalid => {
                topic.block(Finding::error(REJECTED, format!("the broker would refuse it: {error}")).on(&topic.name));
            }
            _ => {}
        }
        match (purpose, missing.join(" and ")) {
            (_, rights) if rights.is_empty() => {}
            (Purpose::Plan, rights) => lacking.entry(rights).or_default().push(topic.name.clone()),
            (Purpose::Apply, rights) => {
                topic.block(Finding::error(UNAVAILABLE, format!("this principal needs {rights}")).on(&topic.name))
            }
        }
    }
    retopic_planner::keep_partners_together(&mut plan.topics);
    plan.findings.extend(lacking.into_iter().map(|(rights, topics)| {
        Finding::warning(
            UNAVAILABLE,
            format!("applying this needs {rights}, which this principal lacks: {}", few(topics)),
        )
    }));
}

fn missing_rights(topic: &TopicPlan, rights: &Rights, throttled: bool) -> Vec<String> {
    let lacks = |held: Option<&Vec<Operation>>, operation| held.is_some_and(|held| !held.contains(&operation));
    let on_topic =
        |operation| lacks(rights.topics.get(&topic.name), operation).then(|| format!("{operation} on the topic"));
    let on_cluster =
        |operation| lacks(rights.cluster.as_ref(), operation).then(|| format!("{operation} on the cluster"));
    let mut missing = Vec::new();
    for step in &topic.steps {
        match step {
            // The first shows in validation. The second may be granted on the cluster, which brokers do not report.
            Step::Create { .. } | Step::Delete => {}
            // A missing right to seed may be accepted, so it is judged apart.
            Step::SeedOffsets(_) => {}
            Step::SetConfig { .. } => missing.push(on_topic(Operation::AlterConfigs)),
            Step::AddPartitions { .. } => missing.push(on_topic(Operation::Alter)),
            Step::Cancel { .. } | Step::Grant { .. } | Step::Revoke { .. } => {
                missing.push(on_cluster(Operation::Alter))
            }
            Step::Reassign { moves, temporary_min_isr } => {
                let throttled = throttled && moves.iter().any(|each| !each.added().is_empty());
                missing.push(on_cluster(Operation::Alter));
                missing.push(on_topic(Operation::AlterConfigs).filter(|_| throttled || temporary_min_isr.is_some()));
                let for_rates = [Operation::DescribeConfigs, Operation::AlterConfigs].map(on_cluster);
                missing
                    .extend(for_rates.map(|right| right.filter(|_| throttled).map(|right| right + " (to throttle)")));
            }
        }
    }
    missing.into_iter().flatten().unique().collect()
}

fn unseedable(topic: &TopicPlan, rights: &Rights, group_rights: &BTreeMap<GroupId, Vec<Operation>>) -> Option<Finding> {
    let seeding = topic.seeding().filter(|seeding| !seeding.best_effort)?;
    let may_read = |held: Option<&Vec<Operation>>| held.is_none_or(|held| held.contains(&Operation::Read));
    let is_denied = |group: &&GroupId| !may_read(rights.topics.get(&topic.name)) || !may_read(group_rights.get(*group));
    let denied: Vec<_> = seeding.live.iter().filter(is_denied).cloned().collect();
    let reason = "giving it offset 0 there needs Read on the topic and on the group";
    (!denied.is_empty()).then(|| retopic_planner::unseeded(seeding, &denied, reason).on(&topic.name))
}

/// Validates one topic of each distinct config, and the rest of its kind only if that one is refused.
async fn validate(client: &Client, plan: &Plan) -> BTreeMap<TopicName, retopic_kafka::Error> {
    let mut kinds = BTreeMap::<_, Vec<(&TopicName, &Step)>>::new();
    for (topic, step) in plan.changes().filter_map(|topic| Some((topic, topic.steps.first()?))) {
        let values: Vec<_> = match step {
            Step::Create { config, .. } => config.iter().map(|(key, value)| (key, Some(value))).collect(),
            Step::SetConfig { changes } => changes.iter().map(|change| (&change.key, change.to.as_ref())).collect(),
            _ => continue,
        };
        kinds.entry((step.kind(), values)).or_default().push((&topic.name, step));
    }
    let mut refusals = refused(client, kinds.values().map(|kind| kind[0]).collect()).await;
    let doubtful = kinds.values().filter(|kind| refusals.contains_key(kind[0].0)).flat_map(|kind| &kind[1..]);
    let more = refused(client, doubtful.copied().collect()).await;
    refusals.extend(more);
    refusals
}

async fn refused(client: &Client, steps: Vec<(&TopicName, &Step)>) -> BTreeMap<TopicName, retopic_kafka::Error> {
    let creations: Vec<_> = steps.iter().filter_map(|(name, step)| writes::new_topic(name, step)).collect();
    let configs: Vec<_> = steps.iter().filter_map(|(name, step)| writes::config_edit(name, step)).collect();
    let (created, configured) =
        futures::join!(client.validate_topics(&creations), client.validate_topic_configs(&configs));
    let names = creations.into_iter().map(|topic| topic.name).chain(configs.into_iter().map(|(name, _)| name));
    let outcomes = names.zip(created.into_iter().chain(configured));
    outcomes
        .filter_map(|(name, outcome)| if let Outcome::Rejected(error) = outcome { Some((name, error)) } else { None })
        .collect()
}
