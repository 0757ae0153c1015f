//! A check of a topic's records: traffic, split keys, versions and groups.

use retopic_model::{
    GroupUptake, GrowthSource, PartitionId, PartitionTraffic, Regression, SeenGrowth, Skipped, SplitKey, VerifyReport,
    VersionAt, count, few,
};

use super::records::{self, line};
use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Page, Present, Text, Tone};

impl Present for VerifyReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Key order of {}", self.topic));
        page.section("Records", facts(self));
        page.section("Partitions", partitions(&self.partitions, detail));
        page.section("Some split keys", [split_keys(&self.split_examples)]);
        page.risks("Some versions that go backwards", self.versions.iter().map(|check| regressions(&check.examples)));
        page.section("Consumer groups", self.groups.as_deref().map(groups));
        page.findings("Findings", &self.findings, detail);
        page.summary.push(summary(self));
        page
    }
}

fn summary(report: &VerifyReport) -> Text {
    let (errors, warnings) = super::findings::errors_and_warnings(&report.findings);
    let scope = if report.read.complete { "all" } else { "a sample of" };
    let read = format!("{scope} {}", count(report.read.records as usize, "record"));
    records::tone_of(&report.findings).on(match errors + warnings {
        0 if report.read.records == 0 => "There is no record to check.".into(),
        0 => format!("Nothing wrong in {read}."),
        _ => format!("{} and {} in {read}.", count(errors, "error"), count(warnings, "warning")),
    })
}

fn facts(report: &VerifyReport) -> impl Iterator<Item = Block> {
    let versions = report.versions.as_ref().map_or("not checked; see `--version-field`".into(), |check| {
        let checked = count(check.checked_records as usize, "record");
        format!(
            "`{}` read in {checked}, going backwards for {}",
            check.field,
            count(check.regressed_keys as usize, "key")
        )
    });
    let lines = [
        Some(line("Read", records::coverage(&report.read))),
        Some(line("Partitioner", records::partitioner(report.partitioner, Some(&report.detection)))),
        report.growth.as_ref().map(|it| line("Growth", growth(it))),
        report.stale_records.map(|records| line("Placed by the old count since", records)),
        Some(line("Keys", format!("{}, of which {} split", report.keys, report.split_keys))),
        Some(line("Versions", versions)),
    ];
    lines.into_iter().flatten()
}

fn growth(growth: &SeenGrowth) -> String {
    let at = |words: &str| growth.at.map(|at| format!("{words} {at:.0}")).unwrap_or_default();
    let source = match growth.source {
        GrowthSource::Journal => format!("recorded{}", at(" at")),
        GrowthSource::Records => format!("inferred from the keys{}", at(", dated by timestamps to")),
        GrowthSource::Flag => format!("as given{}", at(", dated by timestamps to")),
    };
    format!("{} → {} partitions, {source}", growth.from, growth.to)
}

fn partitions(traffic: &[PartitionTraffic], detail: Detail) -> Vec<Block> {
    let load = |it: &PartitionTraffic| it.records_since_growth.unwrap_or(it.records) as f64;
    let full = traffic.iter().map(load).fold(0.0, f64::max);
    let (shown, more) = records::busiest(traffic, detail, load);
    let rows = shown.into_iter().map(|it| {
        let with_bar = |records: u64| Tone::Plain.cell(records).with_bar(load(it), load(it), full);
        let [all, since] = match it.records_since_growth {
            Some(since) => [Tone::Plain.cell(it.records), with_bar(since)],
            None => [with_bar(it.records), Cell::default()],
        };
        vec![Tone::Plain.cell(it.partition), all, since]
    });
    [Block::table(&[Right("PARTITION"), Right("RECORDS"), Right("SINCE THE GROWTH")], rows)]
        .into_iter()
        .chain(more)
        .collect()
}

fn split_keys(keys: &[SplitKey]) -> Block {
    let rows = keys.iter().map(|it| vec![Tone::Plain.cell(&it.key), Tone::Plain.cell(few(&it.partitions))]);
    Block::table(&[Left("KEY"), Left("PARTITIONS")], rows)
}

fn regressions(regressions: &[Regression]) -> Block {
    let place = |it: &VersionAt| {
        let version = it.version.map(|version| format!("{version} at ")).unwrap_or_default();
        Tone::Plain.cell(format!("{version}offset {} of partition {}", it.offset, it.partition))
    };
    let rows = regressions.iter().map(|it| {
        let key = it.key.text.as_ref().map(|_| Tone::Plain.cell(&it.key)).unwrap_or_default();
        vec![
            key,
            place(&it.earlier),
            place(&it.later),
            Tone::Plain.cell(if it.crosses_partitions { "yes" } else { "no" }),
        ]
    });
    Block::table(&[Left("KEY"), Left("HIGHER VERSION"), Left("THEN LOWER"), Left("ACROSS PARTITIONS")], rows)
}

fn groups(groups: &[GroupUptake]) -> Block {
    let taken = |members, unassigned: &[PartitionId]| match (members, unassigned) {
        (0, _) => Tone::Quiet.cell("no members"),
        (_, []) => Tone::Good.cell("all taken"),
        _ => Tone::Caution.cell(format!("{} not taken", unassigned.len())),
    };
    let rows = groups.iter().map(|it| {
        let skipped = match it.skipped {
            Skipped::Nothing => Tone::Good,
            Skipped::AtRisk => Tone::Bad,
            Skipped::Unknown => Tone::Quiet,
        };
        let backlog = it.old_backlog.map_or(Tone::Quiet.cell("unknown"), |offsets| Tone::Plain.cell(offsets));
        vec![
            Tone::Plain.cell(&it.id),
            Tone::Plain.cell(it.members),
            taken(it.members, &it.unassigned),
            skipped.cell(it.skipped),
            backlog,
        ]
    });
    Block::table(
        &[Left("GROUP"), Right("MEMBERS"), Left("NEW PARTITIONS"), Left("SKIPPED"), Right("OLD BACKLOG")],
        rows,
    )
}
