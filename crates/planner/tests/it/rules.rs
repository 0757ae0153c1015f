//! The safety rules, each on the smallest cluster that shows it.

use retopic_model::{
    Access, Acl, BrokerId, Finding, Gap, Group, GroupKind, Member, Missing, Move, Operation, PatternType, Plan,
    PlanStatus, Reassignment, ResourceType, Snapshot, Step, Topic, TopicPartition, TopicPlan,
};
use retopic_planner::{Options, Planner, TopicHistory, Unfinished};

use crate::clusters::{GB, MB, broker_mut, cluster, disk, ids, sized, stop, topic};

pub(crate) fn plan_with(
    snapshot: &Snapshot,
    manifest: &str,
    options: &Options,
    unfinished: &Unfinished,
) -> Result<Plan, String> {
    let messages =
        |findings: Vec<Finding>| findings.into_iter().map(|finding| finding.message).collect::<Vec<_>>().join("\n");
    let manifest = retopic_manifest::from_text("test.yaml", manifest, None).map_err(messages)?.manifest;
    let specs = retopic_planner::resolve(&manifest, snapshot, options).map_err(messages)?;
    Planner::new(snapshot, options, unfinished).manifest(&manifest, &specs).map_err(messages)
}

fn plan(snapshot: &Snapshot, entries: &str) -> Plan {
    let options = Options { allow_delete: true, ..Options::default() };
    plan_with(snapshot, &format!("topics: [{entries}]"), &options, &Unfinished::default()).expect("a valid manifest")
}

/// For each topic, its status and the codes that block it.
pub(crate) fn verdicts(plan: &Plan) -> String {
    let verdict = |topic: &TopicPlan| match topic.status {
        PlanStatus::Blocked => {
            let errors = topic.findings.iter().filter(|finding| finding.is_error());
            errors
                .map(|finding| finding.accept.clone().unwrap_or(finding.code.to_string()))
                .collect::<Vec<_>>()
                .join(" ")
        }
        status => format!("{status:?}").to_lowercase(),
    };
    plan.topics.iter().map(verdict).collect::<Vec<_>>().join(", ")
}

#[track_caller]
fn expect(snapshot: &Snapshot, cases: &[(&str, &str)]) {
    for (fields, verdict) in cases {
        assert_eq!(verdicts(&plan(snapshot, &format!("{{name: t, {fields}}}"))), *verdict, "{fields}");
    }
}

pub(crate) fn with(key: &str, value: &str, mut topic: Topic) -> Topic {
    topic.config.insert(key.into(), Some(value.into()));
    topic
}

fn one_topic(topic: Topic) -> Snapshot {
    Snapshot { groups: Some(Vec::new()), ..cluster("abca", vec![topic]) }
}

fn reader(id: &str, topic: &str) -> Group {
    let member = Member { client_id: "app".into(), subscription: vec![topic.into()], assignment: Vec::new() };
    Group {
        id: id.into(),
        kind: GroupKind::Classic,
        state: "Stable".into(),
        members: vec![member],
        commits: Vec::new(),
    }
}

const GROW: &str = "partitions: 4, allowPartitionIncrease: true";

#[test]
fn growth_needs_its_field_and_consent_names_the_count() {
    expect(
        &one_topic(topic("t", &[&[1, 2], &[2, 3]])),
        &[
            ("partitions: 2", "unchanged"),
            ("partitions: 1, allowPartitionIncrease: true", "shrink"),
            ("partitions: 4", "growth-not-allowed"),
            (GROW, "change"),
            ("partitions: 10003, allowPartitionIncrease: true", "unavailable"),
            (&format!("{GROW}, keyOrder: required"), "breaks-key-order=4"),
            (&format!("{GROW}, keyOrder: required, accept: [breaks-key-order=3]"), "breaks-key-order=4"),
            (&format!("{GROW}, keyOrder: required, accept: [breaks-key-order=4]"), "change"),
        ],
    );
}

#[test]
fn every_growth_shows_the_keys_that_move_and_the_groups() {
    let snapshot = Snapshot { groups: Some(vec![reader("app", "t")]), ..one_topic(topic("t", &[&[1]])) };
    for fields in ["", "keyOrder: none"] {
        let plan = plan(&snapshot, &format!("{{name: t, {GROW}, {fields}}}"));
        assert_eq!(plan.topics[0].findings[0].message, "75% of keys go to another partition; read by group app");
    }
}

