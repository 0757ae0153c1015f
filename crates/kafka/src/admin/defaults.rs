//! What a topic inherits, worked out from a broker's config.

use retopic_model::Overrides;

use crate::{Client, Error, ErrorKind};

const SECOND: i64 = 1000;
const MINUTE: i64 = 60 * SECOND;
const HOUR: i64 = 60 * MINUTE;

/// A topic key, a broker key that gives its default, and the factor between their units. The first that is set wins.
const SYNONYMS: &[(&str, &str, i64)] = &[
    ("cleanup.policy", "log.cleanup.policy", 1),
    ("compression.gzip.level", "compression.gzip.level", 1),
    ("compression.lz4.level", "compression.lz4.level", 1),
    ("compression.type", "compression.type", 1),
    ("compression.zstd.level", "compression.zstd.level", 1),
    ("delete.retention.ms", "log.cleaner.delete.retention.ms", 1),
    ("file.delete.delay.ms", "log.segment.delete.delay.ms", 1),
    ("flush.messages", "log.flush.interval.messages", 1),
    ("flush.ms", "log.flush.interval.ms", 1),
    ("flush.ms", "log.flush.scheduler.interval.ms", 1),
    ("index.interval.bytes", "log.index.interval.bytes", 1),
    ("local.retention.bytes", "log.local.retention.bytes", 1),
    ("local.retention.ms", "log.local.retention.ms", 1),
    ("max.compaction.lag.ms", "log.cleaner.max.compaction.lag.ms", 1),
    ("max.decompressed.message.bytes", "max.decompressed.message.bytes", 1),
    ("max.message.bytes", "message.max.bytes", 1),
    ("message.downconversion.enable", "log.message.downconversion.enable", 1),
    ("message.timestamp.after.max.ms", "log.message.timestamp.after.max.ms", 1),
    ("message.timestamp.before.max.ms", "log.message.timestamp.before.max.ms", 1),
    ("message.timestamp.difference.max.ms", "log.message.timestamp.difference.max.ms", 1),
    ("message.timestamp.type", "log.message.timestamp.type", 1),
    ("min.cleanable.dirty.ratio", "log.cleaner.min.cleanable.ratio", 1),
    ("min.compaction.lag.ms", "log.cleaner.min.compaction.lag.ms", 1),
    ("min.insync.replicas", "min.insync.replicas", 1),
    ("preallocate", "log.preallocate", 1),
    ("remote.copy.lag.bytes", "log.remote.copy.lag.bytes", 1),
    ("remote.copy.lag.ms", "log.remote.copy.lag.ms", 1),
    ("retention.bytes", "log.retention.bytes", 1),
    ("retention.ms", "log.retention.ms", 1),
    ("retention.ms", "log.retention.minutes", MINUTE),
    ("retention.ms", "log.retention.hours", HOUR),
    ("segment.bytes", "log.segment.bytes", 1),
    ("segment.index.bytes", "log.index.size.max.bytes", 1),
    ("segment.jitter.ms", "log.roll.jitter.ms", 1),
    ("segment.jitter.ms", "log.roll.jitter.hours", HOUR),
    ("segment.ms", "log.roll.ms", 1),
    ("segment.ms", "log.roll.hours", HOUR),
    ("unclean.leader.election.enable", "unclean.leader.election.enable", 1),
];

impl Client {
    /// What a topic with no overrides inherits, by topic key, from the first live broker that answers.
    pub async fn topic_defaults(&self) -> Result<Overrides, Error> {
        if self.directory().nearest_brokers().is_empty() {
            self.metadata(Some(&[])).await?;
        }
        let keys: Vec<_> = SYNONYMS.iter().map(|(_, broker_key, _)| *broker_key).collect();
        let brokers = self.directory().nearest_brokers();
        let mut failure = Error::new(ErrorKind::Unavailable, "no broker is live");
        for broker in brokers.into_iter().take(3) {
            match self.broker_configs(&[broker], &keys).await.swap_remove(0) {
                Ok(config) => return Ok(inherited_from(&config.effective)),
                Err(error) if matches!(error.kind, ErrorKind::Unreachable | ErrorKind::Unavailable) => failure = error,
                Err(error) => return Err(error),
            }
        }
        Err(failure)
    }
}

fn inherited_from(broker: &Overrides) -> Overrides {
    let mut defaults = Overrides::new();
    for &(topic_key, broker_key, factor) in SYNONYMS {
        let Some(Some(value)) = broker.get(broker_key) else { continue };
        let value = match value.parse::<i64>() {
            // Any negative time means "forever", which a topic writes as -1.
            Ok(number) if factor != 1 => number.saturating_mul(factor).max(-1).to_string(),
            _ => value.clone(),
        };
        defaults.entry(topic_key.to_owned()).or_insert(Some(value));
    }
    defaults
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_finest_unit_that_is_set_gives_the_retention() {
        for (minutes, hours, expected) in [(None, "168", "604800000"), (Some("2"), "168", "120000"), (None, "-1", "-1")]
        {
            let broker = Overrides::from([
                ("log.retention.ms".into(), None),
                ("log.retention.minutes".into(), minutes.map(Into::into)),
                ("log.retention.hours".into(), Some(hours.into())),
            ]);
            assert_eq!(inherited_from(&broker), Overrides::from([("retention.ms".into(), Some(expected.into()))]));
        }
    }
}
