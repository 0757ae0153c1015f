//! Conversions between the model's types and the protocol's.

use std::collections::BTreeMap;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use kafka_protocol::messages;
use kafka_protocol::protocol::StrBytes;
use retopic_model::{BrokerId, PartitionId, Replicas, TopicId, TopicName, TopicPartition};
use uuid::Uuid;

pub(crate) fn text(text: &str) -> StrBytes {
    StrBytes::from_string(text.to_owned())
}

pub(crate) fn topic(name: &str) -> messages::TopicName {
    messages::TopicName(text(name))
}

pub(crate) fn brokers(replicas: &[BrokerId]) -> Vec<messages::BrokerId> {
    replicas.iter().map(|broker| messages::BrokerId(broker.0)).collect()
}

pub(crate) fn replicas(brokers: &[messages::BrokerId]) -> Replicas {
    brokers.iter().map(|broker| BrokerId(broker.0)).collect()
}

/// The protocol writes -1 for no broker.
pub(crate) fn broker(id: messages::BrokerId) -> Option<BrokerId> {
    (id.0 >= 0).then_some(BrokerId(id.0))
}

pub(crate) fn topic_id(uuid: Uuid) -> Option<TopicId> {
    (!uuid.is_nil()).then(|| BASE64_URL_SAFE_NO_PAD.encode(uuid).into())
}

pub(crate) fn uuid(id: &TopicId) -> Option<Uuid> {
    Uuid::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(id.as_str()).ok()?).ok()
}

/// Nests per-partition entries under their topics, as requests have them.
pub(crate) fn by_topic<'a, P, T>(
    entries: impl IntoIterator<Item = (&'a TopicPartition, P)>,
    nest: impl Fn(messages::TopicName, Vec<P>) -> T,
) -> Vec<T> {
    let mut topics: BTreeMap<&TopicName, Vec<P>> = BTreeMap::new();
    for (at, entry) in entries {
        topics.entry(&at.topic).or_default().push(entry);
    }
    topics.into_iter().map(|(name, entries)| nest(topic(name), entries)).collect()
}

/// Names the partitions of one topic of a reply, sharing one copy of the topic's name.
pub(crate) fn partitions_of(name: &str) -> impl Fn(i32) -> TopicPartition + use<> {
    let name = TopicName::from(name);
    move |index| TopicPartition::new(&name, PartitionId(index))
}
