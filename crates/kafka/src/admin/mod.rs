//! The admin calls, one file per subject.

mod acls;
mod cluster;
mod configs;
mod defaults;
mod elections;
mod groups;
mod log_dirs;
mod metadata;
mod reassignments;
mod reconfigure;
mod topics;

pub use cluster::Rights;
pub(crate) use cluster::operations;
pub use configs::{BrokerConfig, TopicConfig};
pub use log_dirs::LogDirs;
pub use metadata::Metadata;
pub use reassignments::RunningMove;
use retopic_model::WriteKind;
pub use topics::{Layout, NewPartitions, NewTopic};

use crate::{Client, Error};

impl Client {
    /// Whether the cluster has the API behind a kind of write. Sends nothing.
    pub fn offers(&self, kind: WriteKind) -> Result<(), Error> {
        match kind {
            WriteKind::CreateTopics => self.speaks::<topics::CreateTopics>(),
            WriteKind::DeleteTopics => self.speaks::<topics::DeleteTopics>(),
            WriteKind::CreatePartitions => self.speaks::<topics::CreatePartitions>(),
            WriteKind::AlterConfigs => self.speaks::<reconfigure::AlterConfigs>(),
            WriteKind::Reassign => self.speaks::<reassignments::Reassign>(),
            WriteKind::AlterAcls => self.speaks::<acls::CreateAcls>().and(self.speaks::<acls::DeleteAcls>()),
        }
    }
}

/// Whether a write happens, or is only checked by the broker.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Apply,
    Validate,
}
