use std::collections::BTreeSet;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Oracle;

/// An ACL in the words of Kafka's Java enums: `TOPIC`, `LITERAL`, `DESCRIBE_CONFIGS`, `ALLOW` and so on.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Acl {
    pub principal: String,
    pub operation: String,
    pub resource_type: String,
    pub resource_name: String,
    pub pattern_type: String,
    pub permission: String,
    pub host: String,
}

impl Acl {
    /// From any host, on the resource with exactly this name: `Acl::allow("User:app", "READ", "TOPIC", "orders")`.
    /// The cluster's name is `kafka-cluster`.
    pub fn allow(principal: &str, operation: &str, resource_type: &str, resource_name: &str) -> Self {
        Self {
            principal: principal.into(),
            operation: operation.into(),
            resource_type: resource_type.into(),
            resource_name: resource_name.into(),
            pattern_type: "LITERAL".into(),
            permission: "ALLOW".into(),
            host: "*".into(),
        }
    }

    pub fn prefixed(self) -> Self {
        Self { pattern_type: "PREFIXED".into(), ..self }
    }

    pub fn denied(self) -> Self {
        Self { permission: "DENY".into(), ..self }
    }
}

impl Oracle {
    pub fn acls(&self) -> Result<BTreeSet<Acl>> {
        self.call("acls", Value::Null)
    }

    pub fn create_acls(&self, acls: &[Acl]) -> Result<()> {
        self.write("createAcls", json!(acls))
    }

    pub fn delete_acls(&self, acls: &[Acl]) -> Result<()> {
        self.write("deleteAcls", json!(acls))
    }

    /// Lets `user` log in with SCRAM-SHA-256 and SCRAM-SHA-512. Needs Kafka 2.7 or newer.
    pub fn create_scram_user(&self, user: &str, password: &str) -> Result<()> {
        self.write("createScramUser", json!({"user": user, "password": password}))
    }
}