#[test]
fn a_live_share_group_cannot_be_seeded() {
    let queue = Group { kind: GroupKind::Share, ..reader("queue", "t") };
    expect(
        &Snapshot { groups: Some(vec![queue]), ..one_topic(topic("t", &[&[1]])) },
        &[(GROW, "unseeded-groups=4"), (&format!("{GROW}, accept: [unseeded-groups=4]"), "change")],
    );
}

#[test]
fn a_compacted_topic_grows_only_while_it_is_known_to_be_empty() {
    let compacted = || with("cleanup.policy", "compact", topic("t", &[&[1]]));
    expect(&one_topic(compacted()), &[(GROW, "grows-compacted=4")]);
    expect(&one_topic(sized(MB, compacted())), &[(GROW, "grows-compacted=4")]);
    assert!(plan(&one_topic(sized(0, compacted())), &format!("{{name: t, {GROW}}}")).topics[0].assumes_empty);
}

#[test]
fn a_streams_source_and_its_changelog_do_not_grow() {
    let mut snapshot = cluster("abc", vec![topic("t", &[&[1]]), topic("app-store-changelog", &[&[1]])]);
    snapshot.groups = Some(vec![reader("ap", "t")]);
    expect(&snapshot, &[(GROW, "change")]);
    snapshot.groups = Some(vec![reader("app", "t")]);
    expect(&snapshot, &[(GROW, "breaks-streams=4")]);
    assert_eq!(verdicts(&plan(&snapshot, &format!("{{name: app-store-changelog, {GROW}}}"))), "breaks-streams=4");
}

#[test]
fn co_partitioned_topics_grow_together_or_not_at_all() {
    let snapshot = cluster("abc", ["a", "b", "c"].map(|name| topic(name, &[&[1]])).into());
    let chain = |last: &str| {
        format!(
            "{{name: a, {GROW}, coPartitionedWith: [b]}}, {{name: b, {GROW}, coPartitionedWith: [c]}}, {{name: c, {last}}}"
        )
    };
    assert_eq!(verdicts(&plan(&snapshot, &chain(GROW))), "change, change, change");
    assert_eq!(
        verdicts(&plan(&snapshot, &chain("partitions: 4"))),
        "breaks-co-partitioning=4, breaks-co-partitioning=4, growth-not-allowed"
    );
}

#[test]
fn internal_topics_change_factor_and_nothing_else() {
    let snapshot = one_topic(topic("__consumer_offsets", &[&[1]]));
    for (fields, verdict) in
        [(GROW, "internal-topic"), ("state: absent", "internal-topic"), ("replicationFactor: 3", "change")]
    {
        assert_eq!(verdicts(&plan(&snapshot, &format!("{{name: __consumer_offsets, {fields}}}"))), verdict);
    }
}

#[test]
fn the_factor_never_goes_below_the_minimum_isr_set_or_inherited() {
    let mut inherits = one_topic(topic("t", &[&[1, 2, 3]]));
    inherits.topic_defaults.insert("min.insync.replicas".into(), Some("2".into()));
    for snapshot in [inherits, one_topic(with("min.insync.replicas", "2", topic("t", &[&[1, 2, 3]])))] {
        expect(
            &snapshot,
            &[
                ("replicationFactor: 1", "below-min-isr"),
                ("replicationFactor: 1, accept: [no-spare-replica=1]", "below-min-isr"),
                ("replicationFactor: 2", "no-spare-replica=2"),
                ("replicationFactor: 2, accept: [no-spare-replica=2]", "change"),
                ("replicationFactor: 2, config: {min.insync.replicas: 1}", "change"),
                ("config: {min.insync.replicas: 4}", "below-min-isr"),
                ("config: {min.insync.replicas: 2}", "unchanged"),
                ("replicationFactor: 5", "too-few-brokers"),
            ],
        );
    }
}

#[test]
fn an_unhealthy_topic_keeps_its_replicas_until_accepted_and_then_its_isr() {
    let mut snapshot = one_topic(with("min.insync.replicas", "1", topic("t", &[&[3, 1, 2]])));
    stop(&mut snapshot, 3);
    expect(
        &snapshot,
        &[
            ("replicationFactor: 2", "unhealthy-replicas"),
            (GROW, "unhealthy-replicas"),
            ("config: {segment.ms: 1d}", "change"),
            ("config: {min.insync.replicas: 3}", "below-min-isr"),
        ],
    );
    let cut = plan(&snapshot, "{name: t, replicationFactor: 2, accept: [unhealthy-replicas]}");
    assert_eq!(cut.topics[0].moves().map(|each| each.to.clone()).collect::<Vec<_>>(), [ids(&[1, 2])]);

    stop(&mut snapshot, 1);
    stop(&mut snapshot, 2);
    expect(&snapshot, &[("replicationFactor: 2, accept: [unhealthy-replicas]", "no-leader")]);
}

