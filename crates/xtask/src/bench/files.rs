//! The same topics in the file format of each tool.

use retopic_testkit::NewTopic;

const TOPICCTL_PLACE: &str = "environment: bench, region: local";

pub(super) fn retopic(topics: &[NewTopic]) -> String {
    let entries = topics.iter().map(|topic @ NewTopic { name, partitions, factor, .. }| {
        let config = if topic.configs.is_empty() { String::new() } else { format!("    config: {}\n", configs(topic)) };
        format!(
            "  - name: {name}\n    partitions: {partitions}\n    replicationFactor: {factor}\n    \
             allowCreate: true\n    allowPartitionIncrease: true\n{config}"
        )
    });
    format!("topics:\n{}", String::from_iter(entries))
}

pub(super) fn kdef(topics: &[NewTopic]) -> String {
    documents(topics, |topic @ NewTopic { name, partitions, factor, .. }| {
        format!(
            "apiVersion: v1\nkind: topic\nmetadata: {{name: {name}}}\n\
             spec: {{partitions: {partitions}, replicationFactor: {factor}, configs: {}}}\n",
            configs(topic)
        )
    })
}

pub(super) fn topicctl(topics: &[NewTopic], strategy: &str) -> String {
    documents(topics, |topic @ NewTopic { name, partitions, factor, .. }| {
        format!(
            "meta: {{name: {name}, cluster: bench, {TOPICCTL_PLACE}}}\n\
             spec: {{partitions: {partitions}, replicationFactor: {factor}, settings: {}, \
             placement: {{strategy: {strategy}}}}}\n",
            configs(topic)
        )
    })
}

pub(super) fn topicctl_cluster(address: &str) -> String {
    format!("meta: {{name: bench, {TOPICCTL_PLACE}}}\nspec: {{bootstrapAddrs: [\"{address}\"]}}\n")
}

fn documents(topics: &[NewTopic], document: impl Fn(&NewTopic) -> String) -> String {
    topics.iter().map(document).collect::<Vec<_>>().join("---\n")
}

fn configs(topic: &NewTopic) -> String {
    let entries: Vec<_> = topic.configs.iter().map(|(key, value)| format!("{key}: \"{value}\"")).collect();
    format!("{{{}}}", entries.join(", "))
}
