//! What `lint` found.

use retopic_model::{LintReport, count};

use super::findings;
use crate::{Detail, Page, Present, Tone};

/// Up to this many findings each get their own line of the manifest. More are told by kind.
const SHOWN_APART: usize = 20;

impl Present for LintReport {
    fn page(&self, detail: Detail) -> Page {
        let mut page = Page::new("Lint");
        if detail == Detail::Full || self.findings.len() <= SHOWN_APART {
            page.risks("", self.findings.iter().flat_map(|finding| findings::blocks([finding], detail)));
        } else {
            page.findings("", &self.findings, detail);
        }
        let (errors, warnings) = findings::errors_and_warnings(&self.findings);
        let checked = format!("Checked {} {}", self.checked, if self.checked == 1 { "entry" } else { "entries" });
        page.summary.push(match (errors, warnings) {
            (0, 0) => Tone::Good.on(format!("{checked}: no errors or warnings.")),
            (0, _) => Tone::Caution.on(format!("{checked}: no errors, {}.", count(warnings, "warning"))),
            _ => Tone::Bad.on(format!("{checked}: {}, {}.", count(errors, "error"), count(warnings, "warning"))),
        });
        if self.baselined > 0 {
            page.summary.push(Tone::Quiet.on(format!("The baseline hides {}.", count(self.baselined, "finding"))));
        }
        if self.fixed > 0 {
            let fixed = count(self.fixed, "mended finding");
            page.summary
                .push(Tone::Good.on(format!("The baseline still lists {fixed}; `--write-baseline` renews it.")));
        }
        page
    }
}