#[test]
fn mixed_factors_and_a_running_move_block_unless_the_journal_explains_them() {
    let mut snapshot = one_topic(topic("t", &[&[1, 2, 3], &[2, 3]]));
    expect(
        &snapshot,
        &[
            ("replicationFactor: 3", "mixed-replication"),
            ("replicationFactor: 3, accept: [mixed-replication]", "change"),
        ],
    );
    let moving = &mut snapshot.topics[0].partitions[0];
    (moving.isr, moving.reassignment) =
        (ids(&[1, 2]), Some(Box::new(Reassignment { adding: ids(&[3]), removing: ids(&[]) })));
    let ours = Move { from: ids(&[1, 2]), elect: false, ..Move::of(moving, ids(&[1, 2, 3])) };
    expect(&snapshot, &[("replicationFactor: 3", "move-in-progress mixed-replication")]);

    let unfinished = Unfinished {
        to_finish: [("t".into(), vec![ours.clone()])].into(),
        half_changed: ["t".into()].into(),
        ..Unfinished::default()
    };
    let resumed =
        plan_with(&snapshot, "topics: [{name: t, replicationFactor: 3}]", &Options::default(), &unfinished).unwrap();
    assert_eq!((resumed.topics[0].steps.len(), resumed.cost.replicas_to_copy), (1, 2));
    assert_eq!(resumed.topics[0].moves().next(), Some(&ours));
}

#[test]
fn a_factor_below_the_minimum_rises_under_a_temporary_one() {
    let temporary = |replicas: &[i32]| {
        let snapshot = one_topic(with("min.insync.replicas", "2", topic("t", &[replicas])));
        match &plan(&snapshot, "{name: t, replicationFactor: 3}").topics[0].steps[..] {
            [Step::Reassign { temporary_min_isr, .. }] => *temporary_min_isr,
            steps => panic!("{steps:?}"),
        }
    };
    assert_eq!((temporary(&[1]), temporary(&[1, 2])), (Some(1), None));
}

#[test]
fn losing_records_needs_consent_to_that_very_value() {
    let retained = || with("retention.ms", "2592000000", topic("t", &[&[1]]));
    expect(
        &one_topic(sized(MB, retained())),
        &[
            ("config: {retention.ms: 60d}", "change"),
            ("config: {retention.ms: -1}", "change"),
            ("config: {retention.ms: 3d}", "drops-records=3d"),
            ("config: {retention.ms: 3d}, accept: [drops-records=4d]", "drops-records=3d"),
            ("config: {retention.ms: 3d}, accept: [drops-records=72h]", "change"),
            ("config: {retention.ms: null}", "drops-records=7d"),
            ("config: {retention.bytes: 1GiB}", "drops-records=1GiB"),
            ("config: {cleanup.policy: compact}", "drops-records=compact"),
            ("config: {delete.retention.ms: 1h}", "drops-records=1h"),
            ("config: {delete.retention.ms: 2d, min.compaction.lag.ms: 2d}", "change"),
            ("state: absent", "deletes-records=no-id"),
            ("state: absent, deletable: false", "delete-not-allowed"),
        ],
    );
    let lagging = one_topic(sized(MB, with("min.compaction.lag.ms", "2592000000", topic("t", &[&[1]]))));
    expect(&lagging, &[("config: {min.compaction.lag.ms: null}", "drops-records=0")]);
    let offloaded = one_topic(sized(0, with("remote.storage.enable", "true", retained())));
    expect(&offloaded, &[("state: absent", "deletes-records=no-id")]);
    let mut empty = one_topic(sized(0, retained()));
    expect(&empty, &[("config: {retention.ms: 3d}", "change"), ("state: absent", "change")]);
    empty.groups = Some(vec![reader("app", "t")]);
    expect(&empty, &[("state: absent", "deletes-records=no-id")]);
}

#[test]
fn undeclared_hidden_and_throttle_configs_are_no_drift() {
    let mut throttled =
        with("leader.replication.throttled.replicas", "0:1", with("segment.ms", "1000", topic("t", &[&[1]])));
    throttled.config.insert("vendor.secret".into(), None);
    expect(&one_topic(throttled), &[("config: {vendor.secret: abc, retention.ms: 7d, flush.ms: null}", "unchanged")]);
}

