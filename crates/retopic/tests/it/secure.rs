//! One `client.properties` per mechanism, taken unchanged by both `kafka-topics` and `retopic`.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use retopic_testkit::secure::{ClientSetup, Mechanism, SECRET, SecureCluster};
use retopic_testkit::{Cluster, NewTopic, Outcome, Run};

use crate::support::retopic;

static SECURE: LazyLock<SecureCluster> =
    LazyLock::new(|| SecureCluster::start(Cluster::builder().racks(&["a", "b"])).expect("the cluster starts"));

/// Every password, how each JWT starts, and how each presigned AWS token starts.
const CANARIES: [&str; 3] = [SECRET, "eyJhbGci", "aHR0cHM6Ly9rYWZrYS"];

fn retopic_as(client: &ClientSetup, arguments: &str) -> Run {
    let run = retopic(arguments).args(["-b", &client.bootstrap, "--command-config"]).arg(&client.properties);
    client.env.iter().fold(run, |run, (name, value)| run.env(name, value))
}

fn require_no_secret(bytes: &[u8], place: &str) -> Result<()> {
    let text = String::from_utf8_lossy(bytes);
    ensure!(!CANARIES.iter().any(|canary| text.contains(canary)), "{place} holds a secret:\n{text}");
    Ok(())
}

fn discreetly(run: Run, code: i32) -> Result<Outcome> {
    let outcome = run.run()?.exited(code)?;
    require_no_secret(format!("{}{}", outcome.stdout, outcome.stderr).as_bytes(), "the output")?;
    Ok(outcome)
}

/// Returns how many bytes it searched.
fn search(path: &Path) -> Result<usize> {
    if path.is_dir() {
        return fs::read_dir(path)?.map(|entry| search(&entry?.path())).sum();
    }
    let bytes = fs::read(path)?;
    require_no_secret(&bytes, &path.display().to_string())?;
    Ok(bytes.len())
}

fn apply_and_check(mechanism: Mechanism) -> Result<()> {
    let (client, name, folder) = (SECURE.client(mechanism)?, mechanism.to_string(), tempfile::tempdir()?);
    SECURE.cluster.oracle().create_topics(&[NewTopic::new(&name, 1, 1)])?;
    let manifest =
        format!("topics: [{{name: {name}, partitions: 2, replicationFactor: 2, allowPartitionIncrease: true}}]");
    let state_topic = format!("_state-{name}");
    for arguments in [
        "snapshot",
        "plan - --verbose --out plan.json",
        &format!("apply - --yes --verbose --report json=report.json --state-topic {state_topic}"),
    ] {
        discreetly(retopic_as(&client, arguments).stdin(manifest.as_str()).current_dir(&folder), 0)?;
    }
    ensure!(search(folder.path())? > 0, "the run left no files to search");
    ensure!(search(&SECURE.cluster.folder().join(format!("1.data/{state_topic}-0")))? > 0, "the state topic is empty");

    // The role is tried with STS's stand-in, which only retopic can be pointed at.
    let judge = if mechanism == Mechanism::MskIamRole { SECURE.client(Mechanism::Tls)? } else { client };
    let described = SECURE.kafka_topics(&judge, &["--describe", "--topic", &name])?;
    ensure!(described.contains("PartitionCount: 2\tReplicationFactor: 2"), "{described}");
    Ok(())
}

#[test]
fn apply_works_through_every_mechanism_and_leaks_no_secret() -> Result<()> {
    let mechanisms = [Mechanism::SELF_CONTAINED, Mechanism::KERBEROS, Mechanism::MSK].concat();
    mechanisms.into_iter().try_for_each(|mechanism| apply_and_check(mechanism).context(mechanism))
}

#[test]
fn a_refused_login_exits_1_with_its_cause_and_no_secret() -> Result<()> {
    let wrong = format!("{SECRET}-wrong");
    for (mechanism, variable, value, cause) in [
        (Mechanism::Plain, "PASS", &*wrong, "SASL PLAIN: the broker refused the login"),
        (Mechanism::ScramSha512, "RETOPIC_SASL_PASSWORD", &wrong, "SASL SCRAM-SHA-512: the broker refused"),
        (Mechanism::OAuthClientCredentials, "RETOPIC_SASL_OAUTHBEARER_CLIENT_SECRET", &wrong, "invalid_client"),
        (Mechanism::KerberosTicketCache, "KRB5CCNAME", "MEMORY:empty", "run `kinit`"),
        (Mechanism::KerberosKeytab, "RETOPIC_SASL_KERBEROS_SERVICE_NAME", "other", "no ticket for other@localhost"),
        (Mechanism::MskIam, "AWS_SECRET_ACCESS_KEY", &wrong, "Access denied"),
        (Mechanism::MskIam, "AWS_REGION", "us-east-1", "Access denied"),
        (Mechanism::MskIamOAuth, "AWS_SECRET_ACCESS_KEY", &wrong, "invalid_token"),
        (Mechanism::MskIamRole, "AWS_ACCESS_KEY_ID", "STRANGER", "may not assume the role"),
    ] {
        let run = retopic_as(&SECURE.client(mechanism)?, "snapshot").env(variable, value);
        let stderr = discreetly(run, 1).context(mechanism)?.stderr;
        assert!(stderr.contains(cause), "{mechanism}: {stderr}");
    }
    Ok(())
}

#[test]
fn a_misspelt_security_setting_exits_2_and_connects_nowhere() -> Result<()> {
    let run = retopic(&format!("snapshot -b 127.0.0.1:1 -X sasl.pasword={SECRET}"));
    assert!(discreetly(run, 2)?.stderr.contains("did you mean `sasl.password`?"));
    Ok(())
}
