//! topicctl's topic and ACL files. They have no `kind`, so their `spec` tells them apart.

use retopic_model::config::RETENTION_MS;

use super::Importer;
use super::acl::{Rule, operations};
use crate::shape::{List, Text, Whole};
use crate::write::Client;
use crate::yaml::Node;

const MINUTE: i64 = 60_000;

pub(super) fn document(importer: &mut Importer, resource: &Node) {
    if resource.at("spec/bootstrapAddrs").or(resource.at("spec/zkAddrs")).is_some() {
        let name = resource.text_at("meta/name").unwrap_or_default();
        importer.leave_out("topicctl's cluster file", &resource.span, name);
    } else if resource.at("spec/acls").is_some() {
        resource.items_at("spec/acls").iter().for_each(|rule| acl(importer, rule));
    } else {
        topic(importer, resource);
    }
}

fn topic(importer: &mut Importer, resource: &Node) {
    let Some(name) = importer.name(resource, "meta/name") else { return };
    let mut draft = importer.draft(&name, resource, "spec/replicationFactor", "spec/settings");
    // To topicctl, 0 is the same as no value.
    let minutes = importer.read::<Whole<i64, 0, { i64::MAX / MINUTE }>>(resource, "spec/retentionMinutes");
    if let Some(minutes @ 1..) = minutes
        && draft.config.insert(RETENTION_MS.into(), Some((minutes * MINUTE).to_string())).is_some()
    {
        importer.reader.bad_value(&resource.span, "`retentionMinutes` and `retention.ms` are both stated");
    }
    draft.description = importer.read::<Text>(resource, "meta/description").map(|text| text.trim().into());
    draft.labels = importer.labels(resource, "meta/labels");
    let consumers = importer.read::<List<Text>>(resource, "meta/consumers");
    draft.consumers = consumers.into_iter().flatten().map(Client::Named).collect();
    importer.leave_out_rest(resource, "", &["meta", "spec"], &name);
    importer.leave_out_rest(resource, "meta", &["name", "description", "labels", "consumers"], &name);
    importer.leave_out_rest(
        resource,
        "spec",
        &["partitions", "replicationFactor", "retentionMinutes", "settings"],
        &name,
    );
    importer.add(name, resource, draft);
}

fn acl(importer: &mut Importer, rule: &Node) {
    let Some(principal) = importer.required::<Text>(rule, "resource/principal") else { return };
    importer.rule(&Rule {
        span: &rule.span,
        principal: &principal,
        resource_type: rule.text_at("resource/type"),
        resource: rule.text_at("resource/name"),
        pattern: rule.text_at("resource/patternType"),
        host: rule.text_at("resource/host"),
        permission: rule.text_at("resource/permission"),
        operations: &operations(rule),
    });
}
