//! A copy is exactly once, whatever happens to its processes, its requests and its brokers.

use std::time::Duration;

use anyhow::Result;
use retopic_testkit::{ApiKey, Cluster, Fault, NewTopic, Proxy, Rule, Run, Signal, wait_for};
use serde_json::json;

use crate::support::Operator;

pub(crate) fn through(proxy: &Proxy, operator: &Operator, arguments: &str) -> Run {
    operator.retopic(&format!("repartition {arguments} --yes")).env("RETOPIC_BOOTSTRAP_SERVER", proxy.bootstrap())
}

/// Kills the run when the broker has answered its nth request of a kind.
pub(crate) fn kill_at(proxy: &Proxy, run: Run, nth: usize, api: ApiKey) -> Result<()> {
    let signals = run.signals();
    proxy.add_rule(Rule::nth(nth, api).before_reply(move || signals.send(Signal::Kill)));
    let outcome = run.run()?;
    proxy.clear_rules();
    assert_eq!(outcome.code, None, "it ended before {api:?} {nth}: {outcome}");
    Ok(())
}

#[test]
fn a_grown_topic_goes_to_five_partitions_through_kills_and_lost_replies() -> Result<()> {
    let operator = Operator::shared();
    let oracle = operator.oracle;
    operator.grown_topic(NewTopic::new("killed", 4, 2), 6000)?;
    oracle.commit_offsets("killed", "killed", &[100, 0, 300, 50, 0, 20])?;
    let proxy = operator.cluster.proxy();
    let run = |arguments| through(&proxy, &operator, arguments).env("RETOPIC_LEASE", "5s");
    let start = "start killed --to killed-v2 --partitions 5";
    for (nth, api) in [
        (1, ApiKey::EndTxn),             // the job is recorded
        (2, ApiKey::EndTxn),             // the target is created
        (1, ApiKey::Produce),            // the first pass is half written
        (2, ApiKey::AddPartitionsToTxn), // it is written, and its checkpoint is not
        (1, ApiKey::EndTxn),             // it is committed
        (2, ApiKey::Produce),            // the second pass is half written
    ] {
        kill_at(&proxy, run(start), nth, api)?;
    }
    let faults = [
        Rule::first(ApiKey::Produce).fault(Fault::LoseReply),
        Rule::first(ApiKey::EndTxn).fault(Fault::DeliverLate(Duration::from_millis(700))),
        Rule::nth(2, ApiKey::EndTxn).fault(Fault::LoseReply),
    ];
    let fired = faults.map(|rule| proxy.add_rule(rule));
    run(start).run()?.exited(0)?;
    assert!(fired.iter().all(|fired| fired.get()));
    proxy.clear_rules();

    oracle.write_history("killed", 6000..7000, "zstd")?;
    let cutover = "cutover killed --quiet-for 100ms";
    for nth in [2, 3] {
        kill_at(&proxy, run(cutover), nth, ApiKey::EndTxn)?;
    }
    drop(proxy);
    let report = operator.repartition(cutover, 0)?;
    assert_eq!((&report["copy"]["phase"], &report["copy"]["grownFrom"]), (&json!("cut-over"), &json!([4])));
    oracle.require_history("killed-v2", 0..7000)?;
    let to_read = oracle.audit_history("killed-v2", Some("killed"))?.serials;
    let unread = oracle.audit_history("killed", Some("killed"))?.serials;
    assert!(unread.iter().all(|serial| to_read.binary_search(serial).is_ok()));
    Ok(())
}

#[test]
fn shards_copy_once_though_one_is_killed_and_one_has_a_suspended_twin() -> Result<()> {
    let operator = Operator::shared();
    operator.grown_topic(NewTopic::new("sharded", 4, 1), 6000)?;
    let start = |index| format!("start sharded --to sharded-v2 --partitions 9 --shard {index}/3");
    let direct = |index| operator.retopic(&format!("repartition {} --yes", start(index))).spawn();
    let first = direct(0)?;
    first.wait_for_stderr("waiting for the other shards")?;

    let proxy = operator.cluster.proxy();
    let twin = through(&proxy, &operator, &start(1));
    let signals = twin.signals();
    // It has sent its records, and sleeps before it can commit them.
    let suspend = Rule::nth(2, ApiKey::AddPartitionsToTxn).before_reply(move || signals.send(Signal::Stop));
    let (suspended, twin) = (proxy.add_rule(suspend), twin.spawn()?);
    wait_for("the twin to be suspended", || Ok(suspended.get().then_some(())))?;
    proxy.clear_rules();
    kill_at(&proxy, through(&proxy, &operator, &start(2)), 1, ApiKey::Produce)?;
    for shard in [direct(1)?, direct(2)?, first] {
        shard.wait()?.exited(0)?;
    }
    twin.signal(Signal::Continue);
    // It is fenced, unless a request timed out in its sleep and it finds its part done.
    let twin = twin.wait()?;
    assert!(matches!(twin.code, Some(5 | 0)), "{twin}");
    drop(proxy);
    assert_eq!(operator.repartition("status sharded", 0)?["copy"]["verified"], true);
    operator.oracle.require_history("sharded-v2", 0..6000)
}

#[test]
fn a_copy_and_its_cutover_outlast_the_death_of_a_broker() -> Result<()> {
    let cluster =
        Cluster::builder().brokers(3).authorizer().setting("transaction.state.log.replication.factor", 3).start()?;
    let operator = Operator::on(&cluster);
    operator.oracle.create_topics(&[NewTopic::new("failover", 3, 3).config("min.insync.replicas", 2)])?;
    operator.oracle.write_history("failover", 0..8000, "none")?;
    let start = "repartition start failover --to failover-v2 --partitions 4 --yes --throttle 700kB/s";
    let copy = operator.retopic(start).deadline(Duration::from_secs(300)).spawn()?;
    copy.wait_for_stderr("copying: ")?;
    cluster.kill_broker(2)?;
    copy.wait()?.exited(0)?;
    cluster.wait_until_gone(2)?;
    assert_eq!(operator.repartition("cutover failover --quiet-for 100ms", 0)?["copy"]["phase"], "cut-over");
    operator.oracle.require_history("failover-v2", 0..8000)
}
