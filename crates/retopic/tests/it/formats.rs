//! Each format, judged by a program that reads it: GitHub's Markdown parser, Chromium and promtool.

use std::fs;
use std::path::Path;

use anyhow::Result;
use retopic_testkit::Run;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::retopic;

/// Means something in HTML, Markdown, a table, a metric label and a workflow command.
const MARKUP: &str = "<img src=x onerror=alert(1)></script> **b** [l](x) a\\|b \"q\" @all #1 www.example.org %0A `";

pub(crate) fn repository() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."))
}

/// What Chromium showed after each action. `crates/render/web/browse.js` lists the actions.
pub(crate) fn browse(folder: &Path, actions: &[&str]) -> Result<Vec<Value>> {
    let script = repository().join("crates/render/web/browse.js");
    let seen = Run::new("node").arg(script).args(actions).current_dir(folder).run()?.exited(0)?.json()?;
    assert_eq!(seen["trouble"], json!([]));
    Ok(serde_json::from_value(seen["views"].clone())?)
}

pub(crate) fn require_valid_metrics(text: &str) -> Result<()> {
    Run::new("promtool").args(["check", "metrics"]).stdin(text).run()?.exited(0)?;
    let manual = fs::read_to_string(repository().join("docs/pipelines.md"))?;
    for name in text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.strip_suffix(" gauge")) {
        assert!(manual.contains(&format!("`{name}`")), "docs/pipelines.md lacks {name}");
    }
    Ok(())
}

/// A snapshot in which topic `tN` has N MB on brokers 1 and 2, and a manifest that raises each factor. The manifest
/// also asks `t0` to shrink, and every tenth topic to grow without leave, each by another number.
struct Fleet(TempDir);

impl Fleet {
    fn new(topics: usize) -> Result<Self> {
        let brokers = [(1, "a"), (2, "b"), (3, MARKUP)].map(|(id, rack)| json!({"id": id, "rack": rack}));
        let topic = |n: usize| {
            let partition =
                |id| json!({"id": id, "leader": 1, "replicas": [1, 2], "isr": [1, 2], "sizeBytes": n * 500_000});
            json!({"name": format!("t{n}"), "partitions": [partition(0), partition(1)]})
        };
        let wanted = |n: usize| match n % 10 {
            0 => format!("- {{name: t{n}, partitions: {}}}\n", n + 1),
            _ => format!("- {{name: t{n}, replicationFactor: 3}}\n"),
        };
        let snapshot = json!({"format": "retopic.snapshot", "version": 1, "clusterId": MARKUP, "brokers": brokers,
            "topics": (0..topics).map(topic).collect::<Vec<_>>()});
        let folder = TempDir::new()?;
        fs::write(folder.path().join("cluster.json"), snapshot.to_string())?;
        fs::write(
            folder.path().join("topics.yaml"),
            format!("topics:\n{}", (0..topics).map(wanted).collect::<String>()),
        )?;
        Ok(Self(folder))
    }

    fn plan(&self, flags: &str) -> Result<String> {
        let run = retopic(&format!("plan topics.yaml --snapshot cluster.json {flags}")).current_dir(self.0.path());
        Ok(run.run()?.exited(4)?.stdout)
    }

    fn health(&self, flags: &str) -> Result<String> {
        let run = retopic(&format!("health --snapshot cluster.json {flags}")).current_dir(self.0.path());
        Ok(run.run()?.exited(0)?.stdout)
    }
}

fn as_github_draws(markdown: &str) -> Result<String> {
    let extensions = ["table", "autolink", "strikethrough", "tasklist"].into_iter().flat_map(|name| ["-e", name]);
    Ok(Run::new("cmark-gfm").arg("--unsafe").args(extensions).stdin(markdown).run()?.exited(0)?.stdout)
}

/// The text of some HTML, less the elements named `skipped`.
fn text_of(html: &str, skipped: &str) -> String {
    let pieces = html.split('<').filter_map(|piece| piece.split_once('>'));
    let text: String = pieces.filter(|(tag, _)| *tag != skipped).map(|(_, text)| text).collect();
    text.replace("&lt;", "<").replace("&gt;", ">").replace("&quot;", "\"").replace("&amp;", "&")
}

fn assert_in_order(text: &str, parts: &[&str]) {
    let places: Vec<_> = parts.iter().map(|part| text.find(part)).collect();
    assert!(places[0].is_some() && places.is_sorted(), "{parts:?} are at {places:?} in\n{text}");
}

