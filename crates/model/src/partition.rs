//! One partition, and the one definition of what a running move means for it.

use serde::{Deserialize, Deserializer, Serialize};
use smallvec::SmallVec;

use crate::{BrokerId, PartitionId, Size};

/// Brokers in order; the first is the preferred leader.
pub type Replicas = SmallVec<[BrokerId; 4]>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Partition {
    pub id: PartitionId,
    #[serde(deserialize_with = "leader_or_none")]
    pub leader: Option<BrokerId>,
    /// During a move this holds the old and the new replicas: see [`Partition::target`].
    pub replicas: Replicas,
    pub isr: Replicas,
    /// Replicas on a broker that is down or in a failed log directory.
    #[serde(default, skip_serializing_if = "SmallVec::is_empty")]
    pub offline: Replicas,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reassignment: Option<Box<Reassignment>>,
    /// One replica's local size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub size_bytes: Option<Size>,
}

/// A move that the controller is running.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reassignment {
    pub adding: Replicas,
    pub removing: Replicas,
}

impl Partition {
    /// A healthy partition that its first replica leads.
    pub fn in_sync(id: PartitionId, replicas: Replicas) -> Self {
        Self {
            id,
            leader: replicas.first().copied(),
            isr: replicas.clone(),
            replicas,
            offline: Replicas::new(),
            reassignment: None,
            size_bytes: None,
        }
    }

    /// The replicas once a running move has finished.
    pub fn target(&self) -> Replicas {
        match &self.reassignment {
            Some(running) => without(&self.replicas, &running.removing),
            None => self.replicas.clone(),
        }
    }

    /// The replicas that were there before a running move. Kafka does not keep their order.
    pub fn original(&self) -> Replicas {
        match &self.reassignment {
            Some(running) => without(&self.replicas, &running.adding),
            None => self.replicas.clone(),
        }
    }

    /// Offline or lagging replicas, leaving out those that a move is still adding.
    pub fn out_of_sync(&self) -> Replicas {
        let mut replicas = self.original();
        replicas.retain(|broker| !self.isr.contains(broker) || self.offline.contains(broker));
        replicas
    }

    pub fn is_healthy(&self) -> bool {
        self.leader.is_some() && self.out_of_sync().is_empty()
    }

    /// Whether the partition is healthy and no move is still filling a replica.
    pub fn has_full_isr(&self) -> bool {
        self.is_healthy() && self.replicas.iter().all(|broker| self.isr.contains(broker))
    }

    /// How many replicas are in sync at the moment that a move to `target` completes.
    pub fn isr_after(&self, target: &[BrokerId]) -> usize {
        let out_of_sync = self.out_of_sync();
        target.iter().filter(|broker| !out_of_sync.contains(broker)).count()
    }

    /// Whether a move to `target` keeps as many in-sync replicas as the partition has or `min_isr` asks for,
    /// whichever is fewer, and at least one. Kafka completes a move without looking at either.
    pub fn keeps_isr(&self, target: &[BrokerId], min_isr: usize) -> bool {
        self.leader.is_some() && self.isr_after(target) >= self.isr.len().min(min_isr).max(1)
    }
}

/// The brokers of `all` that are not in `dropped`, in order.
pub fn without(all: &[BrokerId], dropped: &[BrokerId]) -> Replicas {
    all.iter().copied().filter(|broker| !dropped.contains(broker)).collect()
}

/// Whether two lists hold the same brokers, in any order.
pub fn same_brokers(a: &[BrokerId], b: &[BrokerId]) -> bool {
    a.len() == b.len() && a.iter().all(|broker| b.contains(broker))
}

/// Kafka's tools print -1 for a partition with no leader, and people copy that.
fn leader_or_none<'de, D: Deserializer<'de>>(input: D) -> Result<Option<BrokerId>, D::Error> {
    Ok(Option::<BrokerId>::deserialize(input)?.filter(|broker| broker.0 >= 0))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brokers(ids: &[i32]) -> Replicas {
        ids.iter().copied().map(BrokerId).collect()
    }

    #[test]
    fn a_running_move_does_not_inflate_the_factor_or_count_as_lag() {
        let partition = Partition {
            isr: brokers(&[1, 2, 3]),
            reassignment: Some(Box::new(Reassignment { adding: brokers(&[4]), removing: brokers(&[1]) })),
            ..Partition::in_sync(PartitionId(0), brokers(&[4, 2, 3, 1]))
        };
        assert_eq!(partition.target(), brokers(&[4, 2, 3]));
        assert_eq!(partition.original(), brokers(&[2, 3, 1]));
        assert!(partition.is_healthy());
    }

    #[test]
    fn a_cut_must_keep_the_in_sync_replica() {
        let partition = Partition {
            leader: Some(BrokerId(1)),
            isr: brokers(&[1]),
            ..Partition::in_sync(PartitionId(0), brokers(&[3, 1]))
        };
        assert!(partition.keeps_isr(&brokers(&[1]), 1));
        assert!(!partition.keeps_isr(&brokers(&[3]), 1));
    }
}
