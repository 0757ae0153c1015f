//! The topics' throttled-replica lists. Only our own entries are ever added or removed.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use retopic_kafka::{Client, ErrorKind, Outcome};
use retopic_model::config::{FOLLOWER_THROTTLED_REPLICAS, LEADER_THROTTLED_REPLICAS};
use retopic_model::{BrokerId, Move, PartitionId, Rate, Replicas, TopicName, TopicPartition};

use super::attempt::Setback;
use crate::Result;
use crate::state::{Entry, Journal, OpenMove, Subject};

pub(super) const KEYS: [&str; 2] = [LEADER_THROTTLED_REPLICAS, FOLLOWER_THROTTLED_REPLICAS];

fn item(partition: PartitionId, broker: BrokerId) -> String {
    format!("{partition}:{broker}")
}

/// Any present replica may come to lead, so all of them are on the leader side.
pub(super) fn sides(planned: &Move) -> [Replicas; 2] {
    [planned.from.clone(), planned.added()]
}

#[derive(Default)]
pub(super) struct ThrottledReplicas {
    /// Every item that we have listed. A broker's answer can trail our writes, so what is ours is remembered and
    /// only the rest is taken from the answer.
    ever_ours: HashMap<(TopicName, &'static str), BTreeSet<String>>,
    /// Topics whose lists this run may have changed.
    written: BTreeSet<TopicName>,
    /// Topics that the operator was told wait for their throttle.
    pub delayed: BTreeSet<TopicName>,
}

impl ThrottledReplicas {
    /// Journals and lists the `starting` moves, and unlists and closes the `ended` ones.
    pub(super) async fn update(
        &mut self,
        client: &Client,
        journal: &mut Journal,
        starting: &[(&TopicName, &Move)],
        rate: Option<Rate>,
        ended: &[TopicPartition],
    ) -> Result<BTreeMap<TopicName, Setback>> {
        let (listed, unlisted): (Vec<_>, Vec<_>) =
            ended.iter().partition(|at| !journal.open().moves[at].listed.is_empty());
        unlisted.into_iter().for_each(|at| journal.close(&Subject::Move(at.clone())));
        let mut work = BTreeMap::<&TopicName, (Vec<&Move>, BTreeSet<PartitionId>)>::new();
        starting.iter().for_each(|(topic, planned)| work.entry(topic).or_default().0.push(planned));
        for at in listed {
            work.entry(&at.topic).or_default().1.insert(at.partition);
        }
        let asked: Vec<_> = work.keys().map(|&topic| (topic.clone(), Some(KEYS.map(String::from).to_vec()))).collect();
        let (mut setbacks, mut edits) = (BTreeMap::new(), Vec::new());
        for ((&topic, (starting, ended)), reply) in work.iter().zip(client.topic_configs(&asked).await) {
            match reply {
                Ok(config) => {
                    let theirs = KEYS.map(|key| {
                        self.theirs(journal, topic, key, config.overrides.get(key).and_then(Option::as_deref))
                    });
                    starting.iter().for_each(|planned| journal_move(journal, topic, planned, rate, &theirs));
                    let values = KEYS
                        .into_iter()
                        .zip(theirs)
                        .map(|(key, theirs)| (key.to_owned(), Self::value(journal, topic, key, theirs, ended)));
                    let values: Vec<_> = values.collect();
                    // A topic that refused our entries would refuse their removal too.
                    let holds = |(key, value): &(String, Option<String>)| {
                        config.overrides.get(key).and_then(Option::as_ref) == value.as_ref()
                    };
                    if !self.written.contains(topic) && values.iter().all(holds) {
                        close(journal, topic, ended);
                    } else {
                        edits.push((topic.clone(), values));
                    }
                }
                Err(error) if error.kind == ErrorKind::UnknownTopic && starting.is_empty() => {
                    close(journal, topic, ended)
                }
                Err(error) => drop(setbacks.insert(topic.clone(), Setback::of_error(error))),
            }
        }
        if edits.is_empty() {
            return Ok(setbacks);
        }
        journal.flush().await?;
        let first_written: BTreeSet<_> =
            edits.iter().map(|(topic, _)| topic).filter(|&topic| self.written.insert(topic.clone())).collect();
        for ((topic, _), outcome) in edits.iter().zip(client.alter_topic_configs(&edits).await) {
            let partitions: Vec<_> = journal.open().moves_of(topic).map(|open| open.planned.partition).collect();
            for partition in partitions {
                journal.note_outcome(&Subject::Move(TopicPartition::new(topic, partition)), &outcome);
            }
            if matches!(outcome, Outcome::Rejected(_)) && first_written.contains(topic) {
                self.written.remove(topic);
            }
            match Setback::of(outcome) {
                None => close(journal, topic, &work[topic].1),
                Some(setback) => drop(setbacks.insert(topic.clone(), setback)),
            }
        }
        Ok(setbacks)
    }

    fn theirs(&mut self, journal: &Journal, topic: &TopicName, key: &'static str, read: Option<&str>) -> Vec<String> {
        let ever_ours = self.ever_ours.entry((topic.clone(), key)).or_default();
        ever_ours.extend(ours(journal, topic, key).map(|(_, item)| item));
        let items = read.unwrap_or_default().split(',').map(str::trim);
        items.filter(|item| !item.is_empty() && !ever_ours.contains(*item)).map(String::from).collect()
    }

    fn value(
        journal: &Journal,
        topic: &TopicName,
        key: &'static str,
        mut items: Vec<String>,
        ended: &BTreeSet<PartitionId>,
    ) -> Option<String> {
        // `*` throttles everything already, and must stand alone.
        if items != ["*"] {
            items.extend(
                ours(journal, topic, key).filter(|(partition, _)| !ended.contains(partition)).map(|(_, item)| item),
            );
        }
        (!items.is_empty()).then(|| items.join(","))
    }
}

fn ours<'a>(journal: &'a Journal, topic: &TopicName, key: &'a str) -> impl Iterator<Item = (PartitionId, String)> + 'a {
    journal.open().moves_of(topic).flat_map(move |open| {
        let partition = open.planned.partition;
        open.listed.get(key).into_iter().flatten().map(move |&broker| (partition, item(partition, broker)))
    })
}

fn journal_move(
    journal: &mut Journal,
    topic: &TopicName,
    planned: &Move,
    rate: Option<Rate>,
    theirs: &[Vec<String>; 2],
) {
    let mut listed = BTreeMap::new();
    for (key, mut brokers, theirs) in itertools::izip!(KEYS, sides(planned), theirs) {
        brokers.retain(|broker| *theirs != ["*"] && !theirs.contains(&item(planned.partition, *broker)));
        if !brokers.is_empty() {
            listed.insert(key.to_owned(), brokers);
        }
    }
    journal.record(Entry::Move(topic.clone(), OpenMove { planned: planned.clone(), rate, listed }));
}

fn close(journal: &mut Journal, topic: &TopicName, ended: &BTreeSet<PartitionId>) {
    ended.iter().for_each(|&partition| journal.close(&Subject::Move(TopicPartition::new(topic, partition))));
}
