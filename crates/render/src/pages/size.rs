//! The sizing calculator's arithmetic, and the entry to paste.

use retopic_model::{SizeReport, count};

use crate::Column::{Left, Right};
use crate::{Block, Detail, Page, Present, Tone};

impl Present for SizeReport {
    fn page(&self, _: Detail) -> Page {
        let mut page = Page::new("Sizing");
        for sizing in &self.topics {
            let rows = sizing.steps.iter().map(|step| {
                vec![Tone::Plain.cell(step.what), Tone::Quiet.cell(&step.arithmetic), Tone::Strong.cell(&step.result)]
            });
            let table = Block::table(&[Left("STEP"), Left("ARITHMETIC"), Right("RESULT")], rows);
            let notes = sizing.notes.iter().map(|note| Block::Paragraph(Tone::Caution.on(note)));
            page.section(&sizing.name, std::iter::once(table).chain(notes));
            let disk = sizing.disk_bytes.map(|disk| format!(" and {disk} of disk")).unwrap_or_default();
            let partitions = count(sizing.partitions as usize, "partition");
            page.summary.push(Tone::Strong.on(format!("{} needs {partitions}{disk}.", sizing.name)));
        }
        let entries = self.topics.iter().map(|sizing| Block::Verbatim(sizing.entry.clone()));
        page.section("For the manifest's `topics:`", entries);
        page
    }
}
