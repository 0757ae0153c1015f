//! The checker. It replays every step on the snapshot and blocks a topic whose steps are malformed or unsafe.
//!
//! It shares no code with placement, so that one mistake cannot both make and pass a bad layout. It also judges
//! layouts that people wrote.

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use retopic_model::codes::placement::DISK_FULL;
use retopic_model::codes::plan::{BELOW_MIN_ISR, FEWER_RACKS, UNSAFE_PLAN, UNUSABLE_BROKER};
use retopic_model::config::MIN_ISR;
use retopic_model::{BrokerId, Finding, Move, Replicas, Size, Snapshot, Step, Topic, TopicPlan, named};

use crate::placement::Limits;
use crate::replay;

pub(crate) fn judge(snapshot: &Snapshot, limits: &Limits, topics: &mut [TopicPlan]) {
    let mut checker = Checker { snapshot, limits, incoming: HashMap::new() };
    for plan in topics.iter_mut().filter(|plan| !plan.steps.is_empty()) {
        if let Err(finding) = checker.steps(plan).and_then(|()| checker.disks(plan)) {
            plan.block(finding.on(&plan.name));
        }
    }
}

struct Checker<'a> {
    snapshot: &'a Snapshot,
    limits: &'a Limits,
    /// Bytes that the topics passed so far bring to each broker.
    incoming: HashMap<BrokerId, Size>,
}

type Verdict = Result<(), Box<Finding>>;

fn require(holds: bool, finding: impl FnOnce() -> Finding) -> Verdict {
    if holds { Ok(()) } else { Err(Box::new(finding())) }
}

fn well_formed(holds: bool, flaw: &str) -> Verdict {
    require(holds, || Finding::error(UNSAFE_PLAN, flaw))
}

