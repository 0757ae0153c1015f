//! Each mistake is refused with its cause and its place.

use crate::{EVERYTHING, errors};

/// The one error that `text` gives has this code and line, and says `words` in its message or next step.
#[track_caller]
fn refused(text: &str, env: Option<&str>, code: &str, line: u32, words: &str) {
    let found = errors(text, env);
    let [error] = &found[..] else { panic!("{text}\n{found:#?}") };
    let said = format!("{} / {}", error.message, error.next_step.as_deref().unwrap_or_default());
    let at = error.location.as_ref().map_or(0, |location| location.line);
    assert!(error.code.as_str() == code && at == line && said.contains(words), "{text}\n{error:#?}");
}

#[test]
fn a_mistake_in_a_topic_names_its_cause_and_line() {
    for (field, code, words) in [
        ("partitons: 3", "unknown-field", "did you mean `partitions`?"),
        ("replicas: 3", "unknown-field", "did you mean `replicationFactor`?"),
        ("retention.ms: 3d", "unknown-field", "move it under `config:`"),
        ("match: 'a*'", "unknown-field", "either `name` or `match`"),
        ("name: b", "duplicate", "the first is at topics.yaml:2"),
        ("Name: b", "duplicate", "the first is at topics.yaml:2"),
        ("partitions: many", "bad-value", "`partitions`: `many` is not a whole number"),
        ("partitions: 1.5", "bad-value", "not a whole number"),
        ("partitions: 010", "bad-value", "octal"),
        ("partitions:", "bad-value", "expected a whole number, found nothing"),
        ("partitions: [3]", "bad-value", "found a list"),
        ("partitions: 0", "bad-value", "not from 1 to 1000000"),
        ("replicationFactor: 1e99", "bad-value", "not from 1 to 32767"),
        ("allowCreate: 2", "bad-value", "not `true` or `false`"),
        ("keyOrder: requierd", "bad-value", "did you mean `required`?"),
        ("accept: [shrink]", "bad-value", "`shrink`"),
        ("config: {retention.ms: 10GiB}", "bad-value", "`retention.ms`: `10GiB` is not a duration"),
        ("config: {retention.ms: 1, RETENTION.MS: 2}", "duplicate", "stated twice"),
        ("config: {retention.ms=1}", "bad-value", "write `key: value`"),
        ("config: {retention.ms: {days: 1}}", "bad-value", "found a map"),
        ("producers: [{principal: app}]", "bad-value", "as in `User:app`"),
        ("producers: [{principal: 'CN=app,O=a:b'}]", "bad-value", "as in `User:CN=app,O=a:b`"),
        ("producers: [{principal: 'User: app'}]", "bad-value", "space after the colon"),
        ("producers: [{name: app, group: g}]", "unknown-field", "only a consumer"),
        ("consumers: [{name: app, state: absent}]", "bad-value", "needs the `principal`"),
        ("producers: [{principal: 'User:a'}, {principal: 'User:a', state: absent}]", "conflict", "granted and revoked"),
        ("workload: {peakThroughput: 50}", "bad-value", "has no unit"),
        ("owner: ${team}", "environment", "unknown variable `${team}`"),
        ("owner: ${env}", "environment", "pass `--env NAME`"),
        ("owner: !Ref team", "syntax", "the tag `!Ref`"),
        ("owner: {{ team }}", "syntax", "render it first"),
        ("coPartitionedWith: [b.${env}]", "syntax", "needs quotes"),
    ] {
        refused(&format!("topics:\n  - name: a\n    {field}\n"), None, code, 3, words);
    }
}

#[test]
fn a_mistake_in_the_whole_names_its_cause_and_line() {
    for (text, code, line, words) in [
        ("", "empty-manifest", 0, "no topics in topics.yaml"),
        ("# later\ntopics: []", "empty-manifest", 0, "empty"),
        ("- name: a", "bad-value", 1, "a map with `topics:`"),
        ("topics:\n\t- name: a", "syntax", 2, "tab"),
        ("topics:\n- a", "bad-value", 2, "`- name: orders`"),
        ("topics:\n- partitions: 1", "bad-value", 2, "needs a `name` or a `match`"),
        ("topics:\n- name: logs.*", "bad-value", 2, "a pattern goes in `match`"),
        ("topics:\n- name: a\n---\ntopics:\n- name: a", "duplicate", 5, "the first is at topics.yaml:2"),
        ("defaults: {}\n---\ndefaults: {}", "duplicate", 3, "`defaults` is stated twice"),
        ("defaults: {state: absent}", "unknown-field", 1, "about one topic"),
        ("topics:\n- match: ''", "bad-value", 2, "cannot be empty"),
        ("topics:\n- match:\n  owner: a", "bad-value", 2, "found nothing"),
        ("topics:\n- match: *.logs", "syntax", 2, "needs quotes"),
        ("topics:\n- {match: 'a*', partitions: 3}", "unknown-field", 2, "never creates or grows"),
        ("topics:\n- {match: 'a*', state: absent}", "unknown-field", 2, "about one topic"),
        ("cluster: {id: ''}", "bad-value", 1, "cannot be empty"),
        ("cluster: {excludeBrokers: [-1]}", "bad-value", 1, "not from 0"),
        ("policy: {naming: '<a><b>'}", "bad-value", 1, "separator"),
        ("policy: {partitions: {min: 9, max: 3}}", "bad-value", 1, "above `max`"),
        ("policy: {severity: {min-irs: off}}", "bad-value", 1, "did you mean `min-isr`?"),
        ("format: retopic.snapshot", "bad-value", 1, "not a manifest"),
        ("cluster:\n  id:\u{a0}a", "bad-value", 2, "no-break space"),
        ("defaults:\u{a0}{}\ntopics: []", "syntax", 2, "line 1 has a no-break space"),
        ("// ours\n{\n\"topics\": []}", "syntax", 3, "a comment starts with `#`"),
        ("```yaml\ntopics: []\n```", "syntax", 1, "Markdown fence"),
        ("policy: {file: client.properties}", "bad-value", 1, "ends in .yaml"),
        ("topics: &a [*a]", "syntax", 1, "its own anchor"),
    ] {
        refused(text, None, code, line, words);
    }
}

