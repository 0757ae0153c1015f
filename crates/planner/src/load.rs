//! What each broker holds before and after a plan.

use std::collections::BTreeSet;

use retopic_model::codes::plan::{MANY_REPLICAS, SKEW, UNVERIFIED};
use retopic_model::{BrokerId, BrokerLoad, Finding, Load, Missing, Size, Snapshot, Topic, TopicPlan, named};

use crate::replay;

/// Past this, restarts and failovers get slow.
const MANY: usize = 4000;

/// `plans` are sorted by name.
pub(crate) fn before_and_after(snapshot: &Snapshot, plans: &[TopicPlan]) -> Vec<BrokerLoad> {
    let empty = Load { replicas: 0, leaders: 0, bytes: Some(Size(0)) };
    let (mut before, mut after) = (vec![empty; snapshot.brokers.len()], vec![empty; snapshot.brokers.len()]);
    let is_changed = |topic: &Topic| {
        plans.binary_search_by(|plan| plan.name.cmp(&topic.name)).is_ok_and(|index| !plans[index].steps.is_empty())
    };
    for topic in &snapshot.topics {
        add(&mut before, snapshot, topic);
        if !is_changed(topic) {
            add(&mut after, snapshot, topic);
        }
    }
    for topic in
        plans.iter().filter(|plan| !plan.steps.is_empty()).filter_map(|plan| replay::topic_after(snapshot, plan))
    {
        add(&mut after, snapshot, &topic);
    }
    itertools::izip!(&snapshot.brokers, before, after)
        .map(|(broker, before, after)| BrokerLoad {
            id: broker.id,
            rack: broker.rack.clone(),
            live: broker.live,
            before,
            after,
        })
        .collect()
}

fn add(loads: &mut [Load], snapshot: &Snapshot, topic: &Topic) {
    for partition in &topic.partitions {
        for id in partition.target() {
            let Ok(index) = snapshot.brokers.binary_search_by_key(&id, |broker| broker.id) else { continue };
            let load = &mut loads[index];
            load.replicas += 1;
            load.leaders += usize::from(partition.leader == Some(id));
            load.bytes = load.bytes.zip(partition.size_bytes).map(|(sum, size)| sum + size);
        }
    }
}

pub(crate) fn warnings(brokers: &[BrokerLoad]) -> Vec<Finding> {
    let gaining = |limit: usize| -> Vec<_> {
        let past = brokers.iter().filter(|broker| broker.after.replicas > limit.max(broker.before.replicas));
        past.map(|broker| format!("{} ({})", broker.id, broker.after.replicas)).collect()
    };
    let mut findings = Vec::new();
    let crowded = gaining(MANY);
    if !crowded.is_empty() {
        let message = format!("more than {MANY} replicas on {}", named("broker", crowded));
        findings.push(Finding::warning(MANY_REPLICAS, message).next("Add brokers, or use fewer partitions."));
    }
    let used: Vec<_> = brokers.iter().map(|broker| broker.after.replicas).filter(|&replicas| replicas > 0).collect();
    let mean = used.iter().sum::<usize>() / used.len().max(1);
    // The constant keeps a handful of replicas from counting as skew.
    let overloaded = gaining(mean * 3 / 2 + 5);
    if !overloaded.is_empty() {
        let message = format!("far more replicas than the mean of {mean} on {}", named("broker", overloaded));
        findings
            .push(Finding::warning(SKEW, message).next("Give each rack as many brokers, or run `retopic rebalance`."));
    }
    findings
}

pub(crate) fn unknown_disks(snapshot: &Snapshot, plans: &[TopicPlan]) -> Option<Finding> {
    let copies = plans.iter().flat_map(TopicPlan::moves).filter(|each| each.size_bytes != Some(Size(0)));
    let receivers: BTreeSet<_> = copies.flat_map(|each| each.added()).collect();
    let is_unknown = |id: &BrokerId| snapshot.broker(*id).is_none_or(|broker| broker.headroom(100).is_none());
    let unknown: Vec<_> = receivers.into_iter().filter(is_unknown).collect();
    let gap = snapshot.gap(&Missing::LogDirs(*unknown.first()?));
    let reason = gap.map(|gap| format!(": {}", gap.reason)).unwrap_or_default();
    let message = format!("free disk space is unknown on {}{reason}", named("broker", unknown));
    Some(Finding::warning(UNVERIFIED, message).next("Check that the copies fit."))
}

/// Whether this module makes this finding, so that it need not be carried over from an earlier plan.
pub(crate) fn is_warning(finding: &Finding) -> bool {
    [MANY_REPLICAS, SKEW, UNVERIFIED].contains(&finding.code)
}
