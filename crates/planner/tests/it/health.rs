use itertools::Itertools;
use retopic_model::codes::{health as code, placement, plan};
use retopic_model::config::{LEADER_THROTTLED_RATE, LEADER_THROTTLED_REPLICAS, MIN_ISR};
use retopic_model::{
    BrokerId, Code, Commit, Gap, Group, GroupKind, HealthReport, Member, Missing, Overrides, PartitionId, Reassignment,
    Snapshot, Symptom, Topic, TopicPartition,
};
use retopic_planner::Options;
use retopic_planner::health::{AUTO_CREATE_TOPICS, Facts, audit};

use crate::clusters::*;

/// A cluster of which everything could be read.
struct Known {
    snapshot: Snapshot,
    facts: Facts,
    options: Options,
}

impl Known {
    fn new(racks: &str, topics: Vec<Topic>) -> Self {
        let mut snapshot = cluster(racks, topics.into_iter().map(|topic| sized(GB, topic)).collect());
        snapshot.groups = Some(Vec::new());
        snapshot.brokers.iter_mut().for_each(|broker| broker.log_dirs = vec![disk(100 * GB, 50 * GB)]);
        let config = Overrides::from([(AUTO_CREATE_TOPICS.into(), Some("false".into()))]);
        let broker_configs = snapshot.brokers.iter().map(|broker| (broker.id, Ok(config.clone()))).collect();
        Self { snapshot, facts: Facts { broker_configs, ..Facts::default() }, options: Options::default() }
    }

    fn sound() -> Self {
        Self::new("abc", vec![with_min_isr(2, topic("t", &[&[1, 2, 3], &[2, 3, 1], &[3, 1, 2]]))])
    }

    fn report(&self) -> HealthReport {
        audit(&self.snapshot, &self.facts, None, &self.options).expect("a report")
    }

    fn codes(&self) -> Vec<Code> {
        let findings = self.report().findings;
        assert!(findings.iter().all(|it| it.finding.next_step.is_some()));
        findings.into_iter().map(|it| it.finding.code).collect()
    }

    fn symptom(&self, code: Code) -> Symptom {
        self.report().findings.into_iter().find(|it| it.finding.code == code).expect("the finding")
    }

    fn set_on_broker(&mut self, id: i32, key: &str, value: &str) {
        let config = self.facts.broker_configs.get_mut(&BrokerId(id)).and_then(|config| config.as_mut().ok());
        config.expect("a config").insert(key.into(), Some(value.into()));
    }

    /// A group on topic `t`, whose partitions end at 1,000,000. Each member is given as its partitions.
    fn add_group(&mut self, id: &str, state: &str, members: &[&[i32]], lags: &[i64]) {
        const END: i64 = 1_000_000;
        let at = |partition: i32| TopicPartition::new(&"t".into(), PartitionId(partition));
        let member = |partitions: &&[i32]| Member {
            client_id: "app".into(),
            subscription: vec!["t".into()],
            assignment: partitions.iter().copied().map(at).collect(),
        };
        let commits =
            lags.iter().zip(0..).map(|(lag, partition)| Commit { at: at(partition), offset: END - lag }).collect_vec();
        self.facts.end_offsets.extend(commits.iter().map(|commit| (commit.at.clone(), Ok(END))));
        let members = members.iter().map(member).collect();
        let group = Group { id: id.into(), kind: GroupKind::Classic, state: state.into(), members, commits };
        self.snapshot.groups.get_or_insert_default().push(group);
    }
}

fn with_min_isr(min_isr: usize, mut topic: Topic) -> Topic {
    topic.config.insert(MIN_ISR.into(), Some(min_isr.to_string()));
    topic
}

#[test]
fn a_sound_cluster_has_no_findings() {
    let mut known = Known::sound();
    known.add_group("app", "Stable", &[&[0, 1], &[2]], &[3, 0, 9]);
    known.set_on_broker(1, LEADER_THROTTLED_RATE, &i64::MAX.to_string());

    let report = known.report();
    assert_eq!(report.findings, []);
    assert_eq!(
        report.brokers.iter().map(|it| (it.load.replicas, it.load.leaders, it.disk_percent)).collect_vec(),
        [(3, 1, Some(50)); 3]
    );
    assert_eq!(report.groups.expect("groups")[0].lag, Some(12));
}

