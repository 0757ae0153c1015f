use anyhow::Result;
use serde_json::json;

use super::{NewTopic, Oracle};
use crate::wait_for;

impl Oracle {
    /// The benchmark's floor: creates, configures, grows and widens topics to match `wanted`, one call for each kind
    /// of change. It checks nothing, and does not wait for moves.
    pub fn send_changes(&self, wanted: &[NewTopic]) -> Result<()> {
        self.call("sendChanges", json!(wanted))
    }

    /// Waits until every topic has its wanted partition count and factor, with a full ISR.
    pub fn wait_for_shapes(&self, wanted: &[NewTopic]) -> Result<()> {
        let wanted = json!(wanted);
        wait_for("topics to reach their shape", || Ok(self.call::<bool>("haveShapes", wanted.clone())?.then_some(())))
    }
}
