//! The sizing calculator's arithmetic, and the entry to paste.

use retopic_model::{Size, SizeReport, Sizing, count};

use crate::Column::{Left, Right};
use crate::{Block, Detail, Page, Present, Text, Tone, words};

/// Up to this many topics, a brief page shows the arithmetic of each.
const WORKED_OUT: usize = 3;

impl Present for SizeReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new("Sizing");
        if let [only] = &self.topics[..] {
            page.summary.push(needs(&format!("{} needs", only.name), &self.topics));
        } else {
            page.section("", [overview(&self.topics)]);
            page.summary.push(needs(&format!("{} topics need", self.topics.len()), &self.topics));
        }
        if detail == Detail::Brief && self.topics.len() > WORKED_OUT {
            page.summary.push(Tone::Quiet.on("`--verbose` shows the arithmetic, and what was assumed."));
            return page;
        }
        for sizing in &self.topics {
            let rows = sizing.steps.iter().map(|step| {
                vec![Tone::Plain.cell(step.what), Tone::Quiet.cell(&step.arithmetic), Tone::Strong.cell(&step.result)]
            });
            let table = Block::table(&[Left("STEP"), Left("ARITHMETIC"), Right("RESULT")], rows);
            let notes = sizing.notes.iter().map(|note| Block::Paragraph(Tone::Caution.on(note)));
            page.section(&sizing.name, std::iter::once(table).chain(notes));
        }
        let entries = self.topics.iter().map(|sizing| Block::Verbatim(sizing.entry.clone()));
        page.section("For the manifest's `topics:`", entries);
        page
    }
}

fn overview(topics: &[Sizing]) -> Block {
    let rows = topics.iter().map(|sizing| {
        let consumers = sizing.consumers.map(|number| number.to_string()).unwrap_or_default();
        let texts = [sizing.name.to_string(), consumers, sizing.partitions.to_string(), words::size(sizing.disk_bytes)];
        texts.map(|text| Tone::Plain.cell(text)).to_vec()
    });
    Block::table(&[Left("TOPIC"), Right("CONSUMERS"), Right("PARTITIONS"), Right("DISK")], rows)
}

fn needs(who: &str, topics: &[Sizing]) -> Text {
    let partitions = topics.iter().map(|sizing| sizing.partitions).fold(0, u64::saturating_add);
    let disk: Option<Size> = topics.iter().map(|sizing| sizing.disk_bytes).sum();
    let disk = disk.map(|disk| format!(" and {disk} of disk")).unwrap_or_default();
    Tone::Strong.on(format!("{who} {}{disk}.", count(partitions as usize, "partition")))
}
