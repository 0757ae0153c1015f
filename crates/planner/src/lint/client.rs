//! Holds a producer's or consumer's properties against the topics that it uses.
//!
//! An unset property has the Java client's default. Only the values of the properties named here are ever shown.

use std::collections::BTreeMap;

use retopic_model::codes::{input, lint};
use retopic_model::config::{self, CLEANUP_POLICY, MAX_MESSAGE_BYTES, MIN_ISR, readable_bytes, readable_millis};
use retopic_model::{Finding, KeyOrder, Presence, TopicSpec};

use super::rules::Rules;
use super::settings::message_limit;
use super::subject::{Basis, Subject};
use crate::is_compacted;

const MEBIBYTE: i64 = 1 << 20;
/// Kafka's own defaults differ by a batch's 12 bytes of offset and length, and people round.
const SLACK: i64 = 1024;

/// The properties that the rules look at.
pub struct ClientConfig {
    name: String,
    producer: Option<Producer>,
    consumer: Option<Consumer>,
}

struct Producer {
    /// `None` is `all`.
    acks: Option<usize>,
    max_request_size: i64,
    batch_size: i64,
}

struct Consumer {
    is_streams: bool,
    is_static: bool,
    auto_commits: bool,
    resets_to_latest: bool,
    session_timeout_ms: i64,
    heartbeat_interval_ms: i64,
    max_poll_interval_ms: i64,
    max_poll_records: i64,
    max_partition_fetch_bytes: i64,
    fetch_max_bytes: i64,
}

struct Properties<'a>(&'a BTreeMap<String, String>);

impl Properties<'_> {
    /// Kafka Streams and Connect put a prefix before the properties of their inner clients.
    fn get(&self, key: &str) -> Option<&str> {
        let prefixes = ["main.consumer.", "consumer.", "producer.", ""];
        prefixes.iter().find_map(|prefix| self.0.get(&format!("{prefix}{key}"))).map(|value| value.trim())
    }

    fn has_any(&self, keys: &str) -> bool {
        keys.split_whitespace().any(|key| self.get(key).is_some())
    }

    fn read<T>(&self, key: &str, default: &str, parse: impl Fn(&str) -> Result<T, String>) -> Result<T, String> {
        parse(self.get(key).unwrap_or(default)).map_err(|problem| format!("`{key}`: {problem}"))
    }

    fn number(&self, key: &str, default: i64) -> Result<i64, String> {
        self.read(key, &default.to_string(), |text| match text.parse::<i32>() {
            Ok(number @ 0..) => Ok(number.into()),
            _ => Err(format!("`{text}` is not a whole number from 0 to {}", i32::MAX)),
        })
    }

    fn producer(&self) -> Result<Option<Producer>, String> {
        const TELLTALES: &str = "acks request.required.acks max.request.size batch.size linger.ms compression.type \
            enable.idempotence transactional.id key.serializer value.serializer buffer.memory delivery.timeout.ms";
        if !self.has_any(TELLTALES) {
            return Ok(None);
        }
        let acks = self.get("request.required.acks").unwrap_or("all");
        Ok(Some(Producer {
            acks: self.read("acks", acks, |text| {
                Ok(Some(config::choice(text, &["0", "1", "all", "-1"])?).filter(|acks| *acks < 2))
            })?,
            // `message.max.bytes` is librdkafka's word for it.
            max_request_size: self.number("max.request.size", self.number("message.max.bytes", MEBIBYTE)?)?,
            batch_size: self.number("batch.size", 16_384)?,
        }))
    }

    fn consumer(&self) -> Result<Option<Consumer>, String> {
        const TELLTALES: &str = "group.id application.id group.instance.id group.protocol enable.auto.commit \
            auto.offset.reset session.timeout.ms heartbeat.interval.ms max.poll.interval.ms max.poll.records \
            max.partition.fetch.bytes fetch.max.bytes key.deserializer value.deserializer isolation.level";
        if !self.has_any(TELLTALES) {
            return Ok(None);
        }
        let is_streams = self.has_any("application.id");
        let reset = self.get("auto.offset.reset").unwrap_or(if is_streams { "earliest" } else { "latest" });
        Ok(Some(Consumer {
            is_streams,
            is_static: self.get("group.instance.id").is_some_and(|id| !id.is_empty()),
            // librdkafka can be told to commit only what the application has marked as processed.
            auto_commits: !is_streams
                && self.read("enable.auto.commit", "true", config::boolean)?
                && self.read("enable.auto.offset.store", "true", config::boolean)?,
            resets_to_latest: config::choice(reset, &["latest", "largest", "end"]).is_ok(),
            session_timeout_ms: self.number("session.timeout.ms", 45_000)?,
            heartbeat_interval_ms: self.number("heartbeat.interval.ms", 3000)?,
            max_poll_interval_ms: self.number("max.poll.interval.ms", 300_000)?,
            max_poll_records: self.number("max.poll.records", if is_streams { 1000 } else { 500 })?,
            max_partition_fetch_bytes: self.number("max.partition.fetch.bytes", MEBIBYTE)?,
            fetch_max_bytes: self.number("fetch.max.bytes", 50 * MEBIBYTE)?,
        }))
    }
}

