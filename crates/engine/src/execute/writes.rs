//! Sends the steps that move nothing, many topics to a request.

use retopic_kafka::{Client, Layout, NewPartitions, NewTopic, Outcome};
use retopic_model::{Acl, Step, TopicName, TopicPlan};

pub(crate) fn new_topic(name: &TopicName, step: &Step) -> Option<NewTopic> {
    let Step::Create { assignment, config } = step else { return None };
    Some(NewTopic { name: name.clone(), layout: Layout::Exact(assignment.clone()), config: config.clone() })
}

type ConfigEdit = (TopicName, Vec<(String, Option<String>)>);

pub(crate) fn config_edit(name: &TopicName, step: &Step) -> Option<ConfigEdit> {
    let Step::SetConfig { changes } = step else { return None };
    Some((name.clone(), changes.iter().map(|change| (change.key.clone(), change.to.clone())).collect()))
}

/// The items of one kind of request, each with the index of the step that it came from.
struct Items<T>(Vec<usize>, Vec<T>);

impl<T> Items<T> {
    fn of<I: IntoIterator<Item = T>>(steps: &[(&TopicPlan, Step)], pick: impl Fn(&TopicPlan, &Step) -> I) -> Self {
        let items = steps
            .iter()
            .enumerate()
            .flat_map(|(index, (topic, step))| pick(topic, step).into_iter().map(move |item| (index, item)));
        let (indexes, items) = items.unzip();
        Self(indexes, items)
    }
}

/// One outcome per step. A step of several ACLs has the worst of theirs.
pub(super) async fn send(client: &Client, steps: &[(&TopicPlan, Step)]) -> Vec<Outcome> {
    let creations = Items::of(steps, |topic, step| new_topic(&topic.name, step));
    let configs = Items::of(steps, |topic, step| config_edit(&topic.name, step));
    let growths = Items::of(steps, |topic, step| match step {
        Step::AddPartitions { from, assignment } => Some(NewPartitions {
            topic: topic.name.clone(),
            total: from + assignment.len(),
            assignment: assignment.clone(),
        }),
        _ => None,
    });
    let grants =
        Items::<Acl>::of(steps, |_, step| if let Step::Grant { acls } = step { acls.clone() } else { Vec::new() });
    let revocations =
        Items::<Acl>::of(steps, |_, step| if let Step::Revoke { acls } = step { acls.clone() } else { Vec::new() });
    let deletions =
        Items::of(steps, |topic, step| (*step == Step::Delete).then(|| (topic.name.clone(), topic.topic_id.clone())));
    let replies = futures::join!(
        client.create_topics(&creations.1),
        client.alter_topic_configs(&configs.1),
        client.add_partitions(&growths.1),
        client.create_acls(&grants.1),
        client.delete_acls(&revocations.1),
        client.delete_topics(&deletions.1),
    );
    let indexes = [creations.0, configs.0, growths.0, grants.0, revocations.0, deletions.0].concat();
    let mut outcomes: Vec<_> = steps.iter().map(|_| Outcome::Applied).collect();
    for (index, outcome) in indexes.into_iter().zip(<[_; 6]>::from(replies).into_iter().flatten()) {
        if !matches!(outcome, Outcome::Applied) && !matches!(outcomes[index], Outcome::Rejected(_)) {
            outcomes[index] = outcome;
        }
    }
    outcomes
}
