//! What can go wrong in a round.

use fastrand::Rng;

use crate::ApiKey;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, strum::VariantArray)]
#[strum(serialize_all = "kebab-case")]
pub enum Kind {
    Kill,
    /// Stopped until another run has taken over and finished, then continued.
    Suspend,
    Interrupt,
    LoseReply,
    DropRequest,
    DeliverLate,
    KillSource,
    KillDestination,
    KillController,
    DeleteTopic,
    ForeignMove,
    Race,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    BeforeRequest,
    BeforeReply,
}

/// A fault, and the request at which it strikes. Faults of the cluster strike once the moves have started.
#[derive(Clone, Debug)]
pub struct Mishap {
    pub kind: Kind,
    pub api: ApiKey,
    pub nth: usize,
    pub moment: Moment,
}

/// Each write of a round, with about how often it is made.
const WRITES: [(ApiKey, usize); 7] = [
    (ApiKey::Produce, 10),
    (ApiKey::IncrementalAlterConfigs, 14),
    (ApiKey::AlterPartitionReassignments, 1),
    (ApiKey::CreatePartitions, 1),
    (ApiKey::CreateTopics, 2),
    (ApiKey::CreateAcls, 1),
    (ApiKey::DeleteTopics, 1),
];

impl Mishap {
    pub fn at(kind: Kind, api: ApiKey, nth: usize) -> Self {
        Self { kind, api, nth, moment: Moment::BeforeReply }
    }

    pub fn in_mid_move(kind: Kind) -> Self {
        Self::at(kind, ApiKey::AlterPartitionReassignments, 1)
    }

    /// Faults that restart a node are slow, so they are drawn less often.
    pub fn draw(seed: u64) -> Self {
        use Kind::*;
        let mut rng = Rng::with_seed(seed);
        let weights = [(Kill, 8), (Suspend, 4), (Interrupt, 2), (LoseReply, 4), (DropRequest, 2), (DeliverLate, 3)];
        let rare = [KillSource, KillDestination, KillController, DeleteTopic, ForeignMove, Race];
        let common = weights.into_iter().flat_map(|(kind, weight)| std::iter::repeat_n(kind, weight));
        let kinds: Vec<_> = common.chain(rare).collect();
        let kind = kinds[rng.usize(..kinds.len())];
        if rare.contains(&kind) {
            return Self::in_mid_move(kind);
        }
        // The journal and the throttles make most of the writes, so they take half of the faults.
        let choices = if rng.bool() { 2 } else { WRITES.len() };
        let (api, times) = WRITES[rng.usize(..choices)];
        let moment = if rng.bool() { Moment::BeforeRequest } else { Moment::BeforeReply };
        Self { kind, api, nth: rng.usize(1..=times), moment }
    }
}
