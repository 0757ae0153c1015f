//! Runs the commands of the example pipelines, as they stand in the files, on a real cluster.
//!
//! The code hosts are stand-ins: a script for `gh`, and a server on loopback for GitLab's API and the webhook.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result};
use retopic_testkit::{NewTopic, Outcome, Run};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::formats::{browse, repository, require_valid_metrics};
use crate::support::{BINARY, Operator};
use crate::web_server::WebServer;

const GH: &str = r#"#!/bin/sh
case "$*" in
    "pr comment 7 --body-file "*) cp "$5" ../comment.md ;;
    "api repos/team/topics/commits/merged/pulls "*) echo reviewed ;;
    "run list "*"--commit reviewed "*) echo 41 ;;
    "run download 41 --name plan") cp ../plan/plan.json . ;;
    *) exit 1 ;;
esac
"#;

#[derive(Clone, Copy)]
pub(crate) enum Host {
    GitHub,
    GitLab,
}

struct Pipeline {
    host: Host,
    jobs: Value,
    manifest: String,
    /// Holds a checkout for each job.
    folder: TempDir,
    server: WebServer,
    variables: Vec<(&'static str, String)>,
}

impl Pipeline {
    fn new(host: Host, binary: &Path, operator: &Operator, domain: &str) -> Result<Self> {
        let example = |path: &str| fs::read_to_string(repository().join("examples").join(path));
        let jobs = match host {
            Host::GitHub => serde_norway::from_str::<Value>(&example("github/topics.yml")?)?["jobs"].take(),
            Host::GitLab => serde_norway::from_str(&example("gitlab/gitlab-ci.yml")?)?,
        };
        let folder = TempDir::new()?;
        fs::write(folder.path().join("gh"), GH)?;
        fs::set_permissions(folder.path().join("gh"), fs::Permissions::from_mode(0o755))?;
        let plan = folder.path().join("plan/plan.json");
        let server = WebServer::start(move |line| gitlab_or_webhook(line, &plan))?;
        let first = [folder.path(), binary.parent().context("no folder")?].map(Path::display);
        let variables = vec![
            ("PATH", format!("{}:{}:{}", first[0], first[1], env::var("PATH")?)),
            ("NO_PROXY", "127.0.0.1".into()),
            ("RETOPIC_BOOTSTRAP_SERVER", operator.cluster.bootstrap()),
            ("RETOPIC_STATE_TOPIC", operator.state_topic.clone()),
            ("GH_REPO", "team/topics".into()),
            ("GITHUB_SHA", "merged".into()),
            ("GITHUB_STEP_SUMMARY", "summary.md".into()),
            ("CI_API_V4_URL", server.url.clone()),
            ("CI_PROJECT_ID", "1".into()),
            ("CI_MERGE_REQUEST_IID", "7".into()),
            ("CI_COMMIT_SHA", "merged".into()),
        ];
        let manifest = example("topics/shop.yaml")?.replace("shop.", &format!("{domain}."));
        Ok(Self { host, jobs, manifest, folder, server, variables })
    }

    /// Runs a job in a checkout of its own, and returns that.
    fn job(&self, name: &str, code: i32) -> Result<PathBuf> {
        let (job, checkout) = (&self.jobs[name], self.folder.path().join(name));
        let _ = fs::remove_dir_all(&checkout);
        fs::create_dir_all(checkout.join("topics"))?;
        fs::write(checkout.join("topics/shop.yaml"), &self.manifest)?;
        fs::write(checkout.join("plan.json"), "committed by mistake")?;
        let outcome = match self.host {
            Host::GitHub => {
                let mut outcomes: Vec<Outcome> = Vec::new();
                for step in job["steps"].as_array().context("no steps")? {
                    let has_failed = outcomes.iter().any(|outcome| outcome.code != Some(0));
                    if let Some(script) = step["run"].as_str().filter(|_| !has_failed || step["if"].is_string()) {
                        outcomes.push(self.bash(script, &[&job["env"], &step["env"]], &checkout)?);
                    }
                }
                outcomes.into_iter().max_by_key(|outcome| outcome.code).context("no commands")?
            }
            Host::GitLab => {
                let lines = [&self.jobs["default"]["before_script"], &job["script"]].into_iter();
                let lines: Vec<_> = lines.filter_map(Value::as_array).flatten().filter_map(Value::as_str).collect();
                self.bash(&lines.join("\n"), &[&job["variables"]], &checkout)?
            }
        };
        outcome.exited(code).with_context(|| format!("in the job {name}"))?;
        Ok(checkout)
    }

    fn bash(&self, script: &str, declared: &[&Value], checkout: &Path) -> Result<Outcome> {
        let mut run = Run::new("bash").args(["-e", "-o", "pipefail", "-c", script]).current_dir(checkout);
        for (name, value) in &self.variables {
            run = run.env(name, value);
        }
        for (name, expression) in declared.iter().filter_map(|each| each.as_object()).flatten() {
            let value = match expression.as_str() {
                Some("${{ secrets.WEBHOOK_URL }}" | "$WEBHOOK_URL") => format!("{}/hook", self.server.url),
                Some("${{ github.event.number }}") => "7".into(),
                _ => String::new(),
            };
            run = run.env(name, value);
        }
        run.run()
    }

