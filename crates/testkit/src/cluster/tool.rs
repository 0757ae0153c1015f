/// One of the command-line tools that come with Kafka.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tool {
    Acls,
    Configs,
    ReassignPartitions,
    Topics,
}

impl Tool {
    pub(super) fn main_class(self) -> &'static str {
        match self {
            Self::Acls => "org.apache.kafka.tools.AclCommand",
            Self::Configs => "org.apache.kafka.tools.ConfigCommand",
            Self::ReassignPartitions => "org.apache.kafka.tools.reassign.ReassignPartitionsCommand",
            Self::Topics => "org.apache.kafka.tools.TopicCommand",
        }
    }
}
