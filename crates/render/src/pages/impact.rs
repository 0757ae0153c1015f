//! A new partition count: the keys, the load and the groups, then the risks and what to do.

use std::time::Duration;

use itertools::Itertools;
use retopic_model::{Advice, GroupImpact, HotKey, ImpactReport, PartitionLoad, Remedy, count, percent};

use super::records::{self, line};
use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Page, Present, Text, Tone, words};

const LAGGING_SHOWN: usize = 5;

impl Present for ImpactReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Impact on {} of {} → {} partitions", self.topic, self.from, self.to));
        page.section("Keys", keys(self));
        page.section("Share of the records", load(&self.keys.load, detail));
        page.section("Hot keys", [hot_keys(&self.keys.hot_keys)]);
        for group in self.groups.iter().flatten() {
            page.section(&format!("Group {}", group.id), self::group(group, detail));
        }
        page.findings("Findings", &self.findings, detail);
        for (number, advice) in (1..).zip(&self.verdict) {
            page.risks(&format!("Option {number}: {}", title(advice.action)), option(advice));
        }
        page.summary.push(summary(self));
        page
    }
}

fn summary(report: &ImpactReport) -> Text {
    let moved = match report.keys.moved_key_share {
        Some(share) => format!("{} of keys would move.", percent(share)),
        None => "The share of keys that would move cannot be told.".into(),
    };
    let safest = report.verdict.first().map(|advice| format!(" The safest option: {}.", title(advice.action)));
    records::tone_of(&report.findings).on(moved + &safest.unwrap_or_default())
}

fn title(action: Remedy) -> &'static str {
    match action {
        Remedy::FixHotKey => "fix the hot key",
        Remedy::FixConsumer => "fix the consumer",
        Remedy::Grow => "grow in place",
        Remedy::GrowInOrder => "pause, drain and grow in place",
        Remedy::Repartition => "repartition into a new topic",
    }
}

fn keys(report: &ImpactReport) -> Vec<Block> {
    let keys = &report.keys;
    let basis = match keys.counted_keys {
        0 => "by arithmetic, for any hash and many keys".into(),
        counted => format!("counted over {}", count(counted, "key")),
    };
    let moved = [
        keys.moved_key_share.map(|share| format!("{} of keys ({basis})", percent(share))),
        keys.moved_record_share.map(|share| format!("{} of records", percent(share))),
        keys.moved_byte_share.map(|share| format!("{} of bytes", percent(share))),
    ];
    let by_hash = keys.candidates.iter().map(|it| format!("{} with {}", percent(it.moved_key_share), it.partitioner));
    let better = keys.better_counts.iter().map(|it| format!("{} moves {}", it.partitions, percent(it.moved_key_share)));
    let lines = [
        ("Read", report.sample.as_ref().map(records::coverage).unwrap_or_default()),
        ("Partitioner", records::partitioner(report.partitioner, report.detection.as_ref())),
        ("Would move", moved.into_iter().flatten().join(", ")),
        ("Of the keys seen", by_hash.format(", ").to_string()),
        ("Better counts", better.format(", ").to_string()),
    ];
    lines.into_iter().filter(|(_, text)| !text.is_empty()).map(|(name, text)| line(name, text)).collect()
}

fn load(load: &[PartitionLoad], detail: Detail) -> Vec<Block> {
    let peak = |it: &PartitionLoad| it.now.max(it.projected.unwrap_or_default());
    let full = load.iter().map(peak).fold(0.0, f64::max);
    let (shown, more) = records::busiest(load, detail, peak);
    // Always one decimal, so that the digits line up.
    let cell = |share: f64| Tone::Plain.cell(format!("{:.1}%", share * 100.0)).with_bar(share, share, full);
    let rows = shown
        .into_iter()
        .map(|it| vec![Tone::Plain.cell(it.partition), cell(it.now), it.projected.map(cell).unwrap_or_default()]);
    [Block::table(&[Right("PARTITION"), Right("NOW"), Right("PROJECTED")], rows)].into_iter().chain(more).collect()
}

fn hot_keys(keys: &[HotKey]) -> Block {
    let rows = keys.iter().map(|it| {
        let texts = [it.key.to_string(), percent(it.share), it.recent_share.map(percent).unwrap_or_default()];
        texts
            .into_iter()
            .map(|text| Tone::Plain.cell(text))
            .chain([words::change(it.partition, it.projected_partition)])
            .collect()
    });
    Block::table(&[Left("KEY"), Right("SHARE"), Right("RECENTLY"), Left("PARTITION")], rows)
}

fn group(group: &GroupImpact, detail: Detail) -> Vec<Block> {
    let members = match group.kind {
        Some(_) if group.members == 0 => "none".into(),
        Some(kind) => format!("{}, {} idle ({kind} protocol)", group.members, group.idle_members),
        None => "none seen; only the manifest names it".into(),
    };
    let limit = group.downstream_limit.map(|limit| format!(", against a limit of {limit}")).unwrap_or_default();
    let trend = group.lag_change_per_second.map(|change| format!(", {}", trend(change))).unwrap_or_default();
    let window = group.reorder_seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let window = window.filter(|time| !time.is_zero()).map(|time| format!("; {} to work off", words::duration(time)));
    let mut blocks = vec![line("Members", members)];
    if group.concurrency_now + group.concurrency_after > 0 {
        blocks.push(line("Working at once", format!("{} → {}{limit}", group.concurrency_now, group.concurrency_after)));
    }
    blocks.extend((group.members > 0).then(|| line("Rebalance", &group.rebalance)));
    let lag = group.lag.map_or("unknown".into(), |lag| format!("{lag}{trend}{}", window.unwrap_or_default()));
    blocks.push(line("Lag", lag));
    let lagging = group.partitions.iter().filter(|it| it.lag > 0).sorted_by_key(|it| std::cmp::Reverse(it.lag));
    let full = group.partitions.iter().map(|it| it.lag).max().unwrap_or(0) as f64;
    let shown = if detail == Detail::Brief { LAGGING_SHOWN } else { usize::MAX };
    let more = records::more(lagging.len().saturating_sub(shown));
    let rows = lagging.take(shown).map(|it| {
        let lag = Tone::Plain.cell(it.lag).with_bar(it.lag as f64, it.lag as f64, full);
        let trend = it.lag_change_per_second.map_or(Cell::default(), |change| Tone::Plain.cell(self::trend(change)));
        vec![Tone::Plain.cell(it.partition), lag, trend]
    });
    blocks.push(Block::table(&[Right("PARTITION"), Right("LAG"), Left("TREND")], rows));
    blocks.extend(more);
    blocks
}

fn trend(per_second: f64) -> String {
    match per_second {
        0.05.. => format!("growing by {per_second:.1}/s"),
        ..-0.05 => format!("falling by {:.1}/s", -per_second),
        _ => "steady".into(),
    }
}

fn option(advice: &Advice) -> [Block; 4] {
    [
        Block::Paragraph(Tone::Plain.on(&advice.reason)),
        Block::Verbatim(advice.commands.join("\n")),
        Block::Paragraph(Tone::Plain.on(format!("It has worked when {}.", advice.success))),
        Block::Paragraph(Tone::Plain.on(format!("Stop if {}.", advice.stop_if))),
    ]
}
