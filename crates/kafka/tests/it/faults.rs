//! What the driver sends, counted and broken by the proxy.

use std::time::Duration;

use futures::FutureExt;
use retopic_kafka::{ErrorKind, Outcome};
use retopic_model::WriteKind;
use retopic_testkit::{ApiKey, Fault, NewTopic, Result, Rule, Tool};

use crate::admin::new_topic;
use crate::matrix::newest;
use crate::{at, connect, on, verdicts};

fn first_of(bootstrap: &str) -> &str {
    bootstrap.split(',').next().unwrap_or_default()
}

#[tokio::test]
async fn a_write_with_no_reply_is_unknown_and_is_not_sent_again() -> Result<()> {
    let (cluster, proxy) = (newest(), newest().proxy());
    let client = connect(proxy.bootstrap(), &["request.timeout.ms=3000"]).await?;
    for (name, fault) in [("landed", Fault::LoseReply), ("dropped", Fault::DropRequest), ("hung", Fault::Hang)] {
        proxy.add_rule(Rule::first(ApiKey::CreateTopics).fault(fault));
        let outcomes = client.create_topics(&[new_topic(name, 1, 1)]).await;
        assert!(matches!(outcomes[..], [Outcome::Unknown(_)]), "{outcomes:?}");
        assert_eq!(proxy.take_traffic().count(ApiKey::CreateTopics), 1);
    }
    cluster.oracle().wait_until_in_sync(&["landed"])?;
    Ok(())
}

#[tokio::test]
async fn reads_and_appends_go_on_after_a_lost_reply() -> Result<()> {
    let (cluster, proxy) = (newest(), newest().proxy());
    cluster.oracle().create_topics(&[NewTopic::new("repeated", 1, 1)])?;
    let client = connect(proxy.bootstrap(), &[]).await?;
    let apis = [ApiKey::Metadata, ApiKey::Produce, ApiKey::Fetch, ApiKey::ListPartitionReassignments];
    let rules = apis.map(|api| proxy.add_rule(Rule::first(api).fault(Fault::LoseReply)));
    assert_eq!(client.append(&at("repeated", 0), &[("k".into(), None)]).await?, 2);
    assert_eq!(client.read_to_end(&at("repeated", 0), 0).await?.0.len(), 2);
    client.reassignments().await?;
    assert!(rules.iter().all(|fired| fired.get()));
    Ok(())
}

#[tokio::test]
async fn a_dropped_call_leaves_the_connection_in_step() -> Result<()> {
    let proxy = newest().proxy();
    let client = connect(first_of(proxy.bootstrap()), &[]).await?;
    proxy.add_rule(Rule::first(ApiKey::DescribeAcls).fault(Fault::DelayReply(Duration::from_millis(500))));
    assert!(tokio::time::timeout(Duration::from_millis(100), client.acls()).await.is_err());
    assert!(client.create_topics(&[new_topic("abandoned", 1, 1)]).now_or_never().is_none());
    // Spawned, which also shows that a call can move between threads.
    let metadata = tokio::spawn(async move { client.metadata(Some(&[])).await }).await??;
    assert_eq!(metadata.brokers.len(), 2);
    let traffic = proxy.take_traffic();
    assert_eq!((traffic.connections, traffic.count(ApiKey::CreateTopics)), (1, 0));
    Ok(())
}

#[tokio::test]
async fn the_reads_of_a_plan_share_one_round_trip_on_one_connection() -> Result<()> {
    let proxy = newest().proxy();
    proxy.set_round_trip(Duration::from_secs(1));
    let client = connect(first_of(proxy.bootstrap()), &[]).await?;
    let topics: Vec<_> = (0..10_000).map(|n| (format!("wanted-{n}").into(), None)).collect();
    let (metadata, moves, configs) =
        tokio::join!(client.metadata(None), client.reassignments(), client.topic_configs(&topics));
    assert!(metadata.is_ok() && moves.is_ok());
    assert!(configs.iter().all(|config| config.as_ref().is_err_and(|error| error.kind == ErrorKind::UnknownTopic)));
    let traffic = proxy.take_traffic();
    assert_eq!((traffic.connections, traffic.round_trips), (1, 3), "TCP, ApiVersions and the reads");
    Ok(())
}

#[tokio::test]
async fn a_large_write_goes_in_chunks_below_the_controllers_cap() -> Result<()> {
    let proxy = newest().proxy();
    let client = connect(proxy.bootstrap(), &[]).await?;
    let topics: Vec<_> = (0..12).map(|n| new_topic(&format!("wide-{n}"), 999, 1)).collect();
    assert_eq!(verdicts(&client.validate_topics(&topics).await), [None; 12]);
    assert_eq!(proxy.take_traffic().count(ApiKey::CreateTopics), 3);
    Ok(())
}

#[tokio::test]
async fn a_missing_api_is_named_and_spares_the_rest() -> Result<()> {
    let proxy = newest().proxy();
    proxy.hide_api(ApiKey::AlterPartitionReassignments);
    proxy.hide_api(ApiKey::DescribeLogDirs);
    proxy.cap_version(ApiKey::Metadata, 5);
    let client = connect(proxy.bootstrap(), &[]).await?;
    let missing = client.offers(WriteKind::Reassign).unwrap_err();
    assert_eq!(missing.message, "the cluster does not offer the AlterPartitionReassignments API");
    assert_eq!(client.reassign(&[(at("any", 0), None)]).await, [Outcome::Rejected(missing)]);
    assert_eq!(client.log_dirs(&on(&[1]), None).await.remove(0).unwrap_err().kind, ErrorKind::Unsupported);
    assert_eq!(client.rights(&[]).await.unwrap_err().kind, ErrorKind::Unsupported);
    client.offers(WriteKind::CreatePartitions)?;
    assert_eq!(client.metadata(None).await?.brokers.len(), 2);
    Ok(())
}

#[tokio::test]
async fn a_write_over_the_quota_waits_its_turn() -> Result<()> {
    let (cluster, proxy) = (newest(), newest().proxy());
    cluster
        .run_tool(Tool::Configs, &["--alter", "--client", "thrifty", "--add-config", "controller_mutation_rate=10"])?;
    let client = connect(proxy.bootstrap(), &["client.id=thrifty"]).await?;
    // The first takes more than the burst of 110 partitions, and the second pays for it.
    let topics = [new_topic("greedy", 130, 1), new_topic("patient", 1, 1)];
    assert_eq!(verdicts(&client.validate_topics(&topics).await), [None, None]);
    assert!((2..5).contains(&proxy.take_traffic().count(ApiKey::CreateTopics)));
    Ok(())
}

#[tokio::test]
async fn an_append_gets_past_brokers_that_hang() -> Result<()> {
    let (cluster, proxy) = (newest(), newest().proxy());
    cluster.oracle().create_topics(&[NewTopic::new("renewed", 1, 1)])?;
    let client = connect(proxy.bootstrap(), &["request.timeout.ms=16000"]).await?;
    let rules = [ApiKey::Metadata, ApiKey::Produce].map(|api| proxy.add_rule(Rule::first(api).fault(Fault::Hang)));
    assert_eq!(client.append(&at("renewed", 0), &[("k".into(), None)]).await?, 1);
    assert!(rules.iter().all(|fired| fired.get()));
    Ok(())
}