#[test]
fn each_stopped_broker_takes_partitions_a_step_nearer_to_offline() {
    let mut known = Known::sound();
    stop(&mut known.snapshot, 3);
    assert_eq!(known.codes(), [code::BROKER_DOWN, code::UNDER_REPLICATED, code::AT_MIN_ISR, code::RACK_LOSS]);
    assert_eq!(
        known.symptom(code::UNDER_REPLICATED).finding.message,
        "replicas are offline or lagging on broker 3: 3 partitions of topic t"
    );
    stop(&mut known.snapshot, 2);
    assert_eq!(known.codes(), [code::BROKER_DOWN, code::UNDER_MIN_ISR, code::UNDER_REPLICATED]);
    stop(&mut known.snapshot, 1);
    assert_eq!(known.codes(), [code::BROKER_DOWN, code::OFFLINE]);
}

#[test]
fn a_listed_broker_that_does_not_answer_is_an_error() {
    let mut known = Known::sound();
    known.facts.unreachable.insert(BrokerId(2), "connection refused".into());
    known.facts.broker_configs.insert(BrokerId(2), Err("connection refused".into()));
    assert_eq!(known.codes(), [code::BROKER_UNREACHABLE]);
    assert!(known.report().has_errors());
}

#[test]
fn an_empty_broker_that_is_down_is_no_problem() {
    let mut known = Known::new("abca", vec![topic("t", &[&[1, 2, 3]])]);
    stop(&mut known.snapshot, 4);
    assert_eq!(known.codes(), []);
}

#[test]
fn weak_factors_are_warnings() {
    let topics =
        vec![topic("one", &[&[1]]), topic("mixed", &[&[1, 2], &[1, 2, 3]]), with_min_isr(3, topic("thin", &[&[2, 3]]))];
    let known = Known::new("aaa", topics);
    assert!(!known.report().has_errors());
    assert_eq!(known.symptom(code::SINGLE_REPLICA).affected, ["one"]);
    assert_eq!(known.symptom(plan::MIXED_REPLICATION).affected, ["mixed"]);
    assert_eq!(known.symptom(code::MIN_ISR_ABOVE_FACTOR).affected, ["thin"]);
}

#[test]
fn each_rack_says_what_its_loss_would_stop() {
    let topics =
        vec![topic("lumped", &[&[1, 4]]), with_min_isr(2, topic("lean", &[&[1, 4, 2]])), topic("fine", &[&[2, 3]])];
    let known = Known::new("abca", topics);
    let losses = known.report().racks.into_iter().map(|it| (it.offline, it.unwritable)).collect_vec();
    assert_eq!(losses, [(1, 1), (0, 0), (0, 0)]);
    assert_eq!(known.symptom(code::RACK_VIOLATION).affected, ["lean", "lumped"]);
}

#[test]
fn racks_are_not_guessed_at() {
    assert_eq!(Known::new("ab-", vec![]).symptom(placement::MIXED_RACKS).affected, ["3"]);
    assert_eq!(Known::new("---", vec![]).codes(), [plan::NO_RACKS]);
}

#[test]
fn skew_leaves_out_excluded_brokers() {
    let mut known = Known::new("aaa", vec![topic("t", &[&[1, 2][..], &[2, 1]].repeat(12))]);
    assert_eq!(known.codes(), [code::BYTE_SKEW, code::LEADER_SKEW, code::REPLICA_SKEW]);
    assert_eq!(
        known.symptom(code::BYTE_SKEW).finding.message,
        "bytes are uneven: brokers 3 (0 B), 1 (24.0 GB), 2 (24.0 GB) against a mean of 16.0 GB"
    );
    known.options.limits.excluded.insert(BrokerId(3));
    assert_eq!(known.codes(), []);
}

#[test]
fn a_disk_is_over_the_limit_from_its_first_byte_past_it() {
    let mut known = Known::sound();
    broker_mut(&mut known.snapshot, 1).log_dirs = vec![disk(100 * GB, 15 * GB)];
    broker_mut(&mut known.snapshot, 2).log_dirs = vec![disk(100 * GB, 90 * GB), disk(100 * GB, 15 * GB - 1)];
    assert_eq!(known.symptom(code::DISK_OVER_LIMIT).finding.message, "more than 85% full: /data on broker 2 (86%)");
}

