//! An audit: brokers, racks and groups, then what is wrong.

use itertools::Itertools;
use retopic_model::{BrokerHealth, BrokerLoad, GroupHealth, HealthReport, RackLoss, codes, count};

use crate::Column::{Left, Right};
use crate::{Block, Cell, Detail, Metrics, Page, Present, Text, Tone};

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
    let (errors, warnings) = super::findings::errors_and_warnings(known);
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
    let steady = |it: &BrokerHealth| BrokerLoad {
        id: it.id,
        rack: it.rack.clone(),
        live: it.live,
        before: it.load,
        after: it.load,
    };
    let mut table = super::brokers::table(&brokers.iter().map(steady).collect_vec());
    table.columns.push(Right("DISK"));
    for (row, broker) in table.rows.iter_mut().zip(brokers) {
        row.push(
            broker.disk_percent.map_or(Tone::Quiet.cell("unknown"), |percent| Tone::Plain.cell(format!("{percent}%"))),
        );
    }
    Block::Table(table)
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
