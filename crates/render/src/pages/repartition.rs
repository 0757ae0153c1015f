//! A repartition's plan, where it stands, and how its two topics compare.

use std::time::Duration;

use retopic_model::{
    Comparison, CopyStatus, Finding, GroupMove, RepartitionPhase, RepartitionPlan, RepartitionReport, TopicSide, count,
    few,
};

use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Page, Present, Text, Tone, words};

impl Present for RepartitionPlan {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Repartition on cluster {}", self.cluster_id));
        let time = match self.rate.zip(self.estimated_seconds) {
            Some((rate, seconds)) => {
                let time = words::duration(Duration::from_secs(seconds.max(1)));
                format!("about {time} at {rate}, to scan, copy and verify")
            }
            None => "unknown".into(),
        };
        let groups = match &self.groups {
            None => "unknown".into(),
            Some(groups) if groups.is_empty() => "none".into(),
            Some(groups) => few(groups),
        };
        page.section(
            "",
            [facts([
                ("Source", side(&self.source)),
                ("Target", format!("{}, factor {}", side(&self.target), self.replication_factor)),
                ("Partitioner", self.partitioner.to_string()),
                ("To copy", words::size(self.bytes_to_copy)),
                ("Disk", words::size(self.disk_bytes)),
                ("Duration", time),
                ("Groups", groups),
            ])],
        );
        page.findings("", &self.findings, detail);
        page.summary.push(Tone::Strong.on(format!(
            "Creates {} and copies {} into it. Producers and consumers go on as they are until the cutover.",
            self.target.name, self.source.name
        )));
        page
    }
}

impl Present for RepartitionReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Repartition of {}", self.topic));
        if let Some(copy) = &self.copy {
            page.section("", [copy_facts(copy)]);
            let shards = copy.shards.iter().enumerate().filter(|_| copy.shards.len() > 1).map(|(index, shard)| {
                [index.to_string(), shard.records_copied.to_string(), shard.stage.to_string()].map(plain).into()
            });
            page.section("Shards", [Block::table(&[Right("SHARD"), Right("RECORDS"), Left("STAGE")], shards)]);
        }
        let columns = [Left("GROUP"), Right("UNREAD"), Right("REPLAY"), Left("OFFSETS ON THE TARGET")];
        page.section("Groups", [Block::table(&columns, self.groups.iter().map(group))]);
        page.findings("", &self.findings, detail);
        let steps = (1..).zip(&self.next_steps).map(|(number, step)| format!("{number}. {step}"));
        page.risks("Next", steps.map(|step| Block::Paragraph(Tone::Plain.on(step))));
        page.summary.extend(verdict(self));
        page
    }
}

impl Present for Comparison {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("{} against {}", self.target.name, self.source.name));
        let rows = [(&self.source, self.source_records), (&self.target, self.target_records)].map(|(side, records)| {
            [side.name.to_string(), side.partitions.to_string(), records.to_string()].map(plain).into()
        });
        page.section("", [Block::table(&[Left("TOPIC"), Right("PARTITIONS"), Right("RECORDS")], rows)]);
        page.findings("", &self.findings, detail);
        page.summary.push(if self.findings.iter().any(Finding::is_error) {
            Tone::Bad.on("The topics differ.")
        } else {
            let keys = count(self.keys as usize, "key");
            Tone::Good.on(format!("The same records: {keys}, each in order and where {} puts it.", self.partitioner))
        });
        page
    }
}

fn copy_facts(copy: &CopyStatus) -> Block {
    let verified = if copy.verified { ", all verified" } else { "" };
    facts([
        ("Source", side(&copy.source)),
        ("Grown from", few(&copy.grown_from)),
        ("Target", side(&copy.target)),
        ("Partitioner", copy.partitioner.to_string()),
        ("Copied", format!("{}{verified}", count(copy.records_copied as usize, "record"))),
        ("Behind", copy.offsets_behind.map(|behind| count(behind as usize, "offset")).unwrap_or_default()),
    ])
}

fn group(moved: &GroupMove) -> Vec<Cell> {
    let offsets = match moved {
        GroupMove { committed: false, .. } => Tone::Caution.cell("not set"),
        GroupMove { replay: 0, .. } => Tone::Good.cell("set, exact"),
        GroupMove { .. } => Tone::Caution.cell("set, skipping nothing"),
    };
    [moved.group.to_string(), moved.unread.to_string(), moved.replay.to_string()]
        .map(plain)
        .into_iter()
        .chain([offsets])
        .collect()
}

fn verdict(report: &RepartitionReport) -> Option<Text> {
    if report.findings.iter().any(Finding::is_error) {
        return Some(Tone::Bad.on("Not complete."));
    }
    if let Some(partitions) = report.grown_to {
        return Some(Tone::Good.on(format!("{} has {}.", report.topic, count(partitions, "partition"))));
    }
    let copy = report.copy.as_ref()?;
    Some(match copy.phase {
        RepartitionPhase::Preparing => Tone::Strong.on("The source has yet to be scanned."),
        RepartitionPhase::Copying if copy.verified => Tone::Good.on("Copied and verified, and ready for the cutover."),
        RepartitionPhase::Copying => Tone::Strong.on("The copy is not complete yet."),
        RepartitionPhase::Closing | RepartitionPhase::Sealed => Tone::Caution.on("The cutover has begun."),
        RepartitionPhase::CutOver => Tone::Good.on(format!("Cut over to {}.", copy.target.name)),
        RepartitionPhase::Aborted => Tone::Plain.on(format!("Aborted: {} has its own configs and ACLs.", report.topic)),
    })
}

fn side(side: &TopicSide) -> String {
    format!("{}, {}", side.name, count(side.partitions, "partition"))
}

fn plain(text: String) -> Cell {
    Tone::Plain.cell(text)
}

/// Leaves out those with no value.
fn facts<const N: usize>(facts: [(&str, String); N]) -> Block {
    let rows = facts.into_iter().filter(|(_, value)| !value.is_empty());
    Block::table(&[Left(""), Left("")], rows.map(|(name, value)| vec![Tone::Quiet.cell(name), plain(value)]))
}
