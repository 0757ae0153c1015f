//! `rebalance` keeps retopic's own topic fit for the cluster.

use retopic_model::{Plan, Snapshot, Topic};
use retopic_planner::placement::Goal;
use retopic_planner::{DEFAULT_STATE_TOPIC, Options, Planner, Unfinished, health};

use crate::clusters::{cluster, stop, topic};
use crate::rebalance::{EVEN, drain};
use crate::rules::{verdicts, with};

fn state_topic(min_isr: &str, replicas: &[i32]) -> Topic {
    with("min.insync.replicas", min_isr, topic(DEFAULT_STATE_TOPIC, &[replicas; 3]))
}

fn plan(snapshot: &Snapshot, goal: &Goal, accept: &[&str]) -> Plan {
    let options =
        Options { accept: accept.iter().map(|text| text.parse().expect("a code")).collect(), ..Options::default() };
    Planner::new(snapshot, &options, &Unfinished::default()).rebalance(goal).expect("a plan")
}

/// The brokers of all its partitions and its minimum ISR, after a plan that leaves nothing for a second one.
fn after(snapshot: &Snapshot, goal: &Goal, accept: &[&str]) -> (Vec<i32>, usize) {
    let after = retopic_planner::replay(snapshot, &plan(snapshot, goal, accept));
    assert_eq!(plan(&after, goal, accept).topics, []);
    let topic = after.topic(DEFAULT_STATE_TOPIC).expect("the state topic");
    let brokers = topic.partitions.iter().flat_map(|partition| &partition.replicas).map(|broker| broker.0);
    (std::collections::BTreeSet::from_iter(brokers).into_iter().collect(), after.min_isr(topic))
}

#[test]
fn a_drain_lowers_its_factor_to_the_brokers_that_are_left() {
    let mut snapshot = cluster("abcd", vec![state_topic("2", &[1, 2, 3])]);
    assert_eq!(after(&snapshot, &drain(&[3]), &[]), (vec![1, 2, 4], 2));
    assert_eq!(after(&snapshot, &drain(&[2, 3]), &[]), (vec![1, 4], 1));
    assert_eq!(verdicts(&plan(&snapshot, &drain(&[1, 2, 3]), &[])), "no-spare-replica=1");
    assert_eq!(after(&snapshot, &drain(&[1, 2, 3]), &["no-spare-replica=1"]), (vec![4], 1));
    assert_eq!(verdicts(&plan(&snapshot, &drain(&[1, 2, 3, 4]), &[])), "too-few-brokers");
    stop(&mut snapshot, 3);
    assert_eq!(after(&snapshot, &drain(&[3, 4]), &[]), (vec![1, 2], 1));
}

#[test]
fn it_keeps_its_factor_while_the_drain_cannot_finish_anyway() {
    let snapshot = cluster("abc", vec![state_topic("2", &[1, 2, 3]), topic("wide", &[&[1, 2, 3]])]);
    let blocked = plan(&snapshot, &drain(&[3]), &[]);
    assert_eq!(verdicts(&blocked), "too-few-brokers, too-few-brokers");
    assert!(!blocked.topics[0].findings[0].next_step.as_ref().unwrap().contains("replicationFactor"));
}

#[test]
fn a_rebalance_ends_what_health_finds_in_it() {
    for (racks, replicas, code) in [("aabc", &[1, 2, 3][..], "rack-violation"), ("abc", &[1], "single-replica")] {
        let snapshot = cluster(racks, vec![state_topic(if replicas.len() == 3 { "2" } else { "1" }, replicas)]);
        let advice = |snapshot: &Snapshot| {
            let report = health::audit(snapshot, &health::Facts::default(), None, &Options::default()).unwrap();
            report.findings.into_iter().find(|found| found.finding.code.as_str() == code)?.finding.next_step
        };
        assert!(advice(&snapshot).is_some_and(|next| next.contains("`retopic rebalance`")), "{code}");
        assert_eq!(advice(&retopic_planner::replay(&snapshot, &plan(&snapshot, &EVEN, &[]))), None, "{code}");
        assert_eq!(after(&snapshot, &EVEN, &[]).1, 2);
        assert_eq!(plan(&snapshot, &Goal::LeadersOnly, &[]).topics, []);
    }
}

#[test]
fn evenness_alone_does_not_move_it() {
    assert_eq!(plan(&cluster("abcabc", vec![state_topic("2", &[1, 2, 3])]), &EVEN, &[]).topics, []);
}