#[test]
fn markdown_leads_with_the_risks_and_keeps_text_as_text() -> Result<()> {
    let html = as_github_draws(&Fleet::new(4)?.plan("--format markdown")?)?;
    assert_in_order(&html, &["3 topics to change", "<h4>Blocked", "<code>shrink", "<table>", "<summary>Moves (6)"]);
    assert_eq!(text_of(&html, "").matches(MARKUP).count(), 2, "the title and a cell, in {html}");
    assert!(!["<img", "</script", "<a ", "<strong>b<"].iter().any(|tag| html.contains(tag)), "{html}");
    assert!(!text_of(&html, "code").contains(['@', '#']), "{html}");
    Ok(())
}

#[test]
fn markdown_cuts_the_moves_before_it_groups_the_topics() -> Result<()> {
    let markdown = Fleet::new(700)?.plan("--format markdown")?;
    assert_in_order(&markdown, &["| t699 |", "<summary>Moves (1260)", "more, which the `html`", "<summary>Brokers"]);
    Ok(())
}

#[test]
fn ten_thousand_topics_fit_a_comment_and_a_browser() -> Result<()> {
    let fleet = Fleet::new(10_000)?;
    let brief = fleet.plan("--format markdown --report html=plan.html")?;
    let full = fleet.plan("--format markdown --verbose")?;
    assert!(brief.contains("t1 and 8999 more") && full.contains("more, which the `html`"));
    for markdown in [brief, full] {
        assert!(markdown.len() <= 65_536, "{} bytes", markdown.len());
        let html = as_github_draws(&markdown)?;
        assert_in_order(&html, &["9000 topics to change, 1000 blocked", "growth-not-allowed", "<summary>Brokers (3)"]);
        assert_eq!(html.matches("<details>").count(), html.matches("</details>").count());
    }

    let actions = ["open=plan.html", "press=Show more", "sort=To copy", "sort=To copy", "filter=T9999 change"];
    let views = browse(fleet.0.path(), &actions)?;
    let topics = |view: usize| &views[view]["tables"][1];
    assert!(views[0]["text"].to_string().contains("50 of 10000"));
    assert_eq!(topics(0).as_array().map(Vec::len), Some(50));
    assert!(views[1]["text"].to_string().contains("200 of 1000"), "the findings come first");
    assert_eq!(topics(2)[0][4], "10.0 GB");
    assert_eq!(topics(3)[0][0], "blocked");
    assert_eq!(topics(4), &json!([["change", "t9999", "2", "2 → 3", "10.0 GB"]]));
    Ok(())
}

#[test]
fn html_draws_charts_in_light_and_dark_and_keeps_text_as_text() -> Result<()> {
    let fleet = Fleet::new(4)?;
    fleet.plan("--report html=plan.html")?;
    fleet.health("--report html=health.html")?;
    let views = browse(fleet.0.path(), &["open=plan.html", "scheme=dark", "width=400", "open=health.html"])?;
    let text = views[0]["text"].as_str().unwrap_or_default();
    assert_in_order(text, &[MARKUP, "3 topics to change", "Blocked", "Brokers", "Moves"]);
    assert_eq!(views[0]["tables"][0][2][1], MARKUP);
    // Brokers 1 and 2 keep their 8 replicas, and broker 3 goes from none to 6.
    assert_eq!(views[0]["charts"][0], json!({"title": "Replicas, by broker", "heights": [119, 119, 119, 119, 0, 89]}));
    assert_eq!([&views[0]["background"], &views[1]["background"]], ["rgb(255, 255, 255)", "rgb(18, 22, 27)"]);
    assert_eq!(views[2]["overflows"], false);
    assert_eq!(views[3]["charts"][1], json!({"title": "Leaders, by broker", "heights": [119, 0, 0]}));
    Ok(())
}

#[test]
fn html_charts_the_key_load_of_each_partition() -> Result<()> {
    let folder = TempDir::new()?;
    fs::write(folder.path().join("keys.txt"), (0..1000).map(|key| format!("user-{key}\n")).collect::<String>())?;
    let impact = retopic("impact orders --keys keys.txt --from 3 --partitions 6 --partitioner murmur2");
    impact.arg("--report=html=impact.html").current_dir(folder.path()).run()?.exited(0)?;
    let view = &browse(folder.path(), &["open=impact.html"])?[0];
    assert_in_order(view["text"].as_str().unwrap_or_default(), &["Partitioner: murmur2", "Now, by partition"]);
    let heights = |chart: usize| serde_json::from_value::<Vec<u32>>(view["charts"][chart]["heights"].clone());
    // Each of three partitions has about a third of the keys, and each of six half of that.
    assert_eq!(heights(0)?.iter().filter(|height| **height > 90).count(), 3, "{view}");
    assert_eq!(heights(1)?.iter().filter(|height| (40..80).contains(*height)).count(), 6, "{view}");
    Ok(())
}

