//! TLS and SASL against real listeners. Kerberos and AWS read the process's environment, so the binary's tests
//! cover those, and also show that Kafka's own tools take each of the files.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use retopic_kafka::ErrorKind::{Authentication, Config, Unreachable};
use retopic_kafka::{Client, ClientConfig, ConfigSources, Error, ErrorKind};
use retopic_testkit::secure::{Door, Mechanism, SECRET, SecureCluster};
use retopic_testkit::{Cluster, Result};

use crate::admin::new_topic;
use crate::{on, verdicts};

static SECURE: LazyLock<SecureCluster> =
    LazyLock::new(|| SecureCluster::start(Cluster::builder().brokers(1)).expect("the cluster starts"));

/// In `overrides`, `@name` stands for a file of the PKI and `SECRET` for the password.
async fn connect(mechanism: Option<Mechanism>, door: Option<Door>, overrides: &[&str]) -> Result<Client, Error> {
    let setup = mechanism.map(|mechanism| SECURE.client(mechanism).expect("the files are written"));
    let expand = |text: &&str| match text.split_once('@') {
        Some((key, file)) => format!("{key}{}", SECURE.pki.file(file)),
        None => text.replace("SECRET", SECRET),
    };
    let sources = ConfigSources {
        bootstrap: door.map(|door| SECURE.bootstrap(door)).or(setup.as_ref().map(|setup| setup.bootstrap.clone())),
        command_config: setup.as_ref().map(|setup| setup.properties.clone()),
        overrides: overrides.iter().map(expand).collect(),
        env: setup.map(|setup| setup.env).unwrap_or_default(),
    };
    let client = Client::connect(ClientConfig::load(&sources)?).await?;
    client.metadata(Some(&[])).await?;
    Ok(client)
}

#[track_caller]
fn assert_fails(result: Result<Client, Error>, kind: ErrorKind, cause: &str) {
    let error = result.err().unwrap_or_else(|| panic!("connected, and expected: {cause}"));
    assert!(error.kind == kind && error.message.contains(cause), "expected {cause:?}, got {error:?}");
    assert!(!error.message.contains(SECRET), "{error}");
}

#[tokio::test]
async fn each_mechanism_connects_and_writes() -> Result<()> {
    for &mechanism in Mechanism::SELF_CONTAINED {
        let client =
            connect(Some(mechanism), None, &[]).await.map_err(|error| format!("{mechanism}: {error}")).unwrap();
        assert_eq!(verdicts(&client.create_topics(&[new_topic(&mechanism.to_string(), 1, 1)]).await), [None]);
        client.dedicated().log_dirs(&on(&[1]), None).await.remove(0)?;
    }
    Ok(())
}

#[tokio::test]
async fn every_form_of_store_and_key_works() -> Result<()> {
    let password = "ssl.truststore.password=SECRET";
    for trust in [
        &["ssl.truststore.location=@trust.jks"][..],
        &["ssl.truststore.location=@trust.p12", password],
        &["ssl.truststore.location=@trust-openssl.p12", password],
        &["ssl.truststore.location=@client.jks", password],
        &["ssl.ca.location=@ca.pem"],
        &["ssl.ca.location=@ca.der"],
        &["ssl.ca.location=@broker.pem"],
        &["ssl.ca.location=@ca.pem", "ssl.enabled.protocols=TLSv1.2,TLSv1.1"],
        &["ssl.ca.location=@ca.pem", "ssl.cipher.suites=TLS_AES_128_GCM_SHA256,TLS_RSA_WITH_AES_128_CBC_SHA"],
        &["enable.ssl.certificate.verification=false"],
    ] {
        connect(None, Some(Door::Tls), &[&["security.protocol=ssl"], trust].concat()).await?;
    }
    let (certificate, password) = ("ssl.certificate.location=@client.pem", "ssl.key.password=SECRET");
    let team_ca = format!("ssl.certificate.pem={}", std::fs::read_to_string(SECURE.pki.file("team-ca.pem"))?);
    for identity in [
        &[certificate, "ssl.key.location=@client.key"][..],
        &[certificate, "ssl.key.location=@client-pkcs1.key"],
        &[certificate, "ssl.key.location=@client-aes.key", password],
        &["ssl.keystore.location=@client-legacy.p12", "ssl.keystore.password=SECRET"],
        &["ssl.certificate.location=@team.pem", &team_ca, "ssl.key.location=@team.key"],
    ] {
        connect(Some(Mechanism::Tls), Some(Door::MutualTls), identity).await?;
    }
    let unnamed = ["ssl.truststore.location=@lone.pem", "ssl.endpoint.identification.algorithm="];
    connect(Some(Mechanism::Tls), Some(Door::LoneTls), &unnamed).await?;
    Ok(())
}

