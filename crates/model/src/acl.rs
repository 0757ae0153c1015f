//! Access control entries.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Acl {
    pub resource_type: ResourceType,
    pub resource: String,
    pub pattern: PatternType,
    pub principal: String,
    pub host: String,
    pub operation: Operation,
    pub permission: Permission,
}

macro_rules! wire_enum {
    ($name:ident { $($variant:ident = $code:literal),* }) => {
        /// The discriminants are Kafka's wire codes.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(Serialize, Deserialize, strum::Display, strum::FromRepr)]
        #[repr(i8)]
        pub enum $name { $($variant = $code),* }
    };
}

wire_enum!(ResourceType { Topic = 2, Group = 3, Cluster = 4, TransactionalId = 5, DelegationToken = 6, User = 7 });
wire_enum!(PatternType { Literal = 3, Prefixed = 4 });
wire_enum!(Permission { Deny = 2, Allow = 3 });
wire_enum!(Operation {
    All = 2, Read = 3, Write = 4, Create = 5, Delete = 6, Alter = 7, Describe = 8, ClusterAction = 9,
    DescribeConfigs = 10, AlterConfigs = 11, IdempotentWrite = 12, CreateTokens = 13, DescribeTokens = 14,
    TwoPhaseCommit = 15
});

impl Acl {
    /// An entry that lets `principal` do `operation` on one named resource from any host.
    pub fn allow(principal: &str, operation: Operation, resource_type: ResourceType, resource: &str) -> Self {
        Self {
            resource_type,
            resource: resource.into(),
            pattern: PatternType::Literal,
            principal: principal.into(),
            host: "*".into(),
            operation,
            permission: Permission::Allow,
        }
    }

    /// Whether this entry is among those that the authorizer consults for the resource.
    pub fn covers(&self, resource_type: ResourceType, resource: &str) -> bool {
        self.resource_type == resource_type
            && match self.pattern {
                PatternType::Literal => self.resource == resource || self.resource == "*",
                PatternType::Prefixed => resource.starts_with(&self.resource),
            }
    }
}

impl fmt::Display for Acl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = if self.permission == Permission::Allow { "may" } else { "may not" };
        let prefixed = if self.pattern == PatternType::Prefixed { "*" } else { "" };
        write!(f, "{} {verb} {} {} {}{prefixed}", self.principal, self.operation, self.resource_type, self.resource)?;
        if self.host == "*" { Ok(()) } else { write!(f, " from {}", self.host) }
    }
}

/// The cluster's access rules, where they were read.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Access {
    pub acls: Vec<Acl>,
    /// `allow.everyone.if.no.acl.found` may be on: brokers list the key where it is set, and hide its value.
    #[serde(default)]
    pub open_without_acls: bool,
}
