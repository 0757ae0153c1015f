//! Names and numbers that identify things in a cluster.

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

macro_rules! number_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(pub i32);

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

macro_rules! text_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(transparent)]
        pub struct $name(Arc<str>);

        impl $name {
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<&str> for $name {
            fn from(text: &str) -> Self {
                Self(text.into())
            }
        }

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text.into())
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    };
}

number_id!(BrokerId);
number_id!(
    /// A partition's index within its topic.
    PartitionId
);
text_id!(ClusterId);
text_id!(GroupId);
text_id!(Rack);
text_id!(
    /// Names one run: its UTC start time and a random suffix, so ids sort by age.
    RunId
);
text_id!(
    /// Kafka's id for one life of a topic, in base64 as Kafka's tools print it. Brokers before 2.8 have none.
    TopicId
);
text_id!(TopicName);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct TopicPartition {
    pub topic: TopicName,
    pub partition: PartitionId,
}

impl TopicPartition {
    pub fn new(topic: &TopicName, partition: PartitionId) -> Self {
        Self { topic: topic.clone(), partition }
    }
}

impl fmt::Display for TopicPartition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.topic, self.partition)
    }
}

impl TopicName {
    /// Whether Kafka itself owns the topic. Brokers flag exactly these names.
    pub fn is_internal(&self) -> bool {
        matches!(self.as_str(), "__consumer_offsets" | "__transaction_state" | "__share_group_state")
    }

    /// Why Kafka would refuse this name, if it would.
    pub fn flaw(&self) -> Option<String> {
        const MAX_LENGTH: usize = 249;
        if self.is_empty() {
            Some("a topic name cannot be empty".into())
        } else if matches!(self.as_str(), "." | "..") {
            Some(format!("a topic cannot be named `{self}`"))
        } else if let Some(bad) = self.chars().find(|c| !c.is_ascii_alphanumeric() && !"._-".contains(*c)) {
            Some(format!("a topic name takes only ASCII letters, digits, `.`, `_` and `-`, not {bad:?}"))
        } else if self.len() > MAX_LENGTH {
            Some(format!("a topic name takes at most {MAX_LENGTH} characters, not {}", self.len()))
        } else {
            None
        }
    }
}
