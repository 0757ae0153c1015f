//! The stable code of every finding, with the sentence that the manual gives for it.

use std::borrow::Cow;
use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Code(Cow<'static, str>);

impl Code {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Declares a constant per code, and `ALL`: each code with its meaning.
macro_rules! codes {
    ($($name:ident = $code:literal: $meaning:literal;)*) => {
        $(
            #[doc = $meaning]
            pub const $name: super::Code = super::Code(std::borrow::Cow::Borrowed($code));
        )*
        pub const ALL: &[(super::Code, &str)] = &[$(($name, $meaning)),*];
    };
}

pub mod health;
pub mod input;
pub mod keys;
pub mod lint;
pub mod placement;
pub mod plan;
pub mod repartition;
pub mod run;

/// The findings that an operator may take on, each with what its value must name.
pub const ACCEPTABLE: &[(Code, Option<&str>)] = &[
    (plan::UNHEALTHY_REPLICAS, None),
    (plan::MIXED_REPLICATION, None),
    (plan::NO_SPARE_REPLICA, Some("the new factor")),
    (plan::BREAKS_KEY_ORDER, Some("the new partition count")),
    (plan::GROWS_COMPACTED, Some("the new partition count")),
    (plan::BREAKS_STREAMS, Some("the new partition count")),
    (plan::BREAKS_CO_PARTITIONING, Some("the new partition count")),
    (plan::UNSEEDED_GROUPS, Some("the new partition count")),
    (plan::DROPS_RECORDS, Some("the new value")),
    (plan::DELETES_RECORDS, Some("the topic's id")),
    (plan::FIRST_ACL, None),
    (plan::LAST_ACL, None),
    (plan::UNKNOWN_STATE, None),
    (repartition::ORDER_UNKNOWN, None),
];
