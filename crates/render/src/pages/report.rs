//! What a run did.

use std::time::Duration;

use retopic_model::{Report, RunStatus, Severity, TopicReport};
use strum::VariantArray;

use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Metrics, Milestone, Page, Present, Tone, words};

/// Up to this many topics, a brief page lists the unchanged ones too.
const ROWS: usize = 40;

impl Present for Report {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Run {} on cluster {}", self.run, self.cluster_id));
        let lists_all = detail == Detail::Full || self.topics.len() <= ROWS;
        let mut listed: Vec<_> =
            self.topics.iter().filter(|topic| lists_all || topic.status != RunStatus::Unchanged).collect();
        // What needs attention comes last, next to the prompt.
        listed.sort_by_key(|topic| topic.status as u8);
        let columns =
            [Left("STATUS"), Left("TOPIC"), Right("PARTITIONS"), Right("FACTOR"), Right("TIME"), Left("ALSO")];
        page.section("", [Block::table(&columns, listed.into_iter().map(row))]);
        page.timeline = self.topics.iter().filter_map(milestone).collect();
        let of_topics =
            self.topics.iter().flat_map(|topic| &topic.findings).filter(|finding| finding.severity > Severity::Info);
        page.findings("Findings", of_topics.chain(&self.findings), detail);

        let tally = |status: &RunStatus| (self.topics.iter().filter(|topic| topic.status == *status).count(), *status);
        let counts = RunStatus::VARIANTS.iter().map(tally).filter(|(number, _)| *number > 0);
        let counts = itertools::join(counts.map(|(number, status)| format!("{number} {status}")), ", ");
        let counts = if counts.is_empty() { counts } else { format!(": {counts}") };
        let time = words::duration(Duration::from_millis(self.duration_ms));
        page.summary.push(match (self.succeeded(), self.topics.iter().any(|topic| topic.duration_ms.is_some())) {
            (true, true) => Tone::Good.on(format!("Done and verified in {time}{counts}.")),
            (true, false) => Tone::Good.on(format!("Nothing to change{counts}.")),
            (false, _) => Tone::Bad.on(format!("Not complete after {time}{counts}.")),
        });
        page
    }

    fn metrics(&self) -> Option<Metrics> {
        Some(Metrics::of_run(self))
    }
}

fn milestone(topic: &TopicReport) -> Option<Milestone> {
    let after = Duration::from_millis(topic.duration_ms?);
    let began = topic.began_ms.map_or(after, Duration::from_millis);
    Some(Milestone { subject: topic.name.to_string(), outcome: tone(topic.status).on(topic.status), began, after })
}

fn tone(status: RunStatus) -> Tone {
    match status {
        RunStatus::Applied => Tone::Good,
        RunStatus::Unchanged => Tone::Quiet,
        RunStatus::NotInSync | RunStatus::Unfinished => Tone::Caution,
        RunStatus::Blocked | RunStatus::Failed => Tone::Bad,
    }
}

fn row(topic: &TopicReport) -> Vec<Cell> {
    let (before, after) = (topic.before.as_ref(), topic.after.as_ref());
    let also = match (before, after) {
        (None, Some(_)) => "created".into(),
        (Some(_), None) => "deleted".into(),
        _ => words::config_changes(before, after).join(", "),
    };
    let [partitions, factor] = words::shapes(before, after);
    let time = topic.duration_ms.map(|time| words::duration(Duration::from_millis(time))).unwrap_or_default();
    vec![
        tone(topic.status).cell(topic.status),
        Tone::Plain.cell(&topic.name),
        partitions,
        factor,
        Tone::Plain.cell(time),
        Tone::Plain.cell(also),
    ]
}
