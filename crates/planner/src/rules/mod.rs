//! The safety rules. Each looks at one kind of change in a draft and notes what it finds.

pub(crate) mod acls;
pub(crate) mod configs;
pub(crate) mod deletion;
pub(crate) mod growth;
pub(crate) mod min_isr;
pub(crate) mod partners;
pub(crate) mod repartition;
pub(crate) mod replicas;
pub(crate) mod seeding;

use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{Snapshot, Step, Topic};

/// Whether the rules for this step depend on the topic's holding records.
pub fn endangers_records(snapshot: &Snapshot, topic: &Topic, step: &Step) -> bool {
    match step {
        Step::SetConfig { changes } => changes.iter().any(|change| configs::can_drop_records(&change.key)),
        Step::AddPartitions { .. } => growth::is_compacted(snapshot.effective(topic, CLEANUP_POLICY)),
        step => *step == Step::Delete,
    }
}
