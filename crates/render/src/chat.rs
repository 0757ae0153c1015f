//! Draws a page as a short message for a Slack-style webhook.

use itertools::Itertools;
use retopic_model::Severity;

use crate::terminal::harmless;
use crate::{Page, words};

const SUMMARY_LINES: usize = 3;
const NOTES: usize = 5;
/// In bytes. With the counts above, it keeps a message below the 4,000 characters at which Slack splits one.
const LONGEST_LINE: usize = 350;

/// The title, the verdict and the gravest findings.
pub fn digest(page: &Page) -> Vec<String> {
    let notes = page.notes().into_iter().filter(|note| note.severity > Severity::Info).collect_vec();
    let told = notes.iter().take(NOTES).map(|note| {
        let place = note.location.as_ref().map(|at| format!(" ({}:{})", at.file, at.line)).unwrap_or_default();
        format!("{}[{}] {}{place}", note.severity, note.code, note.headline())
    });
    let more = (notes.len() > NOTES).then(|| format!("… and {} more", notes.len() - NOTES));
    let verdict = page.summary.iter().take(SUMMARY_LINES).map(|text| text.text.clone());
    [page.title.clone()].into_iter().chain(verdict).chain(told).chain(more).filter(|line| !line.is_empty()).collect()
}

/// The details go in a code block, where nothing is a mention or a link.
pub fn message(headline: &str, details: &[String]) -> String {
    let line = |line: &String| words::clipped(&harmless(line), LONGEST_LINE).replace('`', "'") + "\n";
    let block =
        if details.is_empty() { String::new() } else { format!("\n```\n{}```", details.iter().map(line).join("")) };
    format!("{headline}{block}").replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    #[test]
    fn details_cannot_leave_their_block_or_call_a_channel() {
        let message = super::message("failed", &["``` <!channel>\n@here & co".into()]);
        assert_eq!(message, "failed\n```\n''' &lt;!channel&gt;\\n@here &amp; co\n```");
    }
}
