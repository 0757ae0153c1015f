//! A snapshot, for a look at the topics.

use retopic_model::{Shape, Snapshot, config, count};

use crate::Column::{Left, Right};
use crate::{Block, Detail, Page, Present, Tone, words};

impl Present for Snapshot {
    fn page(&self, _: Detail) -> Page {
        let mut page = Page::new(format!("Snapshot of cluster {}", self.cluster_id));
        let rows = self.topics.iter().map(|topic| {
            let [partitions, factor] = words::shapes(None, Some(&Shape::of(topic)));
            let behind = topic.partitions.iter().filter(|partition| !partition.has_full_isr()).count();
            let overrides = topic.config.iter().map(|(key, value)| {
                format!("{key} {}", value.as_ref().map_or("hidden".into(), |value| config::readable(key, value)))
            });
            vec![
                Tone::Plain.cell(&topic.name),
                partitions,
                factor,
                Tone::Plain.cell(words::size(topic.size())),
                Tone::Bad.cell(if behind > 0 { behind.to_string() } else { String::new() }),
                Tone::Plain.cell(itertools::join(overrides, ", ")),
            ]
        });
        let columns =
            [Left("TOPIC"), Right("PARTITIONS"), Right("FACTOR"), Right("SIZE"), Right("NOT IN SYNC"), Left("CONFIG")];
        page.section("", [Block::table(&columns, rows)]);
        let live = self.brokers.iter().filter(|broker| broker.live).count();
        page.summary.push(Tone::Plain.on(format!(
            "{} on {}, {live} of them live.",
            count(self.topics.len(), "topic"),
            count(self.brokers.len(), "broker")
        )));
        page
    }
}
