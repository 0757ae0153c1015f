//! Workloads in which retopic races the Java floor and its peers.

use anyhow::Result;

use super::{THREE_BROKERS, retained, topics};
use crate::bench::Bench;
use crate::bench::contender::Contender::{self, Floor, Kafkactl, Kdef, KdefWithoutWaiting, Retopic, Topicctl};
use crate::bench::measure::Samples;
use crate::bench::race::{Action, Change, Race};
use crate::bench::report::Limit::{AtLeast, AtMost};
use crate::bench::report::{Limit, Section};

const SIX_BROKERS: &[&str] = &["a", "b", "c", "a", "b", "c"];

/// The first contender's time, divided by the second's, must keep to the limit.
type Target = (Contender, Contender, Limit);

pub(super) fn plan(bench: &Bench) -> Result<Section> {
    let count = bench.scaled(1_000);
    let topics = retained(1, topics(count, 3, 2));
    let change = Change { action: Action::Plan, before: topics.clone(), after: topics, bytes_per_topic: 0 };
    let race = Race::run(bench, &bench.cluster(THREE_BROKERS).start()?, &change, &[Topicctl, Kdef])?;
    let mut section = judge(
        &race,
        format!("No change to {count} topics of 3 partitions, with one config key each, on 3 brokers."),
        &[(Topicctl, Retopic, AtLeast(100.0)), (Kdef, Retopic, AtLeast(100.0)), (Floor, Retopic, AtLeast(2.0))],
    );
    section.target("retopic's peak memory, MiB", race.samples(Retopic).and_then(Samples::peak_mib), AtMost(100.0));
    Ok(section)
}

pub(super) fn small_batch(bench: &Bench) -> Result<Section> {
    let (count, grown, widened) = (bench.scaled(20), bench.scaled(15), bench.scaled(8));
    let before = topics(count, 6, 2);
    let mut after = before.clone();
    after.iter_mut().take(grown).for_each(|topic| topic.partitions = 12);
    after.iter_mut().rev().take(widened).for_each(|topic| topic.factor = 3);
    let change = Change { action: Action::Apply, before, after, bytes_per_topic: 1_000_000 };
    Ok(judge(
        &Race::run(bench, &bench.cluster(SIX_BROKERS).start()?, &change, &[Kdef, KdefWithoutWaiting, Kafkactl])?,
        format!(
            "{count} topics of 6 partitions at factor 2, with 1 MB each, on 6 brokers in 3 racks. \
             {grown} grow to 12 partitions and {widened} go to factor 3."
        ),
        &[(Kdef, Retopic, AtLeast(15.0)), (Kafkactl, Retopic, AtLeast(15.0)), (Retopic, Floor, AtMost(1.25))],
    ))
}

pub(super) fn fleet(bench: &Bench) -> Result<Section> {
    let count = bench.scaled(200);
    let (before, after) = (topics(count, 3, 2), topics(count, 6, 3));
    let change = Change { action: Action::Apply, before, after, bytes_per_topic: 0 };
    Ok(judge(
        &Race::run(bench, &bench.cluster(THREE_BROKERS).start()?, &change, &[KdefWithoutWaiting])?,
        format!("{count} empty topics go from 3 partitions to 6 and from factor 2 to 3, on 3 brokers."),
        &[(KdefWithoutWaiting, Retopic, AtLeast(3.0)), (Retopic, Floor, AtMost(1.0))],
    ))
}

pub(super) fn create(bench: &Bench) -> Result<Section> {
    let count = bench.scaled(1_000);
    let after = retained(1, topics(count, 1, 2));
    let change = Change { action: Action::Apply, before: Vec::new(), after, bytes_per_topic: 0 };
    against_topicctl(bench, &change, format!("{count} new topics of 1 partition at factor 2, on 3 brokers."))
}

pub(super) fn configure(bench: &Bench) -> Result<Section> {
    let count = bench.scaled(1_000);
    let (before, after) = (retained(1, topics(count, 1, 2)), retained(2, topics(count, 1, 2)));
    let change = Change { action: Action::Apply, before, after, bytes_per_topic: 0 };
    against_topicctl(bench, &change, format!("A longer `retention.ms` on {count} topics, on 3 brokers."))
}

fn against_topicctl(bench: &Bench, change: &Change, description: String) -> Result<Section> {
    let race = Race::run(bench, &bench.cluster(THREE_BROKERS).start()?, change, &[Topicctl])?;
    Ok(judge(&race, description, &[(Topicctl, Retopic, AtLeast(10.0)), (Retopic, Floor, AtMost(1.25))]))
}

fn judge(race: &Race, description: String, targets: &[Target]) -> Section {
    let mut section = race.section(description);
    for &(numerator, denominator, limit) in targets {
        section.target(&format!("{numerator} ÷ {denominator}"), race.ratio(numerator, denominator), limit);
    }
    section
}
