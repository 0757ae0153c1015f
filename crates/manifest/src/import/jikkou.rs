//! Jikkou's `KafkaTopic`, `KafkaTopicList`, `ConfigMap` and `KafkaPrincipalAuthorization`.

use std::collections::HashMap;

use retopic_model::Presence;

use super::acl::{Rule, operations};
use super::{Importer, kind_of};
use crate::shape::{List, Placed, Text};
use crate::write::Draft;
use crate::yaml::Node;

/// By name. A topic may refer to one in a later file.
pub(super) struct ConfigMaps(HashMap<String, Node>);

impl ConfigMaps {
    pub(super) fn among(importer: &mut Importer, resources: &[Node]) -> Self {
        let is_core =
            |resource: &&Node| resource.text_at("apiVersion").is_some_and(|it| it.starts_with("core.jikkou.io"));
        let found = resources.iter().filter(is_core).flat_map(|resource| match kind_of(resource).as_deref() {
            Some("configmap") => std::slice::from_ref(resource),
            Some("configmaplist") => resource.items_at("items"),
            _ => &[],
        });
        let mut maps = HashMap::new();
        for map in found {
            let Some(name) = importer.required::<Text>(map, "metadata/name") else { continue };
            if let Some(first) = maps.insert(name.clone(), map.clone()) {
                importer.reader.duplicate(format_args!("the ConfigMap `{name}`"), &first.span, &map.span);
            }
        }
        Self(maps)
    }
}

pub(super) fn topic_list(importer: &mut Importer, list: &Node, maps: &ConfigMaps) {
    importer.leave_out_rest(list, "", &["apiVersion", "kind", "metadata", "items"], &list.span.file.name);
    for item in list.items_at("items") {
        topic(importer, item, Some(list), maps);
    }
}

/// A list's labels and annotations hold for each of its items.
pub(super) fn topic(importer: &mut Importer, resource: &Node, list: Option<&Node>, maps: &ConfigMaps) {
    let Some(name) = importer.name(resource, "metadata/name") else { return };
    let owners = || list.into_iter().chain([resource]);
    if owners().any(|owner| importer.is_annotated(owner, "jikkou.io/ignore", true)) {
        return importer.leave_out("a topic that Jikkou is told to ignore", &resource.span, &name);
    }
    if owners().any(|owner| importer.is_annotated(owner, "jikkou.io/delete", true)) {
        return importer.add(name, resource, Draft { state: Presence::Absent, ..Draft::default() });
    }
    let mut draft = importer.draft(&name, resource, "spec/replicas", "spec/configs");
    draft.labels = owners().flat_map(|owner| importer.labels(owner, "metadata/labels")).collect();
    // Jikkou lets a ConfigMap win over the topic's own configs, and a later one over an earlier.
    for reference in importer.read::<List<Placed<Text>>>(resource, "spec/configMapRefs").unwrap_or_default() {
        match maps.0.get(&reference.value) {
            Some(map) => draft.config.extend(importer.configs(&name, map, "data")),
            None => {
                let problem =
                    format_args!("no ConfigMap `{}` is in these files; import it with the topic", reference.value);
                importer.reader.bad_value(&reference.span, problem);
            }
        }
    }
    importer.leave_out_rest(resource, "", &["apiVersion", "kind", "metadata", "spec", "status"], &name);
    importer.leave_out_rest(resource, "spec", &["partitions", "replicas", "configs", "configMapRefs"], &name);
    importer.add(name, resource, draft);
}

pub(super) fn authorization(importer: &mut Importer, resource: &Node) {
    let Some(principal) = importer.required::<Text>(resource, "metadata/name") else { return };
    if ["jikkou.io/ignore", "jikkou.io/delete"]
        .iter()
        .any(|annotation| importer.is_annotated(resource, annotation, true))
    {
        return importer.leave_out("a principal that Jikkou is told to ignore or delete", &resource.span, &principal);
    }
    for rule in resource.items_at("spec/acls") {
        importer.rule(&Rule {
            span: &rule.span,
            principal: &principal,
            resource_type: rule.text_at("resource/type"),
            resource: rule.text_at("resource/pattern"),
            pattern: rule.text_at("resource/patternType").or(rule.text_at("resource/pattern_type")),
            host: rule.text_at("host"),
            permission: rule.text_at("type"),
            operations: &operations(rule),
        });
    }
    importer.leave_out_rest(resource, "spec", &["acls"], &principal);
}
