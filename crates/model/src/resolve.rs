//! Lays `name` entries over `match` entries over `defaults`.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::codes::input;
use crate::glob::GlobIndex;
use crate::{ClientSpec, Finding, Manifest, PatternSpec, Presence, Settings, TopicName, TopicSpec, config, few};

impl Manifest {
    /// Every managed topic with its final settings, sorted by name. `existing` are the topics that a `match` may take.
    ///
    /// A `match` also covers a named topic that does not exist yet, so the plan after its creation is empty.
    pub fn resolve<'a>(
        &self,
        existing: impl IntoIterator<Item = &'a TopicName>,
    ) -> Result<Vec<TopicSpec>, Vec<Finding>> {
        let mut matcher = Matcher::new(&self.patterns);
        let mut topics = self.topics.clone();
        for topic in topics.iter_mut().filter(|topic| !topic.name.is_internal()) {
            let matched = matcher.layer(&topic.name, &topic.settings).map(|layer| &layer.settings);
            for under in matched.into_iter().chain([&self.defaults]) {
                match topic.state {
                    Presence::Present => topic.settings.fill_from(under),
                    Presence::Absent => topic.settings.deletable = topic.settings.deletable.or(under.deletable),
                }
            }
        }
        if !self.patterns.is_empty() {
            let named: HashSet<&TopicName> = self.topics.iter().map(|topic| &topic.name).collect();
            for name in existing.into_iter().filter(|name| !name.is_internal() && !named.contains(name)) {
                if let Some(layer) = matcher.layer(name, &Settings::default()) {
                    topics.push(self.taken_by(layer.first, name.clone(), layer.settings.clone()));
                }
            }
        }
        topics.sort_unstable_by(|a, b| a.name.cmp(&b.name));
        let conflicts = matcher.conflicts();
        if conflicts.is_empty() { Ok(topics) } else { Err(conflicts) }
    }

    /// A topic that only a `match` manages, with `settings` laid over the defaults that may reach it.
    pub fn taken_by(&self, pattern: &PatternSpec, name: TopicName, mut settings: Settings) -> TopicSpec {
        settings.fill_from(&self.defaults);
        let settings = Settings { partitions: None, allow_create: None, allow_partition_increase: None, ..settings };
        TopicSpec { name, span: pattern.glob.span.clone(), state: Presence::Present, settings }
    }
}

/// What a set of `match` entries says together.
struct Layer<'a> {
    first: &'a PatternSpec,
    settings: Settings,
    disagreements: Vec<Disagreement>,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Disagreement {
    later: usize,
    earlier: usize,
    field: String,
}

struct Matcher<'a> {
    patterns: &'a [PatternSpec],
    index: GlobIndex,
    /// Few distinct sets of patterns occur, however many topics there are.
    layers: HashMap<Vec<usize>, Layer<'a>>,
    conflicts: BTreeMap<Disagreement, Vec<TopicName>>,
}

impl<'a> Matcher<'a> {
    fn new(patterns: &'a [PatternSpec]) -> Self {
        let index = GlobIndex::new(patterns.iter().map(|pattern| &pattern.glob.value));
        Self { patterns, index, layers: HashMap::new(), conflicts: BTreeMap::new() }
    }

    /// The patterns that take a topic. Their disagreements are noted, unless the topic's `own` entry settles them.
    fn layer(&mut self, topic: &TopicName, own: &Settings) -> Option<&Layer<'a>> {
        let patterns = self.patterns;
        let takes = |pattern: &PatternSpec| {
            pattern.glob.matches(topic) && !pattern.exclude.iter().any(|glob| glob.matches(topic))
        };
        let taking = self.index.candidates(topic).filter(|&index| takes(&patterns[index])).collect_vec();
        let first = &patterns[*taking.first()?];
        let layer = self.layers.entry(taking).or_insert_with_key(|taking| {
            let mut layer = Layer { first, settings: Settings::default(), disagreements: Vec::new() };
            let mut said = HashMap::new();
            for &later in taking {
                layer.settings.fill_from(&patterns[later].settings);
                for (field, value) in patterns[later].settings.stated() {
                    let (earlier, earlier_value) = said.entry(field.clone()).or_insert_with(|| (later, value.clone()));
                    if *earlier_value != value {
                        layer.disagreements.push(Disagreement { later, earlier: *earlier, field });
                    }
                }
            }
            layer
        });
        if !layer.disagreements.is_empty() {
            let settled = own.stated();
            for open in layer.disagreements.iter().filter(|found| !settled.contains_key(&found.field)) {
                self.conflicts.entry(open.clone()).or_default().push(topic.clone());
            }
        }
        Some(layer)
    }

    fn conflicts(&self) -> Vec<Finding> {
        let finding = |(found, topics): (&Disagreement, &Vec<TopicName>)| {
            let (earlier, later) = (&self.patterns[found.earlier].glob, &self.patterns[found.later].glob);
            let message = format!(
                "`{}` and `{}` ({}:{}) disagree on `{}` for {}",
                later.as_str(),
                earlier.as_str(),
                earlier.span.file.name,
                earlier.span.line,
                found.field,
                few(topics)
            );
            Finding::error(input::CONFLICT, message)
                .at(&later.span)
                .next("`exclude` those topics from one of the two, or state the field in an entry with their `name`")
        };
        self.conflicts.iter().map(finding).collect()
    }
}

