//! `--notify`, against a webhook on loopback.

use anyhow::Result;
use retopic_testkit::{Ports, Run};
use serde_json::Value;

use crate::support::retopic;
use crate::web_server::WebServer;

const SECRET: &str = "T0-s3cr3t";
const CLEAN: &str = "topics: [{name: orders, partitions: 3}]";
const OFFENDING: &str = "policy: {preset: production}\ntopics: [{name: orders, replicationFactor: 1}]";

fn notifying(arguments: &str, base: &str) -> Run {
    retopic(arguments).env("RETOPIC_NOTIFY", format!("{base}/{SECRET}?key={SECRET}\n")).env("NO_PROXY", "127.0.0.1")
}

fn only_post(hook: &WebServer) -> Result<Value> {
    let requests = hook.take_requests();
    assert_eq!(requests.len(), 1);
    assert_eq!(requests[0].line, format!("POST /{SECRET}?key={SECRET}"));
    assert!(requests[0].headers.contains(&"content-type: application/json".into()));
    Ok(serde_json::from_str(&requests[0].body)?)
}

#[test]
fn the_post_holds_the_verdict_the_findings_and_the_job() -> Result<()> {
    let hook = WebServer::start(|_| (200, "ok".into()))?;
    notifying("lint -", &hook.url).env("CI_JOB_URL", "https://ci.example/7").stdin(OFFENDING).run()?.exited(3)?;
    let post = only_post(&hook)?;
    assert_eq!((&post["format"], &post["command"]), (&"retopic.outcome".into(), &"lint".into()));
    assert_eq!(post["exitCode"], 3);
    let text = post["text"].as_str().unwrap_or_default();
    assert!(text.starts_with("retopic lint found drift or errors (exit 3): https://ci.example/7\n"), "{text}");
    assert!(text.contains("Checked 1 entry") && text.contains("error[replication-factor] orders"), "{text}");
    Ok(())
}

#[test]
fn a_run_that_cannot_start_is_posted() -> Result<()> {
    let hook = WebServer::start(|_| (200, "ok".into()))?;
    notifying("apply - --yes", &hook.url).stdin("topics: [{name: orders, partitons: 3}]").run()?.exited(2)?;
    assert!(only_post(&hook)?["text"].to_string().contains("unknown-field"));

    let ports = Ports::reserve()?;
    let nobody = format!("127.0.0.1:{}", ports.take()?);
    notifying(&format!("apply - --yes -b {nobody}"), &hook.url).stdin(CLEAN).run()?.exited(1)?;
    let post = only_post(&hook)?;
    assert!(post["exitCode"] == 1 && post["text"].to_string().contains(&nobody), "{post}");
    Ok(())
}

#[test]
fn success_is_posted_unless_only_failures_are_wanted_or_the_url_is_empty() -> Result<()> {
    let hook = WebServer::start(|_| (200, "ok".into()))?;
    notifying("lint - --notify-on failure", &hook.url).stdin(CLEAN).run()?.exited(0)?;
    notifying("lint - --notify=", &hook.url).stdin(CLEAN).run()?.exited(0)?;
    notifying("lint -", &hook.url).stdin(CLEAN).run()?.exited(0)?;
    assert_eq!(only_post(&hook)?["exitCode"], 0);
    Ok(())
}

#[test]
fn a_failed_post_changes_nothing_and_keeps_the_url_secret() -> Result<()> {
    let expected = retopic("lint -").stdin(CLEAN).run()?.stdout;
    let check = |base: &str, reason: &str| -> Result<()> {
        let outcome = notifying("lint -", base).stdin(CLEAN).run()?.exited(0)?;
        assert_eq!(outcome.stdout, expected);
        assert!(outcome.stderr.contains("was not notified") && outcome.stderr.contains(reason), "{outcome}");
        assert!(!outcome.stderr.contains(SECRET), "{outcome}");
        Ok(())
    };
    for (status, attempts) in [(404, 1), (302, 1), (503, 3)] {
        let hook = WebServer::start(move |line| (status, line.into()))?;
        check(&hook.url, &status.to_string())?;
        assert_eq!(hook.take_requests().len(), attempts);
    }
    let ports = Ports::reserve()?;
    let nobody = ports.take()?;
    check(&format!("https://user:{SECRET}@127.0.0.1:{nobody}"), "refused")?;
    let silent = std::net::TcpListener::bind("127.0.0.1:0")?;
    check(&format!("http://{}", silent.local_addr()?), "no answer within 10s")
}

#[test]
fn neither_help_nor_a_bad_url_shows_the_secret() -> Result<()> {
    let help = notifying("apply --help", "https://127.0.0.1").run()?.exited(0)?;
    assert!(help.stdout.contains("RETOPIC_NOTIFY") && !help.stdout.contains(SECRET));
    let refused = notifying("lint -", "127.0.0.1").stdin(CLEAN).run()?.exited(2)?;
    assert!(refused.stderr.contains("is not a URL") && !refused.stderr.contains(SECRET), "{refused}");
    Ok(())
}
