//! Strimzi's `KafkaTopic`, and the ACLs of its `KafkaUser`.

use super::Importer;
use super::acl::{Rule, operations};
use crate::shape::Text;
use crate::yaml::Node;

pub(super) fn topic(importer: &mut Importer, resource: &Node) {
    let path = if resource.at("spec/topicName").is_some() { "spec/topicName" } else { "metadata/name" };
    let Some(name) = importer.name(resource, path) else { return };
    if importer.is_annotated(resource, "strimzi.io/managed", false)
        || importer.is_annotated(resource, "strimzi.io/pause-reconciliation", true)
    {
        return importer.leave_out("a topic that Strimzi is told to leave alone", &resource.span, &name);
    }
    // Old releases of the operator made a resource for every topic that they found.
    if name.is_internal() {
        return importer.leave_out("an internal topic of Kafka", &resource.span, &name);
    }
    let mut draft = importer.draft(&name, resource, "spec/replicas", "spec/config");
    draft.labels = importer.labels(resource, "metadata/labels");
    importer.leave_out_rest(resource, "", &["apiVersion", "kind", "metadata", "spec", "status"], &name);
    importer.leave_out_rest(resource, "spec", &["topicName", "partitions", "replicas", "config"], &name);
    importer.add(name, resource, draft);
}

pub(super) fn user(importer: &mut Importer, resource: &Node) {
    let Some(name) = importer.required::<Text>(resource, "metadata/name") else { return };
    let has_certificate = matches!(resource.text_at("spec/authentication/type"), Some("tls" | "tls-external"));
    let principal = if has_certificate { format!("User:CN={name}") } else { format!("User:{name}") };
    for rule in resource.items_at("spec/authorization/acls") {
        importer.rule(&Rule {
            span: &rule.span,
            principal: &principal,
            resource_type: rule.text_at("resource/type"),
            resource: rule.text_at("resource/name"),
            pattern: rule.text_at("resource/patternType"),
            host: rule.text_at("host"),
            permission: rule.text_at("type"),
            operations: &operations(rule),
        });
    }
    importer.leave_out_rest(resource, "spec", &["authorization"], &principal);
}