impl Checker<'_> {
    fn steps(&self, plan: &TopicPlan) -> Verdict {
        let mut topic = self.snapshot.topic(&plan.name).cloned();
        for step in &plan.steps {
            let min_isr_before = topic.as_ref().map(|topic| self.snapshot.min_isr(topic));
            match (step, &topic) {
                (Step::Grant { .. } | Step::Revoke { .. }, _) => {}
                (Step::Create { assignment, .. }, None) => {
                    self.new_partitions(assignment, assignment.first().map(Replicas::len))?
                }
                (Step::Create { .. }, Some(_)) => well_formed(false, "it creates a topic that exists")?,
                (_, None) => well_formed(false, "it changes a topic that does not exist")?,
                (Step::Delete, Some(_)) => well_formed(!plan.name.is_internal(), "it deletes an internal topic")?,
                (Step::SetConfig { .. } | Step::Cancel { .. } | Step::SeedOffsets(_), Some(_)) => {}
                (Step::AddPartitions { from, assignment }, Some(topic)) => {
                    well_formed(!plan.name.is_internal(), "it grows an internal topic")?;
                    well_formed(*from == topic.partitions.len(), "it expects another partition count")?;
                    self.new_partitions(assignment, topic.partitions.first().map(|first| first.target().len()))?;
                }
                (Step::Reassign { moves, .. }, Some(topic)) => {
                    well_formed(moves.iter().map(|each| each.partition).all_unique(), "it moves a partition twice")?;
                    moves.iter().try_for_each(|each| self.one_move(topic, each))?;
                }
            }
            replay::step(&mut topic, &plan.name, step);
            if let (Some(before), Some(topic)) = (min_isr_before, &topic) {
                self.new_minimum(topic, before)?;
            }
        }
        Ok(())
    }

    fn new_partitions(&self, assignment: &[Replicas], factor: Option<usize>) -> Verdict {
        well_formed(!assignment.is_empty(), "it adds no partition")?;
        for replicas in assignment {
            well_formed(Some(replicas.len()) == factor, "a new partition has another factor than the topic")?;
            self.layout(replicas, &[])?;
        }
        Ok(())
    }

    /// `kept` are the brokers that hold the partition already.
    fn layout(&self, replicas: &[BrokerId], kept: &[BrokerId]) -> Verdict {
        let repeats = replicas.iter().enumerate().any(|(index, id)| replicas[..index].contains(id));
        well_formed(!replicas.is_empty() && !repeats, "a replica list is empty or names a broker twice")?;
        for &id in replicas {
            let (broker, is_new) = (self.snapshot.broker(id), !kept.contains(&id));
            let flaw = match broker {
                Some(broker) if broker.is_cordoned() => "is cordoned, and Kafka refuses any replica list that names it",
                _ if !is_new => continue,
                Some(_) if self.limits.excluded.contains(&id) => "is excluded",
                Some(broker) if broker.live => continue,
                _ => "is down",
            };
            require(false, || Finding::error(UNUSABLE_BROKER, format!("broker {id} {flaw}")))?;
        }
        Ok(())
    }

    fn one_move(&self, topic: &Topic, planned: &Move) -> Verdict {
        let id = planned.partition;
        let Some(partition) = topic.partition(id).filter(|partition| partition.target() == planned.from) else {
            return well_formed(false, "a move starts from replicas that the partition does not have");
        };
        if planned.from == planned.to {
            return Ok(());
        }
        self.layout(&planned.to, &planned.from)?;
        let min_isr = self.snapshot.min_isr(topic);
        require(partition.keeps_isr(&planned.to, min_isr), || {
            let left = partition.isr_after(&planned.to);
            let message = format!(
                "partition {id} would go from {} to {left} in-sync replicas, with `{MIN_ISR}` at {min_isr}",
                partition.isr.len()
            );
            Finding::error(BELOW_MIN_ISR, message)
        })?;
        let (before, after) = (self.racks(&planned.from), self.racks(&planned.to));
        // A broker that is down may have lost its rack from the metadata; it may be on a rack of its own.
        let unknown = planned
            .to
            .iter()
            .filter(|&&id| self.snapshot.broker(id).is_none_or(|broker| broker.rack.is_none() && !broker.live));
        require(after + unknown.count() >= before.min(planned.to.len()), || {
            Finding::error(FEWER_RACKS, format!("partition {id} would go from {before} racks to {after}"))
        })
    }

    fn racks(&self, replicas: &[BrokerId]) -> usize {
        let rack = |index: usize| self.snapshot.broker(replicas[index]).and_then(|broker| broker.rack.as_ref());
        (0..replicas.len())
            .filter(|&index| rack(index).is_some() && (0..index).all(|earlier| rack(earlier) != rack(index)))
            .count()
    }

    fn new_minimum(&self, topic: &Topic, before: usize) -> Verdict {
        let after = self.snapshot.min_isr(topic);
        let short = topic.partitions.iter().filter(|partition| after > before && partition.isr.len() < after);
        let short: Vec<_> = short.map(|partition| partition.id).collect();
        require(short.is_empty(), || {
            let message = format!(
                "`{MIN_ISR}` at {after} would stop writes to {}, with fewer replicas in sync",
                named("partition", short)
            );
            Finding::error(BELOW_MIN_ISR, message).next("Wait until they are in sync.")
        })
    }

    /// Sources are freed only after the copies, so the peak is every incoming byte on top of what is there.
    fn disks(&mut self, plan: &TopicPlan) -> Verdict {
        let mut arriving = HashMap::<BrokerId, (Size, Size)>::new();
        for planned in plan.moves() {
            let size = planned.size_bytes.unwrap_or_default();
            for broker in planned.added() {
                let (total, largest) = arriving.entry(broker).or_default();
                (*total, *largest) = (*total + size, size.max(*largest));
            }
        }
        let percent = self.limits.max_disk_percent;
        for id in arriving.keys().collect::<BTreeSet<_>>() {
            let Some(room) = self.snapshot.broker(*id).and_then(|broker| broker.headroom(percent)) else { continue };
            let (total, largest) = arriving[id];
            let all = total + self.incoming.get(id).copied().unwrap_or_default();
            let excess = (all - room.in_all).max(largest - room.in_one_dir);
            require(total == Size(0) || excess == Size(0), || {
                Finding::error(DISK_FULL, format!("broker {id} would pass {percent}% of its disk by {excess}"))
            })?;
        }
        for (id, (total, _)) in arriving {
            *self.incoming.entry(id).or_default() += total;
        }
        Ok(())
    }
}
