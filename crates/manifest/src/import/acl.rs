//! The ACL rules of all four tools, which differ only in where they put each part.

use std::fmt::Display;

use itertools::Itertools;
use retopic_model::{Acl, Operation, PatternType, Permission, ResourceType, Span};

use super::Importer;
use crate::yaml::Node;

/// A part that is `None` has Kafka's usual value: a literal name, any host, allow.
pub(super) struct Rule<'a> {
    pub(super) span: &'a Span,
    pub(super) principal: &'a str,
    pub(super) resource_type: Option<&'a str>,
    pub(super) resource: Option<&'a str>,
    pub(super) pattern: Option<&'a str>,
    pub(super) host: Option<&'a str>,
    pub(super) permission: Option<&'a str>,
    pub(super) operations: &'a [&'a str],
}

/// A rule's `operations`, or the single `operation` of older Strimzi files.
pub(super) fn operations(rule: &Node) -> Vec<&str> {
    rule.items_at("operations").iter().filter_map(Node::text).chain(rule.text_at("operation")).unique().collect()
}

impl Importer {
    pub(super) fn rule(&mut self, rule: &Rule) {
        match acls(rule) {
            Some(acls) => self.acls.extend(acls),
            None => self.leave_out("an ACL that is incomplete or not in Kafka's own terms", rule.span, rule.principal),
        }
    }
}

fn acls(rule: &Rule) -> Option<Vec<Acl>> {
    let resource_type = word(rule.resource_type?, ResourceType::from_repr)?;
    let pattern = rule.pattern.map(|text| if text.eq_ignore_ascii_case("prefix") { "prefixed" } else { text });
    let acl = Acl {
        resource_type,
        resource: rule.resource.or((resource_type == ResourceType::Cluster).then_some("kafka-cluster"))?.into(),
        pattern: word(pattern.unwrap_or("literal"), PatternType::from_repr)?,
        principal: rule.principal.into(),
        host: rule.host.unwrap_or("*").into(),
        operation: Operation::All,
        permission: word(rule.permission.unwrap_or("allow"), Permission::from_repr)?,
    };
    let acls =
        rule.operations.iter().map(|text| Some(Acl { operation: word(text, Operation::from_repr)?, ..acl.clone() }));
    acls.collect::<Option<Vec<_>>>().filter(|acls| !acls.is_empty())
}

/// The variant that `DESCRIBE_CONFIGS`, `describeConfigs` or `DescribeConfigs` names.
fn word<T: Display>(text: &str, from_wire: fn(i8) -> Option<T>) -> Option<T> {
    let text = text.replace(['_', '-', ' '], "");
    (0..=i8::MAX).filter_map(from_wire).find(|variant| variant.to_string().eq_ignore_ascii_case(&text))
}
