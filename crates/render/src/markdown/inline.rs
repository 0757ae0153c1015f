//! Plain text as Markdown that shows it and does nothing else.
//!
//! Backslashes are not enough: GitHub and GitLab find mentions, references and emoji after they have parsed the
//! Markdown, everywhere but in code. So each word that is not plainly a word becomes a code span.

use itertools::Itertools;

use crate::terminal::harmless;

const OPENERS: [char; 3] = ['(', '"', '\''];
const CLOSERS: [char; 9] = [')', '"', '\'', '.', ',', ';', ':', '?', '%'];

pub(super) fn text(text: &str) -> String {
    let mut line = words(&harmless(text)).map(word).join(" ");
    let digits = line.bytes().take_while(u8::is_ascii_digit).count();
    let opens_list = digits > 0 && matches!(line[digits..].split(' ').next(), Some("." | ")"));
    if opens_list {
        line.insert(digits, '\\');
    }
    line
}

/// For the inside of an HTML element, where Markdown is not parsed.
pub(super) fn html(text: &str) -> String {
    let text = harmless(text);
    let draw = |each: &str| {
        let is_prose = word(each) == each && !each.contains('`');
        let unquoted = each.strip_prefix('`').and_then(|each| each.strip_suffix('`')).unwrap_or(each);
        maud::html! { @if is_prose { (each) } @else { code { (unquoted) } } }.into_string()
    };
    words(&text).map(draw).join(" ")
}

pub(super) fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_backtick_run(text).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.lines().map(harmless).join("\n"))
}

/// What stands between backticks is one word.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let (are_paired, mut in_code) = (text.matches('`').count().is_multiple_of(2), false);
    let ends_word = move |c: char| {
        in_code ^= are_paired && c == '`';
        c == ' ' && !in_code
    };
    text.split(ends_word).filter(|word| !word.is_empty())
}

fn word(word: &str) -> String {
    let rest = word.trim_start_matches(OPENERS);
    let core = rest.trim_end_matches(CLOSERS);
    if core.is_empty() || is_plain(core) {
        return word.into();
    }
    let quoted = core.strip_prefix('`').and_then(|core| core.strip_suffix('`'));
    let inside = quoted.filter(|inside| !inside.is_empty() && !inside.contains('`')).unwrap_or(core);
    let (fence, padding) = ("`".repeat(longest_backtick_run(inside) + 1), if inside.contains('`') { " " } else { "" });
    format!("{}{fence}{padding}{inside}{padding}{fence}{}", &word[..word.len() - rest.len()], &rest[core.len()..])
}

fn is_plain(word: &str) -> bool {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || !c.is_ascii();
    // An underscore is emphasis unless it stands between letters.
    let is_inside_a_word =
        |part: &str| part.starts_with(char::is_alphanumeric) && part.ends_with(char::is_alphanumeric);
    word.starts_with(is_letter)
        && word.chars().all(|c| is_letter(c) || "._-,/=+'".contains(c))
        && (!word.contains('_') || word.split('_').all(is_inside_a_word))
        && !word.contains("www.")
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_stays_prose_and_the_rest_becomes_code() {
        for prose in ["3 topics to change, 0 blocked.", "order_events.v1 (6 → 12): 50% at 50.0 MB/s"] {
            assert_eq!(text(prose), prose);
        }
        for (given, drawn) in [
            ("pass (`--accept a b`).", "pass (`--accept a b`)."),
            ("ask @all, see #12", "ask `@all`, see `#12`"),
            ("/merge\n/close", "`/merge\\n/close`"),
            ("__consumer_offsets", "`__consumer_offsets`"),
            ("a`<b>", "`` a`<b> ``"),
            ("1. www.example.org", "1\\. `www.example.org`"),
        ] {
            assert_eq!(text(given), drawn);
        }
    }

    #[test]
    fn a_summary_sets_only_its_code_as_code() {
        assert_eq!(
            html("For `topics:` of <b> @all"),
            "For <code>topics:</code> of <code>&lt;b&gt;</code> <code>@all</code>"
        );
    }

    #[test]
    fn a_fence_cannot_be_closed_from_inside() {
        assert_eq!(fenced("a\n```\nb"), "````\na\n```\nb\n````");
    }
}