#[test]
fn promtool_takes_the_metrics_and_the_alert_rules() -> Result<()> {
    let fleet = Fleet::new(4)?;
    let metrics = fleet.plan("--format prometheus")? + &fleet.health("--format prometheus")?;
    require_valid_metrics(&metrics)?;
    let short = metrics.replace(&format!("cluster_id={}", json!(MARKUP)), "…");
    for line in [
        r#"retopic_plan_topics{…,status="change"} 3"#,
        r#"retopic_plan_topics{…,status="unchanged"} 0"#,
        r#"retopic_plan_topic_drift{…,status="blocked",topic="t0"} 1"#,
        "retopic_plan_copy_bytes{…} 6000000",
        r#"retopic_health_broker_leaders{broker="1",…,rack="a"} 8"#,
    ] {
        assert!(short.lines().any(|each| each == line), "no {line} in\n{short}");
    }
    assert!(!metrics.contains("disk_used_ratio"), "unknown is not zero");

    let rules = repository().join("examples/prometheus");
    Run::new("promtool").args(["test", "rules", "alerts.test.yml"]).current_dir(&rules).run()?.exited(0)?;
    let rules = fs::read_to_string(rules.join("alerts.yml"))?;
    let names = rules.split(|c: char| !c.is_ascii_lowercase() && c != '_');
    for name in names.filter(|name| name.starts_with("retopic_plan") || name.starts_with("retopic_health")) {
        assert!(metrics.contains(&format!("\n{name}{{")), "the rules use {name}");
    }
    Ok(())
}

#[test]
fn findings_and_mistakes_become_annotations() -> Result<()> {
    let folder = TempDir::new()?;
    let lint = |manifest: &str, format: &str, code| {
        fs::write(folder.path().join("a,b.yaml"), manifest)?;
        retopic(&format!("lint ./a,b.yaml --format {format}")).current_dir(folder.path()).run()?.exited(code)
    };
    let offending = "policy: {require: [owner, description]}\ntopics:\n  - name: orders\n  - name: payments\n";
    let github = lint(offending, "github", 3)?.stdout;
    assert!(github.contains("::error file=a%2Cb.yaml,line=4,col=11,title=missing-field::payments: "), "{github}");

    let gitlab: Vec<Value> = serde_json::from_value(lint(offending, "gitlab", 3)?.json()?)?;
    assert_eq!(gitlab[0]["location"], json!({"path": "a,b.yaml", "lines": {"begin": 3}}));
    assert_eq!([&gitlab[0]["check_name"], &gitlab[0]["severity"]], ["missing-field", "major"]);
    let fingerprints = |issues: &[Value]| issues.iter().map(|it| it["fingerprint"].to_string()).collect::<Vec<_>>();
    let moved: Vec<Value> = serde_json::from_value(lint(&format!("\n\n{offending}"), "gitlab", 3)?.json()?)?;
    assert_eq!(fingerprints(&gitlab), fingerprints(&moved));
    assert!(itertools::Itertools::all_unique(&mut fingerprints(&gitlab).iter()));

    let mistaken = "topics:\n  - name: orders\n    \"x%0A\\n::notice::y\": 1\n";
    let github = lint(mistaken, "github", 2)?.stdout;
    assert_eq!(github.lines().count(), 1, "{github}");
    assert!(github.starts_with("::error file=a%2Cb.yaml,line=3,") && github.contains("x%250A"), "{github}");
    assert_eq!(lint(mistaken, "gitlab", 2)?.json()?[0]["check_name"], "unknown-field");
    Ok(())
}

#[test]
fn a_report_that_cannot_be_written_is_refused_before_the_cluster_is_named() -> Result<()> {
    let folder = TempDir::new()?;
    std::os::unix::fs::symlink("missing/report.html", folder.path().join("link"))?;
    for (flags, code, reason) in [
        ("--report html=missing/report.html", 1, "missing/report.html: cannot be written: its folder does not exist"),
        ("--report html=link", 1, "link: cannot be written: its folder does not exist"),
        ("--report html=new/", 1, "new/: cannot be written"),
        ("--report html=report --report markdown=./report", 2, "two reports"),
        ("--format github", 2, "no format `github`"),
    ] {
        let apply = retopic(&format!("apply - --yes {flags}")).current_dir(folder.path());
        let refused = apply.stdin("topics: [{name: a}]").run()?.exited(code)?;
        assert!(refused.stderr.contains(reason), "{refused}");
    }
    Ok(())
}
