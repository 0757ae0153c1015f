use anyhow::Result;

use crate::java::Classpath;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, strum::Display, strum::EnumString, strum::VariantArray)]
pub enum KafkaVersion {
    #[strum(serialize = "2.4.1")]
    V2_4,
    #[strum(serialize = "2.8.2")]
    V2_8,
    #[strum(serialize = "3.9.1")]
    V3_9,
    #[default]
    #[strum(serialize = "4.4.0")]
    V4_4,
}

impl KafkaVersion {
    pub fn uses_zookeeper(self) -> bool {
        matches!(self, Self::V2_4 | Self::V2_8)
    }

    /// The server's jars, which Maven fetches on first use. The newest version brings the command-line tools too.
    pub fn classpath(self) -> Result<Classpath> {
        let server = format!("org.apache.kafka:kafka_2.13:{self}");
        let tools = format!("org.apache.kafka:kafka-tools:{self}");
        let mut artifacts = vec![server.as_str(), "org.slf4j:slf4j-simple:1.7.36"];
        if self == Self::default() {
            artifacts.push(&tools);
        }
        Classpath::from_maven(&artifacts)
    }
}