#[tokio::test]
async fn a_store_that_cannot_be_used_says_why() {
    let certificate = "ssl.certificate.location=@client.pem";
    for (overrides, cause) in [
        (&["ssl.truststore.password=SECRET?"][..], "trust.jks does not open with the store's password"),
        (&["ssl.truststore.location=@trust.p12", "ssl.truststore.password="], "needs its password"),
        (&["ssl.truststore.password=\"SECRET\""], "the quotes around its password count"),
        (&["ssl.truststore.location=@absent.jks"], "absent.jks: No such file"),
        (&["ssl.truststore.location=@client.key"], "holds no certificate"),
        (&["ssl.truststore.location=@ca.ext"], "is not JKS, PKCS12 or PEM"),
        (&["ssl.keystore.location=@client.p12", "ssl.keystore.password=SECRET?"], "does not open with the store's"),
        (
            &["ssl.keystore.location=@client.jks", "ssl.keystore.password=SECRET"],
            "does not open with `ssl.key.password`",
        ),
        (&[certificate, "ssl.key.location=@client-aes.key"], "is encrypted; set `ssl.key.password`"),
        (&[certificate, "ssl.key.location=@client-3des.key", "ssl.key.password=SECRET?"], "does not open"),
        (&[certificate, "ssl.key.location=@client-old.key"], "openssl pkcs8 -topk8"),
        (&[certificate, "ssl.key.location=@broker.key"], "matches none of the certificates"),
        (&[certificate], "comes with no private key"),
    ] {
        assert_fails(connect(Some(Mechanism::Tls), None, overrides).await, Config, cause);
    }
}

#[tokio::test]
async fn a_certificate_that_does_not_hold_is_refused_with_the_cause() {
    let impostor = "ssl.truststore.location=@impostor-ca.pem";
    for (door, overrides, cause) in [
        (Door::Tls, &["ssl.truststore.location="][..], "unknown CA"),
        (Door::Tls, &[impostor], "unknown CA"),
        (Door::Tls, &[impostor, "ssl.endpoint.identification.algorithm="], "unknown CA"),
        (Door::ClassicTls, &[impostor], "unknown CA"),
        (Door::ClassicTls, &["ssl.truststore.location="], "unknown CA"),
        (Door::ClassicTls, &["ssl.enabled.protocols=TLSv1.3"], "share no version"),
        (Door::LoneTls, &[], "unknown CA"),
        (Door::LoneTls, &["ssl.truststore.location=@lone.pem"], "is not for localhost but for"),
        (Door::ExpiredTls, &["ssl.truststore.location=@expired.p12"], "has expired"),
    ] {
        assert_fails(connect(Some(Mechanism::Tls), Some(door), overrides).await, Authentication, cause);
    }
    let by_number = SECURE.bootstrap(Door::ClassicTls).replace("localhost", "127.0.0.1");
    let trust = format!("ssl.ca.location={}", SECURE.pki.file("ca.pem"));
    assert_fails(crate::connect(&by_number, &["security.protocol=SSL", &trust]).await, Authentication, "is not for");
    // The broker's alert races with its closing of the socket, so the kind varies.
    let anonymous = connect(Some(Mechanism::Tls), Some(Door::MutualTls), &[]).await.err().unwrap();
    assert!(anonymous.message.contains("client certificate"), "{anonymous}");
}

