//! The plan: every choice is made here, so that the executor only chooses when.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{
    BrokerId, ClusterId, Document, Finding, Move, Rack, Rate, Seeding, Size, Step, Throttle, Topic, TopicId, TopicName,
};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Plan {
    pub cluster_id: ClusterId,
    /// Sorted by name.
    pub topics: Vec<TopicPlan>,
    /// Findings about no one topic.
    pub findings: Vec<Finding>,
    pub brokers: Vec<BrokerLoad>,
    pub cost: Cost,
    /// The brokers that this plan empties.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub drain: Vec<BrokerId>,
}

impl Document for Plan {
    const FORMAT: &'static str = "retopic.plan";
    const VERSION: u32 = 1;
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct TopicPlan {
    pub name: TopicName,
    pub status: PlanStatus,
    /// `None` where the topic does not exist.
    pub before: Option<Shape>,
    /// For a blocked topic, the shape that was asked for.
    pub after: Option<Shape>,
    pub findings: Vec<Finding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub topic_id: Option<TopicId>,
    /// A rule let the change through only because the topic held no records, so a first record makes the plan stale.
    #[serde(default, skip_serializing_if = "crate::document::is_false")]
    pub assumes_empty: bool,
    /// Co-partitioned topics whose growth this one must not go without.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub grows_with: Vec<TopicName>,
    /// Empty unless the status is `change`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum PlanStatus {
    Unchanged,
    Change,
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    pub partitions: usize,
    /// The lowest factor of any partition.
    pub replication_factor: usize,
    /// Only where the partitions differ.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub highest_replication_factor: Option<usize>,
    /// Only the overrides that change, where `None` is "not set".
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub config: BTreeMap<String, Option<String>>,
}

impl Shape {
    pub fn new(partitions: usize, (lowest, highest): (usize, usize)) -> Self {
        Self {
            partitions,
            replication_factor: lowest,
            highest_replication_factor: (highest != lowest).then_some(highest),
            config: BTreeMap::new(),
        }
    }

    pub fn of(topic: &Topic) -> Self {
        Self::new(topic.partitions.len(), topic.factors())
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BrokerLoad {
    pub id: BrokerId,
    pub rack: Option<Rack>,
    pub live: bool,
    pub before: Load,
    pub after: Load,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Load {
    pub replicas: usize,
    pub leaders: usize,
    /// `None` where sizes are unknown.
    pub bytes: Option<Size>,
}

/// What the moves copy. Sizes and the time are `None` where unknown.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Cost {
    pub replicas_to_copy: usize,
    pub bytes_to_copy: Option<Size>,
    pub bytes_across_racks: Option<Size>,
    /// The most that any one broker sends or receives, which sets the duration.
    pub busiest_broker_bytes: Option<Size>,
    pub throttle: Throttle,
    pub estimated_seconds: Option<u64>,
}

impl Cost {
    /// The rate to throttle at. A copy that is over within a second is not worth the round trips.
    pub fn rate_to_enforce(&self) -> Option<Rate> {
        let is_brief = |rate: &Rate| self.busiest_broker_bytes.is_some_and(|bytes| bytes.0 < rate.0);
        self.throttle.rate().filter(|rate| !is_brief(rate))
    }
}

impl TopicPlan {
    /// The plan that leaves a topic, or its absence, as it is.
    pub fn unchanged(name: &TopicName, topic: Option<&Topic>) -> Self {
        Self {
            name: name.clone(),
            status: PlanStatus::Unchanged,
            before: topic.map(Shape::of),
            after: topic.map(Shape::of),
            findings: Vec::new(),
            topic_id: topic.and_then(|topic| topic.id.clone()),
            assumes_empty: false,
            grows_with: Vec::new(),
            steps: Vec::new(),
        }
    }

    pub fn moves(&self) -> impl Iterator<Item = &Move> {
        self.steps.iter().flat_map(Step::moves)
    }

    pub fn seeding(&self) -> Option<&Seeding> {
        self.steps
            .iter()
            .rev()
            .find_map(|step| if let Step::SeedOffsets(seeding) = step { Some(seeding) } else { None })
    }

    /// Stops the topic for this reason. A blocked topic keeps no step.
    pub fn block(&mut self, finding: Finding) {
        self.findings.push(finding);
        self.status = PlanStatus::Blocked;
        self.steps.clear();
    }
}

impl Plan {
    pub fn with_status(&self, status: PlanStatus) -> impl Iterator<Item = &TopicPlan> {
        self.topics.iter().filter(move |topic| topic.status == status)
    }

    pub fn changes(&self) -> impl Iterator<Item = &TopicPlan> {
        self.with_status(PlanStatus::Change)
    }

    /// The plan's own, and then each topic's.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(self.topics.iter().flat_map(|topic| &topic.findings))
    }

    pub fn has_changes(&self) -> bool {
        self.changes().next().is_some()
    }

    pub fn is_blocked(&self) -> bool {
        self.with_status(PlanStatus::Blocked).next().is_some() || self.findings.iter().any(Finding::is_error)
    }
}