impl ClientConfig {
    /// Tells from its properties whether the file `name` is a producer's, a consumer's or both.
    pub fn new(name: &str, properties: &BTreeMap<String, String>) -> Result<Self, Vec<Finding>> {
        let bad = |problem: &str| Finding::error(input::BAD_VALUE, format!("{name}: {problem}"));
        match (Properties(properties).producer(), Properties(properties).consumer()) {
            (Ok(None), Ok(None)) => Err(vec![
                bad("no property shows whether this is a producer or a consumer").next("state `acks` or `group.id`"),
            ]),
            (Ok(producer), Ok(consumer)) => Ok(Self { name: name.into(), producer, consumer }),
            (producer, consumer) => {
                Err(producer.err().iter().chain(&consumer.err()).map(|problem| bad(problem)).collect())
            }
        }
    }
}

/// Findings about the client alone have its file as their subject; the others have the topic.
pub(super) fn check(rules: &Rules, client: &ClientConfig, topics: &[TopicSpec]) -> Vec<Finding> {
    let alone = client.consumer.iter().flat_map(Consumer::check).map(|finding| finding.about(&client.name));
    let with_topics = topics.iter().filter(|spec| spec.state == Presence::Present).flat_map(|spec| {
        let topic = Subject { spec, basis: Basis::Entry };
        let writing = client.producer.iter().flat_map(|producer| producer.check_against(&topic));
        let reading = client.consumer.iter().flat_map(|consumer| consumer.check_against(&topic));
        let findings: Vec<Finding> = writing.chain(reading).collect();
        findings.into_iter().map(|finding| {
            Finding { message: format!("{}: {}", client.name, finding.message), ..finding }.on(&spec.name)
        })
    });
    alone.chain(with_topics).filter_map(|finding| rules.weigh(finding)).collect()
}

impl Producer {
    fn check_against(&self, topic: &Subject) -> Vec<Finding> {
        let mut findings = Vec::new();
        match (self.acks, topic.number(MIN_ISR)) {
            (Some(acks), Some(min_isr)) if min_isr.value > 1 => {
                let message = format!("with `acks={acks}`, `{MIN_ISR}` {} does not protect its writes", min_isr.value);
                findings.push(min_isr.place(Finding::error(lint::CLIENT_ACKS, message).next("set `acks=all`")));
            }
            (Some(acks), _) => {
                let message = format!("with `acks={acks}`, a change of leader can lose its writes");
                findings.push(
                    Finding::warning(lint::CLIENT_ACKS, message).next(format!("set `acks=all` and `{MIN_ISR}: 2`")),
                );
            }
            (None, Some(min_isr)) if min_isr.value == 1 && topic.factor().is_some_and(|factor| factor.value > 2) => {
                let message = format!("with `{MIN_ISR}` 1, `acks=all` can mean the leader alone");
                findings.push(
                    min_isr.place(Finding::warning(lint::CLIENT_ACKS, message).next(format!("set `{MIN_ISR}: 2`"))),
                );
            }
            (None, _) => {}
        }

        let limit = message_limit(topic);
        let (request, allowed) = (readable_bytes(self.max_request_size), readable_bytes(limit.value));
        let align = format!("give `max.request.size` and `{MAX_MESSAGE_BYTES}` the same value");
        let record = topic.spec.settings.workload.as_ref().and_then(|workload| workload.message_size);
        let size = if let Some(record) = record.filter(|record| record.0 > self.max_request_size as u64) {
            let message = format!("a record of {record} does not fit in `max.request.size`, {request}");
            Some(Finding::error(lint::CLIENT_MESSAGE_SIZE, message).next(align))
        } else if self.batch_size > limit.value {
            let message = format!("`batch.size` {} is above the topic's {allowed}", readable_bytes(self.batch_size));
            Some(Finding::error(lint::CLIENT_MESSAGE_SIZE, message).next("lower `batch.size`"))
        } else if self.max_request_size > limit.value + SLACK {
            let message = format!("`max.request.size` lets out {request}, and the topic refuses more than {allowed}");
            Some(Finding::error(lint::CLIENT_MESSAGE_SIZE, message).next(align))
        } else if limit.span.is_some() && limit.value > self.max_request_size + SLACK {
            let message = format!("the topic takes {allowed}, but `max.request.size` stops records above {request}");
            Some(Finding::warning(lint::CLIENT_MESSAGE_SIZE, message).next(align))
        } else {
            None
        };
        findings.extend(size.map(|finding| limit.place(finding)));
        findings
    }
}