#[test]
fn a_gap_blocks_only_what_depends_on_it() {
    let gapped = |missing: Missing| Snapshot {
        gaps: vec![Gap { missing, reason: "denied".into() }],
        ..one_topic(topic("t", &[&[1, 2]]))
    };
    expect(
        &gapped(Missing::TopicConfig("t".into())),
        &[
            ("replicationFactor: 2", "unchanged"),
            ("replicationFactor: 3", "unknown-state"),
            ("replicationFactor: 1, accept: [unknown-state, no-spare-replica=1]", "unavailable"),
            ("config: {retention.ms: 7d}", "unavailable"),
        ],
    );
    expect(&gapped(Missing::Reassignments), &[(GROW, "change"), ("replicationFactor: 3", "unavailable")]);
    expect(&gapped(Missing::Acls), &[(GROW, "change"), ("producers: [{principal: 'User:a'}]", "unavailable")]);
    let hidden = plan(
        &gapped(Missing::Topic("new".into())),
        "{name: new, partitions: 1, replicationFactor: 1, allowCreate: true}",
    );
    assert_eq!(verdicts(&hidden), "unavailable", "not authorized never means absent");
}

#[test]
fn a_first_acl_on_an_open_cluster_needs_consent() {
    let grants = "producers: [{principal: 'User:a'}]";
    let open =
        |acls| Snapshot { access: Some(Access { acls, open_without_acls: true }), ..one_topic(topic("t", &[&[1]])) };
    expect(&open(Vec::new()), &[(grants, "first-acl"), (&format!("{grants}, accept: [first-acl]"), "change")]);
    expect(&open(vec![Acl::allow("User:b", Operation::Read, ResourceType::Topic, "*")]), &[(grants, "change")]);
}

#[test]
fn revoking_the_last_acl_on_an_open_cluster_needs_consent() {
    let read = |principal, kind, name| Acl::allow(principal, Operation::Read, kind, name);
    let (on_topic, on_group) = (read("User:a", ResourceType::Topic, "t"), read("User:a", ResourceType::Group, "g"));
    let with_acls = |open_without_acls, more: &[Acl]| Snapshot {
        access: Some(Access { acls: [&[on_topic.clone(), on_group.clone()], more].concat(), open_without_acls }),
        ..one_topic(sized(0, topic("t", &[&[1]])))
    };
    let (a, b) = ("{principal: 'User:a', group: g, state: absent}", "principal: 'User:b', group: g");
    let revoke = format!("consumers: [{a}]");
    expect(&with_acls(false, &[]), &[(&revoke, "change")]);
    expect(
        &with_acls(true, &[]),
        &[
            (&revoke, "last-acl"),
            (&format!("{revoke}, accept: [last-acl]"), "change"),
            (&format!("consumers: [{a}, {{{b}}}]"), "change"),
            (&format!("{revoke}, producers: [{{principal: 'User:b'}}]"), "change"),
            ("state: absent, consumers: [{principal: 'User:a', state: absent}]", "change"),
        ],
    );
    let others = [read("User:b", ResourceType::Topic, "t"), read("User:b", ResourceType::Group, "g")];
    expect(
        &with_acls(true, &others),
        &[(&revoke, "change"), (&format!("consumers: [{a}, {{{b}, state: absent}}]"), "last-acl")],
    );
    let by_prefix = others.map(|acl| Acl { pattern: PatternType::Prefixed, ..acl });
    expect(&with_acls(true, &by_prefix), &[(&revoke, "change")]);
}

#[test]
fn names_that_kafka_would_confuse_are_a_mistake() {
    let manifest =
        "defaults: {partitions: 1, replicationFactor: 1, allowCreate: true}\ntopics: [{name: a.b}, {name: a_b}]";
    let error =
        plan_with(&cluster("abc", Vec::new()), manifest, &Options::default(), &Unfinished::default()).unwrap_err();
    assert!(error.contains("`a_b`") && error.contains("`a.b`"), "{error}");
}

#[test]
fn a_broker_that_would_pass_4000_replicas_gets_a_warning() {
    let crowded =
        plan(&cluster("a", Vec::new()), "{name: t, partitions: 4001, replicationFactor: 1, allowCreate: true}");
    assert_eq!(crowded.findings.iter().map(|finding| finding.code.as_str()).collect::<Vec<_>>(), ["many-replicas"]);
}

