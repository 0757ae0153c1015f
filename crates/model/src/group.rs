//! Consumer groups.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{GroupId, TopicName, TopicPartition};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Group {
    pub id: GroupId,
    pub kind: GroupKind,
    /// As the coordinator words it: `Stable`, `Empty`, `PreparingRebalance`, `Reconciling`…
    pub state: String,
    pub members: Vec<Member>,
    pub commits: Vec<Commit>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "lowercase")]
pub enum GroupKind {
    Classic,
    /// The protocol of KIP-848.
    Consumer,
    Share,
    Streams,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Member {
    pub client_id: String,
    /// Empty, like `assignment`, while a classic group rebalances.
    pub subscription: Vec<TopicName>,
    pub assignment: Vec<TopicPartition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Commit {
    #[serde(flatten)]
    pub at: TopicPartition,
    pub offset: i64,
}

impl Group {
    pub fn is_live(&self) -> bool {
        !self.members.is_empty()
    }

    /// The topics that the group subscribes to, is assigned or has commits for.
    pub fn topics(&self) -> BTreeSet<&TopicName> {
        let subscribed = self.members.iter().flat_map(|member| &member.subscription);
        let assigned = self.members.iter().flat_map(|member| &member.assignment).map(|at| &at.topic);
        subscribed.chain(assigned).chain(self.commits.iter().map(|commit| &commit.at.topic)).collect()
    }
}