impl Settings {
    /// Takes from `under` whatever is not stated here. Maps merge by key, and clients by [`ClientSpec::identity`].
    pub fn fill_from(&mut self, under: &Self) {
        macro_rules! fill {
            ($($field:ident),*) => { $(if self.$field.is_none() { self.$field.clone_from(&under.$field) })* };
        }
        fill!(partitions, replication_factor, allow_create, allow_partition_increase, key_order, partitioner);
        fill!(description, owner, sensitive, deletable, external_access);
        if let Some(under) = &under.workload {
            self.workload = Some(Box::new(self.workload.take().unwrap_or_default().over(under)));
        }
        if self.co_partitioned_with.is_empty() {
            self.co_partitioned_with.clone_from(&under.co_partitioned_with);
        }
        self.accept.extend_from_slice(&under.accept);
        fill_map(&mut self.config, &under.config);
        fill_map(&mut self.labels, &under.labels);
        fill_clients(&mut self.producers, &under.producers);
        fill_clients(&mut self.consumers, &under.consumers);
    }

    /// Each field that a `match` can state, by its name in a manifest, with a text that equal values share.
    fn stated(&self) -> BTreeMap<String, String> {
        fn text(value: Option<impl std::fmt::Debug>) -> Option<String> {
            value.map(|value| format!("{value:?}"))
        }
        let workload = self.workload.as_deref().cloned().unwrap_or_default();
        let fields = [
            ("replicationFactor", text(self.replication_factor.as_deref())),
            ("keyOrder", text(self.key_order)),
            ("partitioner", text(self.partitioner)),
            ("description", self.description.clone()),
            ("owner", self.owner.clone()),
            ("sensitive", text(self.sensitive)),
            ("deletable", text(self.deletable)),
            ("externalAccess", text(self.external_access)),
            ("workload.messagesPerDay", text(workload.messages_per_day)),
            ("workload.messageSize", text(workload.message_size)),
            ("workload.peakThroughput", text(workload.peak_throughput)),
            ("workload.consumerThroughput", text(workload.consumer_throughput)),
        ];
        let fields = fields.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?)));
        let configs = self.config.iter().map(|(key, value)| {
            (format!("config.{key}"), format!("{:?}", value.as_deref().map(|value| config::canonical(key, value))))
        });
        let labels = self.labels.iter().map(|(key, value)| (format!("labels.{key}"), value.clone()));
        let roles = [("producers", &self.producers), ("consumers", &self.consumers)];
        let clients = roles.into_iter().flat_map(|(role, clients)| {
            clients.iter().map(move |client| {
                let who = client.identity().into_iter().flatten().join(", ");
                (format!("{role}: {who}"), format!("{:?}", (client.state, client.instances, client.downstream_limit)))
            })
        });
        fields.chain(configs).chain(labels).chain(clients).collect()
    }
}

fn fill_map<T: Clone>(own: &mut BTreeMap<String, T>, under: &BTreeMap<String, T>) {
    for (key, value) in under {
        if !own.contains_key(key) {
            own.insert(key.clone(), value.clone());
        }
    }
}

fn fill_clients(own: &mut Vec<ClientSpec>, under: &[ClientSpec]) {
    if !under.is_empty() {
        let stated: HashSet<_> = own.iter().map(ClientSpec::identity).collect();
        let inherited = under.iter().filter(|client| !stated.contains(&client.identity())).cloned().collect_vec();
        own.extend(inherited);
    }
}

impl ClientSpec {
    /// Entries with the same principal and group are about the same grant. Without a principal, the name stands in.
    pub fn identity(&self) -> [Option<&str>; 2] {
        [self.principal.as_deref().or(self.name.as_deref()), self.group.as_deref()]
    }
}
