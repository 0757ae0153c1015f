//! A cluster is exported, linted, edited and applied to a second one, where its ACLs hold for real clients.

use std::fs;
use std::path::PathBuf;

use anyhow::Result;
use retopic_testkit::{Acl, Cluster, Listener, NewTopic, SecurityProtocol};

use crate::support::{Operator, retopic, verdict};

const LISTENER: &str = "apps";
const PLAIN: &str = "org.apache.kafka.common.security.plain.PlainLoginModule required";
const ORDERS: &str = "adopted.orders";
const USERS: &str = "adopted.users";

/// One broker, open to everybody wherever a resource has no ACL. Each user's password is their name.
fn empty_cluster() -> Result<Cluster> {
    let users = format!(r#"{PLAIN} user_shop="shop" user_billing="billing" user_stranger="stranger";"#);
    let listener = Listener::new(LISTENER, SecurityProtocol::SaslPlaintext)
        .setting("sasl.enabled.mechanisms", "PLAIN")
        .setting("plain.sasl.jaas.config", users);
    Cluster::builder()
        .brokers(1)
        .authorizer()
        .setting("allow.everyone.if.no.acl.found", true)
        .listener(listener)
        .start()
}

fn login(cluster: &Cluster, user: &str) -> Result<PathBuf> {
    let path = cluster.folder().join(format!("{user}.properties"));
    let jaas = format!(r#"{PLAIN} username="{user}" password="{user}";"#);
    fs::write(&path, format!("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config={jaas}\n"))?;
    Ok(path)
}

#[track_caller]
fn assert_denied(attempt: Result<()>) {
    let outcome = format!("{attempt:?}");
    assert!(outcome.contains("AuthorizationException"), "{outcome}");
}

#[test]
fn an_export_rebuilds_topics_and_acls_on_an_empty_cluster() -> Result<()> {
    let source = Operator::shared();
    source.oracle.create_topics(&[
        NewTopic::new(ORDERS, 4, 3).config("retention.ms", 259_200_000).config("min.cleanable.dirty.ratio", "0.0001"),
        NewTopic::new(USERS, 2, 3).config("cleanup.policy", "delete, compact").config("retention.ms", i64::MAX),
    ])?;
    let acls = [
        Acl::allow("User:shop", "WRITE", "TOPIC", ORDERS),
        Acl::allow("User:billing", "READ", "TOPIC", ORDERS),
        Acl::allow("User:billing", "READ", "GROUP", "adopted-billing"),
    ];
    source.oracle.create_acls(&acls)?;
    source.oracle.wait_for_metadata()?;
    let exported = source.retopic("export --topic adopted.*").run()?.exited(0)?.stdout;
    source.plan(&exported, "--check", 0)?;

    let target = empty_cluster()?;
    let copier = Operator::on(&target);
    copier.retopic("apply - --yes").stdin(&*exported).run()?.exited(2)?;
    let policy = "policy: {preset: local, require: [owner]}\n";
    retopic("lint -").stdin(format!("{policy}{exported}")).run()?.exited(3)?;
    let edited = format!("{policy}{exported}")
        .replace(&source.oracle.cluster_id()?, &copier.oracle.cluster_id()?)
        .replace("replicationFactor: 3", "replicationFactor: 1\n  allowCreate: true\n  owner: shop");
    retopic("lint -").stdin(&*edited).run()?.exited(0)?;
    copier.apply(&edited, "--accept first-acl", 0)?;

    let copies = copier.oracle.wait_until_in_sync(&[ORDERS, USERS])?;
    assert_eq!((copies[ORDERS].partitions.len(), copies[USERS].partitions.len()), (4, 2));
    assert_eq!(
        copier.oracle.overrides_by_topic(&[ORDERS, USERS])?,
        source.oracle.overrides_by_topic(&[ORDERS, USERS])?
    );
    assert_eq!(copier.oracle.acls()?, acls.into());
    copier.plan(&edited, "--check", 0)?;
    source.plan(&exported, "--check", 0)?;

    let (java, door) = (copier.oracle, target.listener_bootstrap(LISTENER));
    let (shop, billing, stranger) = (login(&target, "shop")?, login(&target, "billing")?, login(&target, "stranger")?);
    java.write_as(&shop, &door, ORDERS)?;
    java.read_as(&billing, &door, ORDERS, "adopted-billing")?;
    assert_denied(java.write_as(&billing, &door, ORDERS));
    assert_denied(java.write_as(&stranger, &door, ORDERS));
    assert_denied(java.read_as(&stranger, &door, ORDERS, "strangers"));

    // The other topic has no ACL yet, so its first one would lock out whoever uses it today.
    let first_acl = format!("topics: [{{name: {USERS}, producers: [{{principal: 'User:shop'}}]}}]");
    assert_eq!(verdict(&copier.apply(&first_acl, "", 4)?, USERS)?, "blocked first-acl");
    java.write_as(&stranger, &door, USERS)?;
    copier.apply(&first_acl, "--accept first-acl", 0)?;
    assert_denied(java.write_as(&stranger, &door, USERS));
    java.write_as(&shop, &door, USERS)?;

    // Taking that ACL away would not shut its holder out, but let everybody in.
    let last_acl = first_acl.replace("'User:shop'", "'User:shop', state: absent");
    assert_eq!(verdict(&copier.apply(&last_acl, "", 4)?, USERS)?, "blocked last-acl");
    copier.apply(&last_acl, "--accept last-acl", 0)?;
    java.write_as(&stranger, &door, USERS)
}
