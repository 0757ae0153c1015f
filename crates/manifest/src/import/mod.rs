//! A manifest from the files of Strimzi, Jikkou, topicctl or kdef. Whatever is not carried over is named.

mod acl;
mod jikkou;
mod kdef;
mod strimzi;
mod topicctl;

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use retopic_model::codes::input;
use retopic_model::{Acl, Finding, Span, TopicName, config, few};

use crate::fields::config::Configs;
use crate::fields::topic::{Factor, Name, PartitionCount};
use crate::grants;
use crate::reader::{Reader, Variables, shortened};
use crate::shape::{MapOf, Shape, Switch, Text};
use crate::source::read_all;
use crate::write::{self, Draft, Drafts, Written};
use crate::yaml::{self, Node, Value};

/// Reads files, folders and `-`. Each document's tool is told from its `apiVersion` and `kind`, so they may be mixed.
pub fn import(paths: &[PathBuf]) -> Result<Written, Vec<Finding>> {
    let mut importer = Importer::default();
    importer.reader.variables = Variables::LeftAsText;
    let mut resources = Vec::new();
    for source in read_all(paths) {
        match source {
            Ok(source) => {
                resources.extend(yaml::documents(&mut importer.reader, &source.file).iter().flat_map(unlisted))
            }
            Err(error) => importer.reader.report(|| error),
        }
    }
    let config_maps = jikkou::ConfigMaps::among(&mut importer, &resources);
    for resource in &resources {
        importer.resource(resource, &config_maps);
    }
    importer.finish()
}

/// In lower case.
fn kind_of(resource: &Node) -> Option<String> {
    Some(resource.text_at("kind")?.trim().to_ascii_lowercase())
}

/// kdef takes a JSON array of definitions, and `kubectl get` prints a `List`.
fn unlisted(document: &Node) -> Vec<Node> {
    match &document.value {
        Value::List(items) => items.to_vec(),
        _ if kind_of(document).as_deref() == Some("list") => document.items_at("items").to_vec(),
        _ => vec![document.clone()],
    }
}

#[derive(Default)]
struct Importer {
    reader: Reader,
    topics: Drafts,
    places: HashMap<TopicName, Span>,
    acls: Vec<Acl>,
    /// For each thing left out: the first place, and whose it was. A thousand files give one warning, not a thousand.
    left_out: BTreeMap<String, (Span, Vec<String>)>,
}

impl Importer {
    fn resource(&mut self, resource: &Node, config_maps: &jikkou::ConfigMaps) {
        let group = resource.text_at("apiVersion").map(|version| version.split('/').next().unwrap_or(version));
        let kind = kind_of(resource);
        match (group, kind.as_deref()) {
            (Some("kafka.strimzi.io"), Some("kafkatopic")) => strimzi::topic(self, resource),
            (Some("kafka.strimzi.io"), Some("kafkatopiclist")) => {
                resource.items_at("items").iter().for_each(|item| strimzi::topic(self, item));
            }
            (Some("kafka.strimzi.io"), Some("kafkauser")) => strimzi::user(self, resource),
            (Some("kafka.jikkou.io"), Some("kafkatopic")) => jikkou::topic(self, resource, None, config_maps),
            (Some("kafka.jikkou.io"), Some("kafkatopiclist")) => jikkou::topic_list(self, resource, config_maps),
            (Some("kafka.jikkou.io"), Some("kafkaprincipalauthorization")) => jikkou::authorization(self, resource),
            (Some("core.jikkou.io"), Some("configmap" | "configmaplist")) => {}
            (Some("v1"), Some("topic")) => kdef::topic(self, resource),
            (Some("v1"), Some("acl")) => kdef::acls(self, resource),
            (None, None) if resource.get("meta").is_some() => topicctl::document(self, resource),
            (group, Some(_)) => {
                let kind = resource.text_at("kind").unwrap_or_default();
                let what = format!("kind `{kind}` of `{}`", group.unwrap_or("no apiVersion"));
                self.leave_out(what, &resource.span, resource.text_at("metadata/name").unwrap_or("one without a name"));
            }
            // No place is given, since its source line could be a password.
            _ if resource.text().is_some() => {
                let message = format!("{} is left out: it is plain text", resource.span.file.name);
                self.reader.warn(Finding::warning(input::LEFT_OUT, message));
            }
            (_, None) => {
                self.leave_out("a document with neither `kind` nor `meta`", &resource.span, &resource.span.file.name)
            }
        }
    }