#[test]
fn the_environment_must_be_one_that_the_manifest_knows() {
    refused(EVERYTHING, Some("prdo"), "environment", 12, "did you mean `--env prod`?");
    refused(EVERYTHING, None, "environment", 12, "one of test, prod");
    refused("topics: [{name: a}]", Some("prod"), "environment", 0, "no `environments`");
    refused("topics: [{name: 'a${env}'}]", Some(""), "environment", 0, "cannot name an environment");
    refused("environments:\n  a: {}\n  b: {defaults: {partitions: x}}", Some("a"), "bad-value", 3, "`x`");
}

#[test]
fn every_error_comes_in_one_run_with_its_source_line() {
    let found = errors("topics:\n- name: é\n  partitions: x\n- name: b\n  ownr: me\n- name: b\n", None);
    let lines: Vec<_> =
        found.iter().map(|error| error.location.as_ref().unwrap()).map(|at| (at.line, &*at.source)).collect();
    assert_eq!(lines, [(2, "- name: é"), (3, "  partitions: x"), (5, "  ownr: me"), (6, "- name: b")]);
}

#[test]
fn errors_past_the_first_hundred_are_counted() {
    let topics: String = (0..5000).map(|index| format!("- {{name: t{index}, partitons: 1}}\n")).collect();
    let found = errors(&format!("topics:\n{topics}"), None);
    assert_eq!((found.len(), found[100].message.as_str()), (101, "4900 more errors are not shown"));
}

#[test]
fn bombs_and_deep_nesting_are_refused() {
    let level = |n: usize| format!("x-{n}: &l{n} [{}]\n", format!("*l{},", n - 1).repeat(9));
    refused(
        &format!("x-0: &l0 lol\n{}", (1..30).map(level).collect::<String>()),
        None,
        "too-large",
        7,
        "aliases expand",
    );
    let chain: String = (1..100).map(|n| format!("x-{n}: &l{n} [*l{}]\n", n - 1)).collect();
    refused(&format!("x-0: &l0 a\n{chain}"), None, "too-large", 33, "32 deep");
    for opening in ["[", "{a: ", "- "] {
        refused(&opening.repeat(100_000), None, "too-large", 1, "32 deep");
    }
}

#[test]
fn a_damaged_manifest_never_panics_and_each_error_shows_its_own_line() {
    let mut random = fastrand::Rng::with_seed(7);
    let pieces =
        ["", "\n", ": ", "- ", "[", "}", "&a ", "*a", "<<: ", "${", "é", "\"", "\t", "---\n", "? ", "|", "\r\n", "-1"];
    for _ in 0..1000 {
        let mut text = EVERYTHING.to_owned();
        for _ in 0..3 {
            let start = text.floor_char_boundary(random.usize(..text.len()));
            let end = text.floor_char_boundary(start + random.usize(..6));
            text.replace_range(start..end, random.choice(pieces).unwrap());
        }
        let found = retopic_manifest::from_text("topics.yaml", &text, Some("prod")).err().unwrap_or_default();
        for at in found.iter().filter_map(|error| error.location.as_ref()) {
            let line = text.lines().nth(at.line as usize - 1).unwrap_or_default();
            assert!(line.contains(&at.source), "{at:?}\n{text}");
        }
    }
}

#[test]
fn a_properties_file_handed_in_by_mistake_is_not_quoted() {
    let text = "ssl.key.password=hunter2\nacks=all\n";
    let imported = retopic_manifest::import(&[crate::files::folder(&[("a.yaml", text.as_bytes())]).path().into()]);
    let said = format!("{:?} {:?}", errors(text, None), imported.unwrap_err());
    assert!(said.contains("plain text") && !said.contains("hunter2"), "{said}");
}
