//! What the executor checks again just before a step that cannot be undone.

use std::sync::{Arc, Barrier};
use std::time::Duration;

use anyhow::Result;
use retopic_testkit::{Acl, ApiKey, NewTopic, Records, Rule, wait_for};

use crate::support::{Operator, verdict};

/// Longer than the executor trusts what the plan read.
const STALE_AFTER: Duration = Duration::from_millis(5500);

const MANIFEST: &str = "
defaults: {partitions: 2, allowPartitionIncrease: true}
topics:
  - {name: late-filled, replicationFactor: 2}
  - {name: late-read, replicationFactor: 2, config: {min.insync.replicas: 2}}
  - {name: late-read-partner, coPartitionedWith: [late-read]}
  - {name: late-slow, replicationFactor: 2}
  - {name: late-slow-partner, coPartitionedWith: [late-slow]}
  - {name: late-doomed-filled, state: absent, producers: [{principal: 'User:late', state: absent}]}
  - {name: late-doomed-read, state: absent, producers: [{principal: 'User:late', state: absent}]}";

#[test]
fn records_groups_and_partners_that_change_during_a_run_stop_a_growth_or_a_deletion() -> Result<()> {
    let operator = Operator::alone();
    let oracle = operator.oracle;
    let expected = [
        ("late-filled", "failed changed-meanwhile", 1),
        ("late-read", "failed changed-meanwhile", 1),
        ("late-read-partner", "failed breaks-co-partitioning", 1),
        ("late-slow", "applied", 2),
        ("late-slow-partner", "applied", 2),
        ("late-doomed-filled", "failed changed-meanwhile", 1),
        ("late-doomed-read", "failed changed-meanwhile", 1),
    ];
    oracle.create_topics(&expected.map(|(name, ..)| NewTopic::new(name, 1, 1)))?;
    oracle.set_topic_configs("late-filled", &[("cleanup.policy", Some("compact"))])?;
    let doomed = ["late-doomed-filled", "late-doomed-read"];
    oracle.create_acls(&doomed.map(|name| Acl::allow("User:late", "WRITE", "TOPIC", name)))?;

    // Every topic has an earlier step, or a partner with one. The run stands still at those.
    let (proxy, pause) = (operator.cluster.proxy(), Arc::new(Barrier::new(2)));
    let hold = Arc::clone(&pause);
    let held = proxy.add_rule(Rule::first(ApiKey::AlterPartitionReassignments).before_reply(move || {
        hold.wait();
    }));
    let flags = format!("--yes --allow-delete --throttle off --format json -b {}", proxy.bootstrap());
    let running = operator.retopic(&format!("apply - {flags}")).stdin(MANIFEST).spawn()?;
    wait_for("the first moves", || Ok((held.get() || running.has_ended()).then_some(())))?;
    assert!(held.get(), "{}", running.wait()?);
    oracle.produce("late-filled", Records::count(1))?;
    oracle.produce("late-doomed-filled", Records::count(1))?;
    let _member = oracle.start_consumer("late", &["late-read", "late-doomed-read"], &[])?;
    std::thread::sleep(STALE_AFTER);
    assert_eq!(oracle.topic("late-slow-partner")?.partitions.len(), 1, "it waits for its partner's moves");
    pause.wait();

    let report = running.wait()?.exited(4)?.json()?;
    oracle.wait_for_metadata()?;
    for (name, outcome, partitions) in expected {
        let found = (verdict(&report, name)?, oracle.topic(name)?.partitions.len());
        assert_eq!(found, (outcome.into(), partitions), "{name} in {report:#}");
    }
    operator.require_nothing_left(&expected.map(|(name, ..)| name))
}
