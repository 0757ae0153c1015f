//! Environments, then `name` over `match` over `defaults`.

use retopic_model::{Presence, Preset};

use crate::{configs, manifest, resolved, shape};

#[test]
fn name_wins_over_match_and_match_over_defaults() {
    let text = "
defaults: {partitions: 6, allowCreate: true, replicationFactor: 3, config: {retention.ms: 1, segment.ms: 1, flush.ms: 1}}
topics:
  - {match: 'a.*', exclude: ['*.tmp'], replicationFactor: 2, config: {retention.ms: 2, segment.ms: 2}}
  - {name: a.new, config: {retention.ms: null}}";
    let [new, old] = &resolved(text, None, &["a.old", "a.tmp", "b"])[..] else { panic!() };
    assert_eq!((shape(new), configs(new).as_str()), ((Some(6), Some(2)), "flush.ms=1 retention.ms=null segment.ms=2"));
    assert_eq!((shape(old), configs(old).as_str()), ((None, Some(2)), "flush.ms=1 retention.ms=2 segment.ms=2"));
    assert_eq!((new.settings.allow_create, old.settings.allow_create), (Some(true), None));
}

#[test]
fn internal_and_absent_topics_inherit_almost_nothing() {
    let text = "
defaults: {partitions: 6, deletable: false, config: {retention.ms: 1}}
topics: [{match: '*', owner: all}, {name: __consumer_offsets, replicationFactor: 3}, {name: old, state: absent}]";
    let [offsets, old] = &resolved(text, None, &["__consumer_offsets", "__transaction_state", "old"])[..] else {
        panic!()
    };
    assert_eq!((shape(offsets), configs(offsets), &offsets.settings.owner), ((None, Some(3)), String::new(), &None));
    assert_eq!((shape(old), configs(old), old.settings.deletable), ((None, None), String::new(), Some(false)));
}

#[test]
fn two_matches_may_overlap_but_not_disagree() {
    let text = "topics:
  - {match: 'a*', config: {retention.ms: 1d, cleanup.policy: 'compact,delete', segment.ms: 1}}
  - {match: '*z', config: {retention.ms: 24h, cleanup.policy: 'delete,compact', segment.ms: 2}}
  - {name: a-settled-z, config: {segment.ms: 3}}";
    assert_eq!(resolved(text, None, &["a", "z", "a-settled-z"]).len(), 3);
    let [conflict] = &manifest(text, None).resolve(&["abz".into(), "az".into()]).unwrap_err()[..] else { panic!() };
    assert_eq!(conflict.message, "`*z` and `a*` (topics.yaml:2) disagree on `config.segment.ms` for abz, az");
    assert_eq!(conflict.location.as_ref().unwrap().line, 3);
}

#[test]
fn clients_add_up_and_a_topic_can_revoke_an_inherited_one() {
    let text = "
defaults: {consumers: [{principal: 'User:audit', group: audit}, {principal: 'User:backup'}]}
topics: [{name: a, consumers: [{principal: 'User:audit', group: audit, state: absent}]}]";
    let topics = resolved(text, None, &[]);
    let consumers: Vec<_> =
        topics[0].settings.consumers.iter().map(|it| (it.principal.as_deref().unwrap(), it.state)).collect();
    assert_eq!(consumers, [("User:audit", Presence::Absent), ("User:backup", Presence::Present)]);
}

#[test]
fn an_environment_changes_only_what_it_states() {
    let text = "
cluster: {id: main, excludeBrokers: [7]}
policy: {preset: production, partitions: {max: 9}}
defaults: {replicationFactor: 3, config: {retention.ms: 1, segment.ms: 1}}
environments:
  prod:
  test:
    cluster: {id: small}
    policy: {preset: test}
    defaults: {config: {retention.ms: 2}}
    topics: [{name: 'a.${env}', partitions: 1}, {name: extra}, {name: gone, owner: me}, {match: 'm*', owner: test}]
topics: [{name: 'a.${env}', partitions: 12, owner: me}, {name: gone, state: absent}, {match: 'm*', exclude: [mx], owner: all}]";
    let test = manifest(text, Some("TEST"));
    assert_eq!((test.cluster.id.unwrap().as_str(), test.cluster.exclude_brokers.len()), ("small", 1));
    assert_eq!(test.policy.map(|policy| (policy.preset, policy.partitions.max)), Some((Some(Preset::Test), Some(9))));
    let [a, extra, gone, matched] = &resolved(text, Some("TEST"), &["m", "mx"])[..] else { panic!() };
    assert_eq!((a.name.as_str(), shape(a), a.settings.owner.as_deref()), ("a.test", (Some(1), Some(3)), Some("me")));
    assert_eq!(configs(extra), "retention.ms=2 segment.ms=1");
    assert_eq!((gone.state, matched.settings.owner.as_deref()), (Presence::Absent, Some("test")));

    let [a, _gone] = &resolved(text, Some("prod"), &[])[..] else { panic!() };
    assert_eq!((a.name.as_str(), shape(a)), ("a.prod", (Some(12), Some(3))));
}