impl Consumer {
    fn check(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut found = |code, message: &str, next: &str| findings.push(Finding::error(code, message).next(next));
        let session = readable_millis(self.session_timeout_ms);
        if self.session_timeout_ms < 3 * self.heartbeat_interval_ms {
            let heartbeat = readable_millis(self.heartbeat_interval_ms);
            let message = format!("`session.timeout.ms` {session} is under three heartbeats of {heartbeat}");
            let next = format!(
                "one late heartbeat rebalances the group; set `heartbeat.interval.ms={}`",
                self.session_timeout_ms / 3
            );
            found(lint::CLIENT_SESSION_TIMEOUT, &message, &next);
        }
        if self.max_poll_interval_ms < self.session_timeout_ms {
            let interval = readable_millis(self.max_poll_interval_ms);
            let message = format!("`max.poll.interval.ms` {interval} is below `session.timeout.ms` {session}");
            found(
                lint::CLIENT_POLL_INTERVAL,
                &message,
                "one slow poll rebalances the group; raise `max.poll.interval.ms`",
            );
        }
        if self.auto_commits {
            let message =
                "`enable.auto.commit` is on, so a crash can skip records that were handed on but not processed";
            found(lint::CLIENT_AUTO_COMMIT, message, "set `enable.auto.commit=false`, and commit after processing");
        }
        if self.resets_to_latest {
            let message =
                "`auto.offset.reset` is `latest`, so the group skips what a new partition holds when it is assigned";
            found(lint::CLIENT_OFFSET_RESET, message, "set `auto.offset.reset=earliest`");
        }
        findings
    }

    fn check_against(&self, topic: &Subject) -> Vec<Finding> {
        let settings = &topic.spec.settings;
        let mut findings = Vec::new();
        let limit = message_limit(topic);
        let fetches =
            [("max.partition.fetch.bytes", self.max_partition_fetch_bytes), ("fetch.max.bytes", self.fetch_max_bytes)];
        if let Some((key, bytes)) = fetches.into_iter().find(|(_, bytes)| bytes + SLACK < limit.value) {
            let message =
                format!("`{key}` {} is below the topic's {}", readable_bytes(bytes), readable_bytes(limit.value));
            // Since Kafka 0.10.1 a broker sends the first batch whatever its size, so this slows but does not stall.
            let next = format!("large batches then arrive one per fetch; set `{key}={}`", limit.value);
            findings.push(limit.place(Finding::warning(lint::CLIENT_MESSAGE_SIZE, message).next(next)));
        }
        if let Some((size, rate)) =
            settings.workload.as_ref().and_then(|load| load.message_size.zip(load.consumer_throughput))
        {
            let poll = rate.time_for(size.times(self.max_poll_records as usize));
            if poll.as_millis() > self.max_poll_interval_ms as u128 / 2 {
                let message = format!(
                    "a poll of {} records takes {:.0} s at {rate}, over half of `max.poll.interval.ms` {}",
                    self.max_poll_records,
                    poll.as_secs_f64(),
                    readable_millis(self.max_poll_interval_ms)
                );
                findings.push(Finding::error(lint::CLIENT_POLL_INTERVAL, message).next("lower `max.poll.records`"));
            }
        }
        let signs_of_state = [
            (self.is_streams, "it is a Kafka Streams application"),
            (!settings.co_partitioned_with.is_empty(), "it joins co-partitioned topics"),
            (is_compacted(topic.config(CLEANUP_POLICY).map(|policy| policy.value)), "the topic is compacted"),
            (settings.key_order == Some(KeyOrder::Required), "the topic has `keyOrder: required`"),
        ];
        if let Some((_, sign)) = signs_of_state.iter().find(|(holds, _)| *holds && !self.is_static) {
            let message = format!("the consumer probably keeps state ({sign}), and each restart moves its partitions");
            let next = "give each instance a lasting `group.instance.id`";
            findings.push(Finding::error(lint::CLIENT_STATIC_MEMBERSHIP, message).next(next));
        }
        findings
    }
}
