//! Posts a command's outcome to a webhook. Its URL is a secret: no message holds more of it than the host.

use std::sync::OnceLock;
use std::time::Duration;
use std::{env, iter};

use reqwest::{StatusCode, Url};
use retopic_engine::{Error, Result};
use retopic_model::Document;
use retopic_render::{Detail, Present, Problems, chat};
use serde::Serialize;

use crate::console;
use crate::exit::Exit;

/// For all attempts together.
const DEADLINE: Duration = Duration::from_secs(10);
const RETRIES: usize = 2;
const PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum When {
    Always,
    /// Any exit code but 0
    Failure,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Notify {
    /// Post the outcome to a Slack-style webhook; the variable keeps the URL out of process lists
    // Text, because clap would quote a value that it cannot parse.
    #[arg(long, global = true, env = "RETOPIC_NOTIFY", hide_env_values = true, value_name = "URL")]
    notify: Option<String>,
    /// Which outcomes to post
    #[arg(long, global = true, value_name = "WHEN", default_value = "always", ignore_case = true)]
    notify_on: When,
    #[arg(skip)]
    result: OnceLock<Vec<String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    text: String,
    command: &'a str,
    exit_code: u8,
    details: Vec<String>,
    job: Option<String>,
}

impl Document for Outcome<'_> {
    const FORMAT: &'static str = "retopic.outcome";
    const VERSION: u32 = 1;
}

impl Notify {
    /// Keeps the gist of a command's result for the message.
    pub(crate) fn remember(&self, result: &dyn Present) {
        if self.notify.is_some() {
            self.result.get_or_init(|| chat::digest(&result.page(Detail::Brief)));
        }
    }

    /// Runs a command, explains its error and posts its outcome.
    pub(crate) async fn after(&self, name: &str, command: impl Future<Output = Result<Exit>>) -> Exit {
        let url = match self.url() {
            Ok(url) => url,
            Err(error) => return crate::exit::explain(error),
        };
        let (exit, cause) = match command.await {
            Ok(exit) => (exit, Vec::new()),
            Err(error) => {
                let cause = cause(&error);
                (crate::exit::explain(error), cause)
            }
        };
        if let Some(url) = url.filter(|_| exit != Exit::Done || self.notify_on == When::Always) {
            let details = self.result.get().into_iter().flatten().cloned().chain(cause).collect();
            let posted = tokio::time::timeout(DEADLINE, post(&url, &outcome(name, exit, details))).await;
            if let Err(reason) = posted.unwrap_or_else(|_| Err(format!("no answer within {DEADLINE:?}"))) {
                let host = url.host_str().unwrap_or_default();
                console::say(&format!("warning: the webhook at {host} was not notified: {reason}"));
            }
        }
        exit
    }

    /// A secret that a pipeline lacks arrives as an empty variable.
    fn url(&self) -> Result<Option<Url>> {
        let Some(text) = self.notify.as_deref().map(str::trim).filter(|text| !text.is_empty()) else { return Ok(None) };
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let refusal = "`--notify` or RETOPIC_NOTIFY is not a URL that starts with https:// or http://";
        url.map(Some).ok_or_else(|| Error::Usage(refusal.into()))
    }
}

fn cause(error: &Error) -> Vec<String> {
    let findings = match error {
        Error::Input(findings) | Error::Stale(findings) => chat::digest(&Problems(findings).page(Detail::Brief)),
        _ => Vec::new(),
    };
    error.to_string().lines().take(3).map(Into::into).chain(findings).collect()
}

fn outcome(command: &str, exit: Exit, details: Vec<String>) -> Outcome<'_> {
    let verdict = match exit {
        Exit::Done => "succeeded",
        Exit::CouldNotRun => "could not run",
        Exit::BadInput => "refused its input",
        Exit::Findings => "found drift or errors",
        Exit::NotComplete => "is blocked or not complete",
        Exit::Conflict => "met another run or a stale plan",
        Exit::Interrupted => "was interrupted",
    };
    let (exit_code, job) = (exit as u8, job());
    let link = job.as_ref().map(|job| format!(": {job}")).unwrap_or_default();
    let text = chat::message(&format!("retopic {command} {verdict} (exit {exit_code}){link}"), &details);
    Outcome { text, command, exit_code, details, job }
}

/// The page of the GitLab or GitHub job that this runs in.
fn job() -> Option<String> {
    let github = || {
        let [server, repository, run] =
            ["GITHUB_SERVER_URL", "GITHUB_REPOSITORY", "GITHUB_RUN_ID"].map(|name| env::var(name).ok());
        Some(format!("{}/{}/actions/runs/{}", server?, repository?, run?))
    };
    env::var("CI_JOB_URL").ok().or_else(github)
}

async fn post(url: &Url, outcome: &Outcome<'_>) -> std::result::Result<(), String> {
    let mut body = Vec::new();
    outcome.write_json(&mut body).map_err(|error| error.to_string())?;
    // This fails only if there already is one.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
    // A redirect would turn the post into a GET, whose success means nothing.
    let http = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).user_agent("retopic");
    // Plain HTTP must work on a machine that has no root certificates.
    let http = if url.scheme() == "http" { http.tls_certs_only([]) } else { http };
    let http = http.build().map_err(reason)?;
    let mut retries = 0..RETRIES;
    loop {
        let request = http.post(url.clone()).header("Content-Type", "application/json").body(body.clone());
        let status = request.send().await.map_err(reason)?.status();
        if status.is_success() {
            return Ok(());
        }
        let may_pass = status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS;
        if !may_pass || retries.next().is_none() {
            return Err(format!("it answered {status}"));
        }
        tokio::time::sleep(PAUSE).await;
    }
}

fn reason(error: reqwest::Error) -> String {
    let error: &dyn std::error::Error = &error.without_url();
    iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