    fn leave_out(&mut self, what: impl Into<String>, span: &Span, whose: &str) {
        self.left_out.entry(what.into()).or_insert_with(|| (span.clone(), Vec::new())).1.push(whose.into());
    }

    /// Names each field of the map at `path` that is not among those `carried` over.
    fn leave_out_rest(&mut self, resource: &Node, path: &str, carried: &[&str], whose: &str) {
        let Some(map) = resource.at(path) else { return };
        for entry in self.reader.map(map, "a map").unwrap_or_default() {
            if !entry.node.is_null() && !carried.iter().any(|key| key.eq_ignore_ascii_case(&entry.key)) {
                let what = format!("`{}`", format!("{path}.{}", entry.key).trim_start_matches('.').replace('/', "."));
                self.leave_out(what, &entry.key_span, whose);
            }
        }
    }

    fn read<S: Shape>(&mut self, resource: &Node, path: &str) -> Option<S::Value> {
        self.reader.within(resource.entry_at(path).filter(|entry| !entry.node.is_null())?, S::read)
    }

    fn required<S: Shape>(&mut self, resource: &Node, path: &str) -> Option<S::Value> {
        if resource.at(path).is_none() {
            self.reader.bad_value(&resource.span, format_args!("`{}` is missing", path.replace('/', ".")));
        }
        self.read::<S>(resource, path)
    }

    fn is_annotated(&mut self, resource: &Node, annotation: &str, value: bool) -> bool {
        let entry = resource.at("metadata/annotations").and_then(|annotations| annotations.entry(annotation));
        entry.is_some_and(|entry| self.reader.within(entry, Switch::read) == Some(value))
    }

    fn name(&mut self, resource: &Node, path: &str) -> Option<TopicName> {
        self.required::<Name>(resource, path)
    }

    /// What all four tools have, under their own words for the factor and the configs.
    fn draft(&mut self, name: &TopicName, resource: &Node, factor: &str, configs: &str) -> Draft {
        // -1 asks for the broker's default, which is to say that the field is not managed.
        let is_stated = |path: &str| resource.text_at(path).is_none_or(|text| config::whole_number(text) != Ok(-1));
        Draft {
            partitions: is_stated("spec/partitions")
                .then(|| self.read::<PartitionCount>(resource, "spec/partitions"))
                .flatten(),
            factor: is_stated(factor).then(|| self.read::<Factor>(resource, factor)).flatten(),
            config: self.configs(name, resource, configs),
            ..Draft::default()
        }
    }

    fn configs(&mut self, whose: &str, resource: &Node, path: &str) -> BTreeMap<String, Option<String>> {
        let mut configs = BTreeMap::new();
        for (key, stated) in self.read::<Configs>(resource, path).unwrap_or_default() {
            if config::is_throttle(&key) {
                self.leave_out(format!("`{key}`, which belongs to a running move,"), &stated.span, whose);
            } else {
                configs.insert(key, stated.value);
            }
        }
        configs
    }

    fn labels(&mut self, resource: &Node, path: &str) -> BTreeMap<String, String> {
        let labels = self.read::<MapOf<Text>>(resource, path).unwrap_or_default();
        if !labels.keys().all(|key| write::fits_as_key(key)) {
            self.reader.bad_value(&resource.span, "a label's key is too long for YAML");
        }
        labels
    }

    /// Tools that serve several clusters repeat a topic for each. That is fine as long as they agree.
    fn add(&mut self, name: TopicName, resource: &Node, draft: Draft) {
        match self.places.get(&name) {
            Some(first) if self.topics.get(&name) != Some(&draft) => {
                self.reader.duplicate(format_args!("the topic `{name}`"), first, &resource.span);
            }
            Some(_) => {}
            None => {
                self.places.insert(name.clone(), resource.span.clone());
                self.topics.insert(name, draft);
            }
        }
    }

    fn finish(mut self) -> Result<Written, Vec<Finding>> {
        if self.topics.is_empty() && self.reader.errors() == 0 {
            let finding = Finding::error(input::EMPTY_MANIFEST, "these files define no topic");
            self.reader.report(|| finding.next("`import` reads the topics of Strimzi, Jikkou, topicctl and kdef"));
        }
        for (what, (span, whose)) in self.left_out {
            let message = shortened(format!("{what} is left out, for {}", few(whose)));
            self.reader.warn(Finding::warning(input::LEFT_OUT, message).at(&span));
        }
        let mut findings = self.reader.finish()?;
        findings.extend(grants::left_out(grants::add_clients(&mut self.topics, &self.acls, &[])));
        Ok(Written { text: write::manifest(None, self.topics), findings })
    }
}
