//! kdef's `topic` and `acl` definitions.

use super::Importer;
use super::acl::{Rule, operations};
use crate::shape::Text;
use crate::yaml::Node;

pub(super) fn topic(importer: &mut Importer, resource: &Node) {
    let Some(name) = importer.name(resource, "metadata/name") else { return };
    let mut draft = importer.draft(&name, resource, "spec/replicationFactor", "spec/configs");
    draft.labels = importer.labels(resource, "metadata/labels");
    importer.leave_out_rest(resource, "", &["apiVersion", "kind", "metadata", "spec", "state"], &name);
    importer.leave_out_rest(resource, "spec", &["partitions", "replicationFactor", "configs"], &name);
    importer.add(name, resource, draft);
}

pub(super) fn acls(importer: &mut Importer, resource: &Node) {
    let Some(name) = importer.required::<Text>(resource, "metadata/name") else { return };
    for rule in resource.items_at("spec/acls") {
        // Only `*` is ever carried over, so other hosts need not be told apart.
        let hosts: Vec<&str> = rule.items_at("hosts").iter().filter_map(Node::text).collect();
        let host = if hosts.contains(&"*") { "*".into() } else { retopic_model::few(hosts) };
        let operations = operations(rule);
        for principal in rule.items_at("principals").iter().filter_map(Node::text) {
            importer.rule(&Rule {
                span: &rule.span,
                principal,
                resource_type: resource.text_at("metadata/type"),
                resource: Some(&name),
                pattern: resource.text_at("metadata/resourcePatternType"),
                host: Some(&host),
                permission: rule.text_at("permissionType"),
                operations: &operations,
            });
        }
    }
    importer.leave_out_rest(resource, "spec", &["acls"], &name);
}
