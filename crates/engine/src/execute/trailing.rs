//! How far a broker's answers may trail the controller before we believe them.

use std::time::{Duration, Instant};

use retopic_model::{Step, TopicPlan};

const USUAL: Duration = Duration::from_secs(15);
/// A broker shows no later change until it has created, reconfigured or deleted the logs of an earlier one.
const PER_LOG: Duration = Duration::from_millis(20);
const LONGEST: Duration = Duration::from_secs(600);

/// Moves go out a few at a time, so they add nothing. A broker has at most one log for each partition.
pub(super) fn under<'a>(topics: impl Iterator<Item = &'a TopicPlan>) -> Duration {
    let logs = |topic: &TopicPlan, step: &Step| match step {
        Step::Create { assignment, .. } | Step::AddPartitions { assignment, .. } => assignment.len(),
        Step::SetConfig { .. } | Step::Delete => topic.before.as_ref().map_or(0, |shape| shape.partitions),
        _ => 0,
    };
    let logs: usize = topics.flat_map(|topic| topic.steps.iter().map(move |step| logs(topic, step))).sum();
    (USUAL + PER_LOG * logs.try_into().unwrap_or(u32::MAX)).min(LONGEST)
}

/// Tells a reading that trails from a real difference: only the second lasts.
#[derive(Default)]
pub(super) struct Doubt(Option<Instant>);

impl Doubt {
    pub(super) fn outlasts(&mut self, trailing: Duration) -> bool {
        self.0.get_or_insert_with(Instant::now).elapsed() > trailing
    }

    pub(super) fn clear(&mut self) {
        self.0 = None;
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn brokers_get_time_for_every_log_that_a_run_touches() {
        let seconds = |topics, step| {
            let before = json!({"partitions": 2, "replicationFactor": 1});
            let topic = json!({"name": "t", "status": "change", "before": before, "findings": [], "steps": [step]});
            under(std::iter::repeat_n(&serde_json::from_value(topic).unwrap(), topics)).as_secs()
        };
        let create = json!({"action": "create", "assignment": [[1], [1]], "config": {}});
        assert_eq!([1, 7000, 1_000_000].map(|topics| seconds(topics, create.clone())), [15, 295, 600]);
        assert_eq!(seconds(7000, json!({"action": "delete"})), 295);
        assert_eq!(seconds(7000, json!({"action": "reassign", "moves": []})), 15);
    }
}
