//! `retopic health` on real brokers. What it says of a broker that is down is part of the `rebalance` test.

use retopic_testkit::{ApiKey, Cluster, NewTopic, Outcome, Records, Result, Run, wait_for};
use serde_json::{Value, json};

use crate::support::{Operator, retopic};

fn health(bootstrap: &str) -> Run {
    retopic("health -b").arg(bootstrap)
}

fn report(run: Run) -> Result<Value> {
    run.args(["--format", "json"]).run()?.exited(0)?.json()
}

/// What all findings of one code affect.
fn affected(report: &Value, code: &str) -> Vec<String> {
    let findings = report["findings"].as_array().into_iter().flatten().filter(|finding| finding["code"] == code);
    let names = findings.flat_map(|finding| finding["affected"].as_array().into_iter().flatten());
    names.filter_map(Value::as_str).map(String::from).collect()
}

/// One test, since the checks of brokers and of request counts see the whole cluster.
#[test]
fn an_audit_reads_the_whole_cluster_in_a_fixed_number_of_requests() -> Result<()> {
    let builder = Cluster::builder().racks(&["a", "a", "b"]).broker_setting(3, "auto.create.topics.enable", true);
    let cluster = builder.start()?;
    // It has no authorizer, and so no ACLs that an export could miss.
    assert_eq!(Operator::on(&cluster).retopic("export").run()?.exited(0)?.stderr, "");
    finds_weak_topics_and_leftovers(&cluster)?;
    reads_groups_of_both_protocols(&cluster)?;
    needs_no_more_requests_for_more_topics_and_groups(&cluster)?;
    says_what_it_could_not_check(&cluster)
}

fn finds_weak_topics_and_leftovers(cluster: &Cluster) -> Result<()> {
    let oracle = cluster.oracle();
    oracle.create_topics(&[
        NewTopic::assigned("sound", &[[1, 3], [3, 2]]),
        NewTopic::assigned("lone", &[[1]]),
        NewTopic::assigned("lumped", &[[1, 2]]).config("leader.replication.throttled.replicas", "*"),
        NewTopic::assigned("strict", &[[2, 3]]).config("min.insync.replicas", 2),
    ])?;
    oracle.set_broker_configs(2, &[("follower.replication.throttled.rate", Some("1000000"))])?;
    let manifest = "topics: [{name: sound}, {match: 'l*', replicationFactor: 2}]";
    let found = report(health(&cluster.bootstrap()).args(["--manifest", "-"]).stdin(manifest))?;
    assert_eq!(affected(&found, "single-replica"), ["lone"]);
    assert_eq!(affected(&found, "rack-violation"), ["lumped"]);
    assert_eq!(affected(&found, "at-min-isr"), ["strict"]);
    assert_eq!(affected(&found, "leftover-throttle"), ["2", "lumped"]);
    assert_eq!(affected(&found, "auto-create"), ["3"]);
    assert_eq!(affected(&found, "unmanaged"), ["strict"]);
    assert_eq!(affected(&found, "not-checked"), [""; 0]);
    assert_eq!(
        found["racks"],
        json!([{"rack": "a", "offline": 2, "unwritable": 1}, {"rack": "b", "offline": 0, "unwritable": 1}])
    );

    let refused = |run: Run| -> Result<Outcome> { run.run()?.exited(2) };
    let elsewhere =
        health(&cluster.bootstrap()).args(["--manifest", "-"]).stdin("{cluster: {id: other}, topics: [{name: sound}]}");
    assert!(refused(elsewhere)?.stderr.contains("wrong-cluster"));
    assert!(refused(health(&cluster.bootstrap()).args(["--topic", "nothing*"]))?.stderr.contains("matches no topic"));
    Ok(())
}

fn reads_groups_of_both_protocols(cluster: &Cluster) -> Result<()> {
    let oracle = cluster.oracle();
    oracle.produce("sound", Records::count(3_000).in_partition(1))?;
    oracle.commit_offsets("stopped", "sound", &[0, 500])?;
    let mut members = Vec::new();
    for protocol in ["classic", "classic", "consumer", "consumer"] {
        members.push(oracle.start_consumer(protocol, &["lone"], &[("group.protocol", protocol)])?);
    }
    let found = wait_for("both groups to settle", || {
        let found = report(health(&cluster.bootstrap()))?;
        Ok((affected(&found, "idle-members").len() == 2).then_some(found))
    })?;
    assert_eq!(affected(&found, "group-stopped"), ["stopped"]);
    assert_eq!(affected(&found, "lag-skew"), ["stopped"]);
    assert_eq!(found["groups"][0]["lag"], 2_500);
    assert_eq!(found["groups"][0]["furthestBehind"], json!({"topic": "sound", "partition": 1, "lag": 2_500}));
    for group in [&found["groups"][1], &found["groups"][2]] {
        assert_eq!((&group["kind"], &group["members"], &group["idleMembers"]), (&group["id"], &json!(2), &json!(1)));
    }
    let narrowed = report(health(&cluster.bootstrap()).args(["--topic", "sound"]))?;
    assert_eq!((&narrowed["topics"], narrowed["groups"].as_array().map(Vec::len)), (&json!(1), Some(1)));
    Ok(())
}

fn needs_no_more_requests_for_more_topics_and_groups(cluster: &Cluster) -> Result<()> {
    let (oracle, proxy) = (cluster.oracle(), cluster.proxy());
    let mut requests = Vec::new();
    // The first batch already gives every broker partitions to lead and groups to coordinate.
    for batch in [0..10, 10..50] {
        let names: Vec<_> = batch.map(|index| format!("many-{index}")).collect();
        oracle.create_topics(&Vec::from_iter(names.iter().map(|name| NewTopic::assigned(name, &[[1], [2], [3]]))))?;
        names.iter().try_for_each(|name| oracle.commit_offsets(name, name, &[0, 0, 0]))?;
        oracle.wait_for_logs(&names)?;
        proxy.take_traffic();
        report(health(proxy.bootstrap()))?;
        let traffic = proxy.take_traffic();
        assert!(traffic.requests.iter().all(|request| !request.api.writes()));
        requests.push(traffic.requests.len());
    }
    assert!(requests[1] <= requests[0] + 3, "{requests:?}");
    Ok(())
}

fn says_what_it_could_not_check(cluster: &Cluster) -> Result<()> {
    let proxy = cluster.proxy();
    for api in [ApiKey::DescribeLogDirs, ApiKey::DescribeConfigs, ApiKey::ListGroups] {
        proxy.hide_api(api);
    }
    let found = report(health(proxy.bootstrap()))?;
    assert!(found["groups"].is_null() && found["brokers"][0]["bytes"].is_null());
    assert_eq!(affected(&found, "at-min-isr"), [""; 0]);
    let text = health(proxy.bootstrap()).run()?.exited(0)?.stdout;
    for what in
        ["the minimum ISR", "the disk space", "the bytes", "the throttles and auto-creation", "the consumer groups"]
    {
        assert!(text.contains(&format!("could not check {what}")), "{text}");
    }
    Ok(())
}