#[tokio::test]
async fn a_mismatch_with_the_listener_names_the_setting() {
    let (tls, plain) = (Some(Mechanism::Tls), Some(Mechanism::Plain));
    let all = "OAUTHBEARER, PLAIN, SCRAM-SHA-256, SCRAM-SHA-512";
    assert_fails(connect(None, Some(Door::Tls), &[]).await, Unreachable, "set `security.protocol` to SSL or SASL_SSL");
    let to_plaintext = crate::connect(&SECURE.cluster.bootstrap(), &["security.protocol=SSL"]).await;
    assert_fails(to_plaintext, Unreachable, "to PLAINTEXT or SASL_PLAINTEXT");
    assert_fails(connect(None, Some(Door::BriefSasl), &[]).await, Authentication, &format!("wants a login with {all}"));
    assert_fails(connect(tls, Some(Door::Sasl), &[]).await, Authentication, "wants a login with");
    assert_fails(connect(plain, Some(Door::Tls), &[]).await, Authentication, "takes no SASL login");
    assert_fails(
        connect(plain, Some(Door::Kerberos), &[]).await,
        Authentication,
        "not enabled that mechanism, only GSSAPI",
    );
}

#[tokio::test]
async fn wrong_credentials_are_refused() -> Result<()> {
    let stolen = SECURE.cluster.folder().join("stolen-token");
    std::fs::write(&stolen, SECRET)?;
    let stolen = format!("sasl.oauthbearer.token.endpoint.url=file:{}", stolen.display());
    for (mechanism, wrong, kind, cause) in [
        (Mechanism::Plain, "sasl.password=SECRET?", Authentication, "SASL PLAIN: the broker refused the login"),
        (Mechanism::ScramSha512, "sasl.password=SECRET?", Authentication, "SASL SCRAM-SHA-512: the broker refused"),
        (
            Mechanism::OAuthClientCredentials,
            "sasl.oauthbearer.client.secret=SECRET?",
            Authentication,
            "(invalid_client)",
        ),
        (Mechanism::OAuthClientCredentials, "https.ca.location=@impostor-ca.pem", Unreachable, "certificate"),
        (Mechanism::OAuthTokenFile, &stolen, Authentication, "invalid_token"),
    ] {
        assert_fails(connect(Some(mechanism), None, &[wrong]).await, kind, cause);
    }
    Ok(())
}

#[tokio::test]
async fn a_password_is_taken_as_it_is() -> Result<()> {
    // SASLprep would turn the ligature into two letters, and Kafka does not.
    SECURE.cluster.oracle().create_scram_user("b,ob", "pä\"ﬁ=s")?;
    connect(Some(Mechanism::ScramSha512), None, &["sasl.username=b,ob", "sasl.password=pä\"ﬁ=s"]).await?;
    Ok(())
}

/// A write on a lapsed login would come back unknown.
#[tokio::test]
async fn writes_go_on_past_the_end_of_logins_and_tokens() -> Result<()> {
    let plaintext = "security.protocol=SASL_PLAINTEXT";
    let scram = connect(Some(Mechanism::ScramSha512), Some(Door::BriefSasl), &[plaintext]).await?;
    let oauth = connect(Some(Mechanism::OAuthClientCredentials), None, &["sasl.oauthbearer.client.id=hasty"]).await?;
    let started = Instant::now();
    while started.elapsed() < Duration::from_secs(9) {
        for client in [&scram, &oauth] {
            assert_eq!(verdicts(&client.validate_topics(&[new_topic("steady", 1, 1)]).await), [None]);
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    Ok(())
}

/// On a cluster of its own, since the proxy counts every client's traffic.
#[tokio::test]
async fn a_scram_login_takes_six_round_trips_and_a_wrong_one_is_tried_once() -> Result<()> {
    let pki = retopic_testkit::secure::Pki::new()?;
    let cluster = Cluster::builder().brokers(1).listener(pki.scram_listener("SCRAM").behind_proxy()).start()?;
    let mut sources = ConfigSources {
        bootstrap: Some(cluster.listener_bootstrap("SCRAM")),
        command_config: Some(pki.scram_client(&cluster)?),
        ..ConfigSources::default()
    };
    let proxy = cluster.proxy();
    proxy.set_round_trip(Duration::from_millis(200));
    Client::connect(ClientConfig::load(&sources)?).await?;
    let traffic = proxy.take_traffic();
    assert_eq!((traffic.connections, traffic.round_trips), (1, 6));

    sources.overrides.push("sasl.password=wrong".into());
    assert_fails(Client::connect(ClientConfig::load(&sources)?).await, Authentication, "refused the login");
    assert_eq!(proxy.take_traffic().connections, 1);
    Ok(())
}