#[test]
fn a_throttle_is_left_over_only_when_nothing_moves() {
    let mut known = Known::new("aaaa", vec![topic("t", &[&[1, 2, 3]])]);
    known.options.limits.excluded.insert(BrokerId(4));
    known.set_on_broker(2, LEADER_THROTTLED_RATE, "1000");
    known.snapshot.topics[0].config.insert(LEADER_THROTTLED_REPLICAS.into(), Some("*".into()));
    assert_eq!(known.symptom(code::LEFTOVER_THROTTLE).affected, ["2", "t"]);
    let partition = &mut known.snapshot.topics[0].partitions[0];
    partition.replicas.push(BrokerId(4));
    partition.reassignment = Some(Box::new(Reassignment { adding: ids(&[4]), removing: ids(&[]) }));
    assert_eq!(known.codes(), [code::MOVES_RUNNING]);
}

#[test]
fn auto_creation_is_named_where_it_is_on_or_hidden() {
    let mut known = Known::sound();
    known.set_on_broker(1, AUTO_CREATE_TOPICS, "true");
    known.facts.broker_configs.insert(BrokerId(2), Ok(Overrides::new()));
    assert_eq!(known.symptom(code::AUTO_CREATE).affected, ["1"]);
    assert_eq!(known.symptom(code::NOT_CHECKED).affected, ["2"]);
}

#[test]
fn each_kind_of_ailing_group_gets_its_own_finding() {
    let mut known = Known::sound();
    known.add_group("stopped", "Empty", &[], &[1, 1, 1]);
    known.add_group("done", "Empty", &[], &[0, 0, -4]);
    known.add_group("slow", "Stable", &[&[0, 1, 2]], &[9000, 9000, 9000]);
    known.add_group("hot", "Stable", &[&[0, 1, 2]], &[10, 5000, 10]);
    known.add_group("crowded", "Stable", &[&[0], &[1], &[2], &[]], &[0, 0, 0]);
    known.add_group("restless", "PreparingRebalance", &[&[], &[]], &[0, 0, 0]);
    let expected = [
        (code::GROUP_STOPPED, "stopped"),
        (code::GROUP_LAG, "slow"),
        (code::LAG_SKEW, "hot"),
        (code::IDLE_MEMBERS, "crowded"),
        (code::GROUP_REBALANCING, "restless"),
    ];
    for (code, group) in expected {
        assert_eq!(known.symptom(code).affected, [group]);
    }
    let lags = known.report().groups.expect("groups").into_iter().map(|group| group.lag).collect_vec();
    assert_eq!(lags, [27_000, 5020, 3, 0, 0, 0].map(Some));
}

#[test]
fn what_could_not_be_read_is_unknown_and_never_healthy() {
    let mut known = Known::sound();
    known.add_group("app", "Stable", &[&[0, 1, 2]], &[5, 5, 5]);
    known.facts.end_offsets.insert(TopicPartition::new(&"t".into(), PartitionId(1)), Err("denied".into()));
    known.facts.broker_configs.insert(BrokerId(2), Err("denied".into()));
    known.snapshot.gaps = vec![Gap { missing: Missing::TopicConfig("t".into()), reason: "denied".into() }];
    broker_mut(&mut known.snapshot, 3).log_dirs.clear();
    let report = known.report();
    assert_eq!(
        report.findings.iter().map(|it| it.finding.message.as_str()).collect_vec(),
        [
            "could not check the minimum ISR of topic t: denied",
            "could not check the disk space of broker 3: no space is reported",
            "could not check the throttles and auto-creation of broker 2: denied",
            "could not check the lag of group app: denied",
        ]
    );
    assert_eq!(report.groups.expect("groups")[0].lag, None);
}

#[test]
fn ten_thousand_topics_with_one_problem_make_one_short_finding() {
    let known = Known::new("a", (0..10_000).map(|index| topic(&format!("t{index}"), &[&[1]])).collect());
    assert_eq!(known.codes(), [code::SINGLE_REPLICA]);
    let symptom = known.symptom(code::SINGLE_REPLICA);
    assert!(symptom.finding.message.len() < 120 && symptom.affected.len() == 10_000);
}