#[test]
fn the_checker_refuses_unsafe_layouts_that_people_wrote() {
    let mut snapshot = cluster("abcaaa", vec![sized(GB, with("min.insync.replicas", "2", topic("t", &[&[1, 2, 3]])))]);
    stop(&mut snapshot, 5);
    broker_mut(&mut snapshot, 6).log_dirs = vec![disk(10 * GB, 2 * GB)];
    let judge = |snapshot: &Snapshot, replicas: &[i32]| {
        let options = Options {
            accept: vec!["unhealthy-replicas".parse().unwrap(), "no-spare-replica=2".parse().unwrap()],
            ..Options::default()
        };
        let target = (TopicPartition::new(&"t".into(), snapshot.topics[0].partitions[0].id), ids(replicas));
        verdicts(&Planner::new(snapshot, &options, &Unfinished::default()).reassignment(&[target]).unwrap())
    };
    let cases: [(&[i32], &str); 5] = [
        (&[4, 2, 3], "change"),
        (&[1, 2, 4], "fewer-racks"),
        (&[5, 2, 3], "unusable-broker"),
        (&[6, 2, 3], "disk-full"),
        (&[1], "below-min-isr"),
    ];
    for (replicas, verdict) in cases {
        assert_eq!(judge(&snapshot, replicas), verdict, "{replicas:?}");
    }
    snapshot.topics[0].partitions[0].isr.retain(|broker| *broker != BrokerId(3));
    assert_eq!((judge(&snapshot, &[1, 3]), judge(&snapshot, &[1, 2])), ("below-min-isr".into(), "change".into()));
}

#[test]
fn a_partner_that_the_checker_blocks_holds_the_whole_set_back() {
    let mut snapshot = cluster("abc", vec![topic("a", &[&[1, 2]]), topic("b", &[&[1, 2]])]);
    snapshot.gaps.push(Gap { missing: Missing::Reassignments, reason: "denied".into() });
    let entries = format!("{{name: a, {GROW}, coPartitionedWith: [b]}}, {{name: b, {GROW}, replicationFactor: 3}}");
    assert_eq!(verdicts(&plan(&snapshot, &entries)), "breaks-co-partitioning=4, unavailable");
}

#[test]
fn groups_that_cannot_be_read_just_now_block_a_growth() {
    let gaps = [Missing::Groups, Missing::SomeGroups].map(|missing| Gap { missing, reason: "timed out".into() });
    expect(&Snapshot { gaps: gaps.into(), ..cluster("abc", vec![topic("t", &[&[1]])]) }, &[(GROW, "unknown-state")]);
}

#[test]
fn a_saved_plan_meets_the_rules_on_the_cluster_as_it_is_now() {
    let later = |size, fields: &str, change: fn(&mut Snapshot)| {
        let mut snapshot = one_topic(sized(size, topic("t", &[&[1, 2, 3]])));
        let saved = plan(&snapshot, &format!("{{name: t, {fields}}}"));
        assert_eq!(verdicts(&saved), "change");
        change(&mut snapshot);
        verdicts(&Planner::new(&snapshot, &Options::default(), &Unfinished::default()).saved(&saved).unwrap())
    };
    fn set(snapshot: &mut Snapshot, key: &str, value: &str) {
        snapshot.topics[0].config.insert(key.into(), Some(value.into()));
    }
    assert_eq!(later(0, "state: absent", |now| now.groups = Some(vec![reader("app", "t")])), "deletes-records=no-id");
    assert_eq!(later(MB, GROW, |now| set(now, "cleanup.policy", "compact")), "grows-compacted=4");
    assert_eq!(later(MB, "replicationFactor: 2", |now| set(now, "min.insync.replicas", "2")), "no-spare-replica=2");
    assert_eq!(later(MB, "replicationFactor: 1, accept: [no-spare-replica=1]", |_| {}), "change");
}

#[test]
fn a_rollback_keeps_a_groups_acl_while_its_principal_reads_other_topics() {
    let read = |kind, name| Acl::allow("User:a", Operation::Read, kind, name);
    let granted = vec![read(ResourceType::Topic, "t"), read(ResourceType::Group, "g")];
    let history =
        [TopicHistory { name: "t".into(), topic_id: None, steps: vec![Step::Grant { acls: granted.clone() }] }];
    let undone = |others: &[Acl]| {
        let access = Some(Access { acls: [&granted, others].concat(), open_without_acls: false });
        let snapshot = Snapshot { access, ..one_topic(topic("t", &[&[1]])) };
        Planner::new(&snapshot, &Options::default(), &Unfinished::default()).rollback(&history).topics.remove(0).steps
    };
    assert_eq!(undone(&[]), [Step::Revoke { acls: granted.clone() }]);
    assert_eq!(undone(&[read(ResourceType::Topic, "other")]), [Step::Revoke { acls: granted[..1].to_vec() }]);
}
