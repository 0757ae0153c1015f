use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Value, json};

use super::{Oracle, names};
use crate::{BrokerId, wait_for};

/// Config values by key. One that the broker hides reads as empty.
pub type Configs = BTreeMap<String, String>;

impl Oracle {
    /// The keys that are set on the topic itself.
    pub fn topic_overrides(&self, topic: &str) -> Result<Configs> {
        Ok(self.overrides_by_topic(&[topic])?.remove(topic).unwrap_or_default())
    }

    pub fn overrides_by_topic(&self, topics: &[impl AsRef<str>]) -> Result<BTreeMap<String, Configs>> {
        self.call("overrides", json!({"type": "TOPIC", "names": names(topics)}))
    }

    /// The keys that were set on this broker while it ran, such as throttle rates.
    pub fn broker_overrides(&self, broker: BrokerId) -> Result<Configs> {
        let mut found: BTreeMap<String, Configs> =
            self.call("overrides", json!({"type": "BROKER", "names": [broker.to_string()]}))?;
        Ok(found.pop_first().map(|(_, configs)| configs).unwrap_or_default())
    }

    /// `None` removes the override.
    pub fn set_topic_configs(&self, topic: &str, changes: &[(&str, Option<&str>)]) -> Result<()> {
        self.write("alterConfigs", alteration("TOPIC", topic, changes))
    }

    /// `None` removes the override.
    pub fn set_broker_configs(&self, broker: BrokerId, changes: &[(&str, Option<&str>)]) -> Result<()> {
        self.write("alterConfigs", alteration("BROKER", &broker.to_string(), changes))?;
        wait_for("the broker to apply its configs", || {
            let found = self.broker_overrides(broker)?;
            Ok(changes.iter().all(|(key, value)| found.contains_key(*key) == value.is_some()).then_some(()))
        })
    }
}

fn alteration(resource_type: &str, name: &str, changes: &[(&str, Option<&str>)]) -> Value {
    json!({"type": resource_type, "name": name, "changes": BTreeMap::from_iter(changes.iter().copied())})
}
