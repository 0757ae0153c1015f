//! A plan: what changes, what cannot be undone, what is blocked, and what it does to the brokers.

use std::collections::HashMap;
use std::time::Duration;

use retopic_model::codes::plan::DROPS_RECORDS;
use retopic_model::{Plan, PlanStatus, Size, Step, TopicPlan, count, few};

use super::brokers;
use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Metrics, Page, Present, Text, Tone, words};

/// Up to this many rows, a brief page lists every one.
const ROWS: usize = 40;

impl Present for Plan {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Plan for cluster {}", self.cluster_id));
        page.section("", topics(self, detail));
        page.section("Access", access(self, detail));
        if detail == Detail::Full {
            page.section("Moves", [moves(self)]);
        }
        if self.brokers.iter().any(|broker| broker.before != broker.after) {
            page.section("Brokers", [Block::Table(brokers::table(&self.brokers))]);
        }
        page.risks("Cannot be undone", irreversible(self));
        page.findings("Notes", self.all_findings().filter(|finding| !finding.is_error()), detail);
        page.findings("Blocked", self.all_findings().filter(|finding| finding.is_error()), detail);
        page.summary = summary(self);
        page
    }

    fn metrics(&self) -> Option<Metrics> {
        Some(Metrics::of_plan(self))
    }
}

fn topics(plan: &Plan, detail: Detail) -> Vec<Block> {
    let listed: Vec<_> = plan.topics.iter().filter(|topic| topic.status != PlanStatus::Unchanged).collect();
    let by_kind = detail == Detail::Brief && listed.len() > ROWS;
    let (mut positions, mut groups) = (HashMap::new(), Vec::<(Vec<&TopicPlan>, [Cell; 4])>::new());
    for (index, topic) in listed.into_iter().enumerate() {
        let cells = description(topic, by_kind);
        let kind = (cells.each_ref().map(|cell| cell.text.text.clone()), if by_kind { 0 } else { index });
        let position = *positions.entry(kind).or_insert(groups.len());
        if position == groups.len() {
            groups.push((Vec::new(), cells));
        }
        groups[position].0.push(topic);
    }
    groups.sort_by_key(|(topics, _)| std::cmp::Reverse(topics.len()));
    let hidden: usize = groups
        .drain(if by_kind { ROWS.min(groups.len()) } else { groups.len() }..)
        .map(|(topics, _)| topics.len())
        .sum();
    let rows = groups.into_iter().map(|(topics, [action, partitions, factor, other])| {
        let name = match topics.len() - 1 {
            0 => topics[0].name.to_string(),
            more => format!("{} and {more} more", topics[0].name),
        };
        let copies = || topics.iter().flat_map(|topic| topic.moves()).filter(|each| !each.added().is_empty());
        let bytes: Option<Size> = copies().map(|each| Some(each.size_bytes?.times(each.added().len()))).sum();
        let copy = copies().next().map(|_| words::size(bytes)).unwrap_or_default();
        vec![action, Tone::Plain.cell(name), partitions, factor, Tone::Plain.cell(copy), other]
    });
    let columns = [Left("ACTION"), Left("TOPIC"), Right("PARTITIONS"), Right("FACTOR"), Right("TO COPY"), Left("ALSO")];
    let others =
        if hidden > 0 { format!("… and {} with other changes. ", count(hidden, "topic")) } else { String::new() };
    let hint = by_kind.then(|| Block::Paragraph(Tone::Quiet.on(format!("{others}`--verbose` lists every topic."))));
    [Block::table(&columns, rows)].into_iter().chain(hint).collect()
}

/// With `by_kind`, counts are left out, so that like topics get like words.
fn description(topic: &TopicPlan, by_kind: bool) -> [Cell; 4] {
    let (before, after) = (topic.before.as_ref(), topic.after.as_ref());
    let action = match (topic.status, before, after) {
        (PlanStatus::Blocked, ..) => Tone::Bad.cell("blocked"),
        (_, None, Some(_)) => Tone::Good.cell("create"),
        (_, Some(_), None) => Tone::Bad.cell("delete"),
        _ => Tone::Caution.cell("change"),
    };
    let mut also = words::config_changes(before, after);
    match (topic.status, before, after) {
        (PlanStatus::Blocked, None, Some(_)) => also.insert(0, "create".into()),
        (PlanStatus::Blocked, Some(_), None) => also.push("delete".into()),
        _ => {}
    }
    let mut mention = |verb: &str, number: usize, noun: &str| {
        also.extend(
            (number > 0)
                .then(|| if by_kind { format!("{verb} {noun}s") } else { format!("{verb} {}", count(number, noun)) }),
        );
    };
    let same_factor = || topic.moves().filter(|each| each.from.len() == each.to.len());
    mention("move", same_factor().map(|each| each.added().len()).sum(), "replica");
    mention("elect", same_factor().filter(|each| each.elect).count(), "leader");
    let mut held = None;
    for step in &topic.steps {
        match step {
            Step::Cancel { moves } => mention("cancel", moves.len(), "move"),
            Step::SeedOffsets(seeding) => mention("seed", seeding.live.len() + seeding.idle.len(), "group"),
            Step::Grant { acls } => mention("grant", acls.len(), "ACL"),
            Step::Revoke { acls } => mention("revoke", acls.len(), "ACL"),
            Step::Reassign { temporary_min_isr, .. } => held = held.or(*temporary_min_isr),
            _ => {}
        }
    }
    also.extend(held.map(|minimum| format!("min.insync.replicas {minimum} while copying")));
    let [partitions, factor] = words::shapes(before, after);
    [action, partitions, factor, Tone::Plain.cell(also.join(", "))]
}

