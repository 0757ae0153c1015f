//! The log as a compacted topic. It uses no transaction and no consumer group: they fence no admin call, and
//! they need internal topics that this tool may be repairing.

use retopic_kafka::{Client, ErrorKind, Layout, NewTopic, Outcome};
use retopic_model::config::{CLEANUP_POLICY, MIN_ISR};
use retopic_model::{PartitionId, Snapshot, TopicName, TopicPartition};
use retopic_planner::placement::{self, Demand, Limits};
use retopic_planner::{state_topic_factor, usual_minimum};

use super::Edit;
use super::log::{Contents, Lane};
use crate::{Error, Result};

const LANES: usize = 3;

#[derive(Clone)]
pub(super) struct TopicStore {
    client: Client,
    pub topic: TopicName,
    exists: bool,
}

impl TopicStore {
    pub(super) async fn find(client: &Client, topic: &TopicName) -> Result<Self> {
        let mut store = Self { client: client.clone(), topic: topic.clone(), exists: false };
        store.look().await?;
        Ok(store)
    }

    async fn look(&mut self) -> Result<()> {
        let (names, keys) = ([self.topic.clone()], [(self.topic.clone(), Some(vec![CLEANUP_POLICY.to_owned()]))]);
        let (metadata, mut configs) =
            futures::join!(self.client.metadata(Some(&names)), self.client.topic_configs(&keys));
        let metadata = metadata?;
        if let Some((_, error)) = metadata.errors.into_iter().find(|(_, error)| error.kind != ErrorKind::UnknownTopic) {
            return Err(self.unusable(&error));
        }
        let Some(topic) = metadata.topics.first() else { return Ok(()) };
        // Retention would silently drop the journal. Where the config may not be read, the topic is taken on trust.
        let config = configs.pop().and_then(|config| config.ok());
        let policy = config
            .and_then(|mut config| config.overrides.remove(CLEANUP_POLICY).or(config.inherited.remove(CLEANUP_POLICY)))
            .flatten();
        if topic.partitions.len() < LANES || policy.is_some_and(|policy| policy != "compact") {
            return Err(self.unusable(&format!("it must have {LANES} partitions and `{CLEANUP_POLICY}=compact`")));
        }
        self.exists = true;
        Ok(())
    }

    pub(super) async fn create(&mut self, snapshot: &Snapshot, limits: &Limits) -> Result<()> {
        if self.exists {
            return Ok(());
        }
        let factor = state_topic_factor(snapshot, limits);
        let demand = Demand { topic: self.topic.clone(), partitions: LANES, factor };
        let placed = snapshot
            .topic(&self.topic)
            .is_none()
            .then(|| placement::place(snapshot, limits, &[demand]).pop())
            .flatten();
        let layout = match placed {
            Some(Ok(placed)) => Layout::Exact(placed.added),
            _ => Layout::Counts { partitions: LANES, factor },
        };
        let config = [
            (CLEANUP_POLICY, "compact"),
            (MIN_ISR, &usual_minimum(factor).to_string()),
            ("unclean.leader.election.enable", "false"),
            ("segment.bytes", "1048576"),
            ("delete.retention.ms", "3600000"),
            ("max.message.bytes", "1048588"),
        ];
        let config = config.map(|(key, value)| (key.to_owned(), value.to_owned())).into();
        match self.client.create_topics(&[NewTopic { name: self.topic.clone(), layout, config }]).await.pop() {
            Some(Outcome::Rejected(error)) if error.kind != ErrorKind::AlreadyExists => {
                return Err(self.unusable(&error));
            }
            // After an unknown outcome, the first append shows whether the topic is there.
            _ => self.exists = true,
        }
        Ok(())
    }

    pub(super) fn use_own_connections(&mut self) {
        self.client = self.client.dedicated();
    }

    pub(super) async fn read(&mut self, lane: Lane, contents: &mut Contents) -> Result<()> {
        if !self.exists {
            return Ok(());
        }
        let (records, end) = self
            .client
            .read_to_end(&self.partition(lane), contents.end)
            .await
            .map_err(|error| self.unusable(&error))?;
        for record in records {
            let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
            contents.put(
                record.offset,
                (text(record.key.as_deref().unwrap_or_default()), record.value.as_deref().map(text)),
            );
        }
        contents.end = end;
        Ok(())
    }

    pub(super) async fn append(&self, lane: Lane, edits: &[Edit]) -> Result<()> {
        let records: Vec<_> =
            edits.iter().map(|(key, value)| (key.clone(), value.clone().map(String::into_bytes))).collect();
        self.client.append(&self.partition(lane), &records).await.map(drop).map_err(|error| self.unusable(&error))
    }

    fn partition(&self, lane: Lane) -> TopicPartition {
        TopicPartition::new(&self.topic, PartitionId(lane as i32))
    }

    fn unusable(&self, cause: &dyn std::fmt::Display) -> Error {
        Error::State(format!(
            "the lock and journal in topic {} cannot be used: {cause}. `--state local` keeps them in the state folder instead",
            self.topic
        ))
    }
}