    /// Those since the last call.
    fn posts(&self, to: &str) -> Vec<String> {
        let requests = self.server.take_requests().into_iter();
        requests.filter(|request| request.line.ends_with(to)).map(|request| request.body).collect()
    }

    fn comment(&self) -> Result<String> {
        match self.host {
            Host::GitHub => Ok(fs::read_to_string(self.folder.path().join("comment.md"))?),
            Host::GitLab => Ok(self.posts("/notes").concat()),
        }
    }

    fn notified_codes(&self) -> Result<Vec<Value>> {
        self.posts("/hook").iter().map(|post| Ok(serde_json::from_str::<Value>(post)?["exitCode"].take())).collect()
    }
}

fn gitlab_or_webhook(line: &str, plan: &Path) -> (u16, String) {
    let reply = match line.replace("/projects/1/", "").as_str() {
        "POST /hook" | "POST merge_requests/7/notes" => json!({}),
        "GET repository/commits/merged/merge_requests" => json!([{"iid": 7, "state": "merged"}]),
        "GET merge_requests/7" => json!({"head_pipeline": {"id": 41}}),
        "GET pipelines/41/jobs?scope=success" => json!([{"id": 1, "name": "lint"}, {"id": 2, "name": "plan"}]),
        "GET jobs/2/artifacts/plan.json" => return fs::read_to_string(plan).map_or((404, "{}".into()), |it| (200, it)),
        _ => return (404, "{}".into()),
    };
    (200, reply.to_string())
}

/// Takes the example manifest, with its topics named `DOMAIN.…`, from drift to done. Returns the folder of the jobs.
pub(crate) fn deliver(host: Host, binary: &Path, domain: &str) -> Result<TempDir> {
    let operator = Operator::shared();
    let (oracle, [orders, customers]) = (operator.oracle, ["orders", "customers"].map(|it| format!("{domain}.{it}")));
    oracle.create_topics(&[NewTopic::new(&orders, 6, 3)])?;
    let mut pipeline = Pipeline::new(host, binary, &operator, domain)?;

    assert!(pipeline.job("drift", 3)?.join("drift.html").exists());
    let unreviewed = pipeline.job("apply", 2).context("a merge with no reviewed plan")?;
    assert!(!unreviewed.join("plan.json").exists());
    assert_eq!(pipeline.notified_codes()?, [3, 2]);

    let wanted = pipeline.manifest.clone();
    pipeline.manifest = wanted.replace("partitions: 12", "partitions: 3").replace("owner: accounts", "");
    pipeline.job("lint", 3)?;
    pipeline.job("plan", 4)?;
    assert!(pipeline.comment()?.contains("**error** `shrink`"));

    pipeline.manifest = wanted;
    pipeline.job("lint", 0)?;
    pipeline.job("plan", 0)?;
    assert!(pipeline.comment()?.contains(&format!("| change | {orders} | 6 → 12 | 3 |")));

    let checkout = pipeline.job("apply", 0)?;
    let topics = oracle.wait_until_in_sync(&[&orders, &customers])?;
    assert_eq!([&orders, &customers].map(|name| topics[name].partitions.len()), [12, 6]);
    assert_eq!(topics[&customers].factor(), Some(3));
    assert!(fs::read_to_string(checkout.join("report.html"))?.contains("Done and verified"));
    assert_eq!(fs::read_dir(checkout.join(".retopic/runs"))?.count(), 1);
    oracle.wait_for_metadata()?;
    pipeline.job("drift", 0)?;
    assert_eq!(pipeline.notified_codes()?, [0]);
    Ok(pipeline.folder)
}

#[test]
fn the_github_workflow_delivers_a_change_and_a_report_with_its_timeline() -> Result<()> {
    let folder = deliver(Host::GitHub, BINARY.as_ref(), "github")?;
    assert!(
        fs::read_to_string(folder.path().join("apply/summary.md"))?.contains("| applied | github.orders | 6 → 12 |")
    );
    let view = &browse(folder.path(), &["open=apply/report.html"])?[0];
    let lanes: Vec<u32> = serde_json::from_value(view["laneEnds"].clone())?;
    assert!(lanes.len() == 2 && lanes.is_sorted() && lanes[1] > 500, "{view}");
    Ok(())
}

#[test]
fn the_gitlab_pipeline_delivers_a_change() -> Result<()> {
    let folder = deliver(Host::GitLab, BINARY.as_ref(), "gitlab")?;
    assert_eq!(fs::read_to_string(folder.path().join("lint/code-quality.json"))?, "[]\n");
    Ok(())
}

#[test]
fn a_run_gives_metrics() -> Result<()> {
    let operator = Operator::shared();
    operator.oracle.create_topics(&[NewTopic::new("metered", 2, 1)])?;
    let run = operator.retopic("apply - --yes --format prometheus").stdin("topics: [{name: metered, partitions: 1}]");
    let metrics = run.run()?.exited(4)?.stdout;
    require_valid_metrics(&metrics)?;
    let has = |start: &str, end: &str| metrics.lines().any(|line| line.starts_with(start) && line.ends_with(end));
    assert!(has("retopic_run_success{", "} 0"), "{metrics}");
    assert!(has("retopic_run_topic_incomplete{", r#"status="blocked",topic="metered"} 1"#), "{metrics}");
    Ok(())
}
