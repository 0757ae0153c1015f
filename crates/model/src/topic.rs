//! A topic as the cluster has it.

use std::collections::BTreeMap;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::config::{REMOTE_STORAGE, same};
use crate::{Partition, PartitionId, Size, TopicId, TopicName};

/// Config values by key. `None` is a value that is set, but that the broker hides.
pub type Overrides = BTreeMap<String, Option<String>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Topic {
    pub name: TopicName,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<TopicId>,
    /// Only what is set on the topic itself. Inherited values are in [`crate::Snapshot::topic_defaults`].
    #[serde(
        default,
        skip_serializing_if = "BTreeMap::is_empty",
        deserialize_with = "crate::document::scalars_as_text"
    )]
    pub config: Overrides,
    /// Sorted by id, with no gaps.
    pub partitions: Vec<Partition>,
    /// Whether any partition's end offset is past its start, where that was read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub holds_records: Option<bool>,
}

impl Topic {
    pub fn new(name: TopicName, partitions: Vec<Partition>) -> Self {
        Self { name, id: None, config: Overrides::new(), partitions, holds_records: None }
    }

    pub fn partition(&self, id: PartitionId) -> Option<&Partition> {
        self.partitions.get(usize::try_from(id.0).ok()?)
    }

    pub fn partition_mut(&mut self, id: PartitionId) -> Option<&mut Partition> {
        self.partitions.get_mut(usize::try_from(id.0).ok()?)
    }

    /// The lowest and highest factor among the partitions, once running moves have finished.
    pub fn factors(&self) -> (usize, usize) {
        self.partitions.iter().map(|partition| partition.target().len()).minmax().into_option().unwrap_or((0, 0))
    }

    pub fn has_mixed_factors(&self) -> bool {
        let (lowest, highest) = self.factors();
        lowest != highest
    }

    /// One replica of every partition, if all sizes are known.
    pub fn size(&self) -> Option<Size> {
        self.partitions.iter().map(|partition| partition.size_bytes).sum()
    }

    /// True unless the topic is known to be empty. Sizes leave out what a tiered topic keeps remotely.
    pub fn may_hold_records(&self) -> bool {
        let is_tiered =
            || matches!(self.config.get(REMOTE_STORAGE), Some(Some(on)) if same(REMOTE_STORAGE, on, "true"));
        self.holds_records.unwrap_or_else(|| self.size() != Some(Size(0)) || is_tiered())
    }
}
