//! An audit: brokers, racks and groups, then what is wrong.

use itertools::Itertools;
use retopic_model::{BrokerHealth, GroupHealth, HealthReport, RackLoss, Severity, codes, count};

use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Metrics, Page, Present, Text, Tone, words};

const GROUPS_SHOWN: usize = 15;

impl Present for HealthReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new(format!("Health of cluster {}", self.cluster_id));
        page.section("Brokers", [brokers(&self.brokers)]);
        page.section("Partitions that would stop without a rack", [racks(&self.racks)]);
        page.section("Consumer groups", groups(self.groups.as_deref().unwrap_or_default(), detail));
        page.findings("Findings", self.findings.iter().map(|symptom| &symptom.finding), detail);
        if detail == Detail::Full {
            let lists = self.findings.iter().map(|it| format!("{}: {}", it.finding.code, it.affected.join(", ")));
            page.section("Affected", lists.map(|list| Block::Paragraph(Tone::Plain.on(list))));
        }
        page.summary.push(verdict(self));
        page
    }

    fn metrics(&self) -> Option<Metrics> {
        Some(Metrics::of_health(self))
    }
}

fn verdict(report: &HealthReport) -> Text {
    let audited = format!("{} and {}", count(report.topics, "topic"), count(report.partitions, "partition"));
    let (unknown, known): (Vec<_>, Vec<_>) =
        report.findings.iter().map(|it| &it.finding).partition(|finding| finding.code == codes::health::NOT_CHECKED);
    let with = |severity| known.iter().filter(|finding| finding.severity == severity).count();
    let (errors, warnings) = (with(Severity::Error), with(Severity::Warning));
    if errors + warnings + unknown.len() == 0 {
        return Tone::Good.on(format!("Healthy: nothing wrong in {audited}."));
    }
    let unknown = if unknown.is_empty() {
        String::new()
    } else {
        format!("; {} could not be made", count(unknown.len(), "check"))
    };
    let tone = if errors > 0 { Tone::Bad } else { Tone::Caution };
    tone.on(format!("{} and {} in {audited}{unknown}.", count(errors, "error"), count(warnings, "warning")))
}

fn brokers(brokers: &[BrokerHealth]) -> Block {
    let with_bar = |text: String, broker: &BrokerHealth, full: u64, amount: fn(&BrokerHealth) -> Option<u64>| {
        let cell = Tone::Plain.cell(text);
        match amount(broker) {
            Some(amount) if full > 0 => cell.with_bar(amount as f64, amount as f64, full as f64),
            _ => cell,
        }
    };
    let amounts: [fn(&BrokerHealth) -> Option<u64>; 3] = [
        |broker| Some(broker.load.replicas as u64),
        |broker| Some(broker.load.leaders as u64),
        |broker| broker.load.bytes.map(|bytes| bytes.0),
    ];
    let fullest = amounts.map(|amount| brokers.iter().filter_map(amount).max().unwrap_or(0));
    let rows = brokers.iter().map(|broker| {
        let id =
            if broker.live { Tone::Plain.cell(broker.id) } else { Tone::Bad.cell(format!("{} (down)", broker.id)) };
        let texts = [broker.load.replicas.to_string(), broker.load.leaders.to_string(), words::size(broker.load.bytes)];
        let loads =
            itertools::izip!(texts, fullest, amounts).map(|(text, full, amount)| with_bar(text, broker, full, amount));
        let disk =
            broker.disk_percent.map_or(Tone::Quiet.cell("unknown"), |percent| Tone::Plain.cell(format!("{percent}%")));
        [id, Tone::Plain.cell(broker.rack.as_deref().unwrap_or_default())]
            .into_iter()
            .chain(loads)
            .chain([disk])
            .collect()
    });
    Block::table(
        &[Left("BROKER"), Left("RACK"), Right("REPLICAS"), Right("LEADERS"), Right("SIZE"), Right("DISK")],
        rows,
    )
}

fn racks(losses: &[RackLoss]) -> Block {
    let harmful = losses.iter().filter(|loss| loss.offline + loss.unwritable > 0);
    let rows = harmful
        .map(|it| vec![Tone::Plain.cell(&it.rack), Tone::Plain.cell(it.offline), Tone::Plain.cell(it.unwritable)]);
    Block::table(&[Left("RACK"), Right("OFFLINE"), Right("UNWRITABLE")], rows)
}

fn groups(groups: &[GroupHealth], detail: Detail) -> Vec<Block> {
    let shown = if detail == Detail::Brief { GROUPS_SHOWN } else { usize::MAX };
    let rows = groups.iter().take(shown).map(|group| {
        let texts = [group.id.to_string(), group.kind.to_string(), group.state.clone(), group.members.to_string()];
        let idle = if group.idle_members > 0 { Tone::Caution.cell(group.idle_members) } else { Cell::default() };
        let lag = group.lag.map_or(Tone::Quiet.cell("unknown"), |lag| Tone::Plain.cell(lag));
        let worst = group.furthest_behind.as_ref().map(|it| Tone::Plain.cell(format!("{} ({})", it.at, it.lag)));
        texts.into_iter().map(|text| Tone::Plain.cell(text)).chain([idle, lag, worst.unwrap_or_default()]).collect_vec()
    });
    let columns = [
        Left("GROUP"),
        Left("KIND"),
        Left("STATE"),
        Right("MEMBERS"),
        Right("IDLE"),
        Right("LAG"),
        Left("FURTHEST BEHIND"),
    ];
    let more = groups.len().saturating_sub(shown);
    let more =
        (more > 0).then(|| Block::Paragraph(Tone::Quiet.on(format!("… and {more} more; `--verbose` lists them"))));
    [Block::table(&columns, rows)].into_iter().chain(more).collect()
}