fn access(plan: &Plan, detail: Detail) -> Vec<Block> {
    let mut lines = Vec::new();
    for step in plan.changes().flat_map(|topic| &topic.steps) {
        match step {
            Step::Grant { acls } => lines.extend(acls.iter().map(|acl| Tone::Good.on(format!("grant   {acl}")))),
            Step::Revoke { acls } => lines.extend(acls.iter().map(|acl| Tone::Bad.on(format!("revoke  {acl}")))),
            _ => {}
        }
    }
    lines.sort_by(|a, b| (a.tone != Tone::Bad, &a.text).cmp(&(b.tone != Tone::Bad, &b.text)));
    lines.dedup_by(|a, b| a.text == b.text);
    if detail == Detail::Brief && lines.len() > ROWS {
        let more = lines.drain(ROWS..).count();
        lines.push(Tone::Quiet.on(format!("… and {more} more; `--verbose` lists them")));
    }
    lines.into_iter().map(Block::Paragraph).collect()
}

fn moves(plan: &Plan) -> Block {
    let rows = plan.changes().flat_map(|topic| {
        topic.moves().map(|each| {
            let cells = [
                format!("{}-{}", topic.name, each.partition),
                words::brokers(&each.from),
                words::brokers(&each.to),
                words::size(each.size_bytes),
            ];
            cells.map(|text| Tone::Plain.cell(text)).to_vec()
        })
    });
    Block::table(&[Left("PARTITION"), Left("FROM"), Left("TO"), Right("SIZE")], rows)
}

fn irreversible(plan: &Plan) -> Vec<Block> {
    type Applies = fn(&TopicPlan) -> bool;
    let drops_records = |topic: &TopicPlan| topic.findings.iter().any(|finding| finding.code == DROPS_RECORDS);
    let kinds: [(&str, Applies); 3] = [
        ("Deleting", |topic| topic.steps.contains(&Step::Delete)),
        ("Dropping records of", drops_records),
        ("Adding partitions to", |topic| topic.steps.iter().any(|step| matches!(step, Step::AddPartitions { .. }))),
    ];
    let lines = kinds.into_iter().filter_map(|(doing, applies)| {
        let names: Vec<_> = plan.changes().filter(|topic| applies(topic)).map(|topic| &topic.name).collect();
        (!names.is_empty()).then(|| format!("{doing} {}: {}", count(names.len(), "topic"), few(&names)))
    });
    lines.map(|line| Block::Paragraph(Tone::Caution.on(line))).collect()
}

fn summary(plan: &Plan) -> Vec<Text> {
    let [changes, blocked, unchanged] =
        [PlanStatus::Change, PlanStatus::Blocked, PlanStatus::Unchanged].map(|status| plan.with_status(status).count());
    if changes == 0 && !plan.is_blocked() {
        let checked = if unchanged > 0 { format!(": {} as wanted", count(unchanged, "topic")) } else { String::new() };
        return vec![Tone::Good.on(format!("Nothing to change{checked}."))];
    }
    let tone = if plan.is_blocked() { Tone::Bad } else { Tone::Strong };
    let mut lines =
        vec![tone.on(format!("{} to change, {blocked} blocked, {unchanged} unchanged.", count(changes, "topic")))];
    let cost = &plan.cost;
    if cost.replicas_to_copy > 0 {
        let amount = match cost.bytes_to_copy.zip(cost.bytes_across_racks) {
            Some((all, across)) if across > Size(0) => {
                format!("{all}, {:.0}% of it across racks", across.0 as f64 * 100.0 / all.0 as f64)
            }
            Some((all, _)) => all.to_string(),
            None => "size unknown".into(),
        };
        let pace = match (cost.throttle.rate(), cost.rate_to_enforce(), cost.estimated_seconds) {
            (None, ..) => "with no throttle".into(),
            (_, None, _) => "too little to throttle".into(),
            (_, Some(rate), Some(seconds)) => {
                format!("in about {} at {rate} per broker", words::duration(Duration::from_secs(seconds)))
            }
            (_, Some(rate), None) => format!("at {rate} per broker; duration unknown"),
        };
        lines.push(Tone::Plain.on(format!("Copies {} ({amount}), {pace}.", count(cost.replicas_to_copy, "replica"))));
    }
    lines
}
