//! The ACL that keeps producers off a topic, in a cutover that fails and in a growth in place.

use std::fs;
use std::sync::{Mutex, mpsc};
use std::time::Duration;

use anyhow::Result;
use retopic_testkit::{Acl, ApiKey, Fault, NewTopic, Proxy, Rule, Run, Running, Signal, wait_for};
use serde_json::{Value, json};

use crate::repartition::assert_starts;
use crate::repartition_faults::{kill_at, through};
use crate::support::Operator;
use crate::unreadable::CLUSTER;

const GUEST: &str = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.jaas.config=\
                     org.apache.kafka.common.security.plain.PlainLoginModule required \
                     username=\"guest\" password=\"guest\";";

impl Operator<'_> {
    fn is_fenced(&self, topic: &str) -> Result<bool> {
        self.oracle.wait_for_metadata()?;
        Ok(self.oracle.acls()?.contains(&Acl::allow("User:*", "WRITE", "TOPIC", topic).denied()))
    }

    fn holds(&self) -> Result<Value> {
        Ok(self.retopic("status --format json").run()?.exited(0)?.json()?["repartitions"].take())
    }

    /// A topic whose copy is 100 records behind. Gives the arguments of its cutover.
    fn copied_topic(&self, topic: &str) -> Result<String> {
        self.oracle.create_topics(&[NewTopic::new(topic, 3, 1)])?;
        self.oracle.write_history(topic, 0..500, "none")?;
        self.repartition(&format!("start {topic} --to {topic}-v2 --partitions 2"), 0)?;
        self.oracle.write_history(topic, 500..600, "none")?;
        Ok(format!("cutover {topic} --quiet-for 100ms"))
    }
}

/// Keeps the run's first request of a kind from the broker, until the sender is dropped.
fn stall_at(proxy: &Proxy, run: Run, api: ApiKey) -> Result<(Running, mpsc::Sender<()>)> {
    let (release, released) = mpsc::channel();
    let released = Mutex::new(released);
    let stalled = proxy.add_rule(Rule::first(api).before_request(move || _ = released.lock().map(|it| it.recv())));
    let run = run.spawn()?;
    wait_for("the request to stall", || Ok(stalled.get().then_some(())))?;
    Ok((run, release))
}

#[test]
fn a_cutover_that_finds_the_lock_busy_is_taken_back_and_its_rival_then_spares_the_producers() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let cutover = operator.copied_topic("retaken")?;
    let proxy = CLUSTER.proxy();
    let dropped = proxy.add_rule(Rule::every(ApiKey::CreateAcls).fault(Fault::DropRequest));
    let rival = through(&proxy, &operator, &cutover).env("RETOPIC_LEASE", "10s").spawn()?;
    wait_for("the rival to hold the lock", || Ok(dropped.get().then_some(())))?;
    let busy = operator.retopic(&format!("repartition {cutover} --yes")).run()?.exited(5)?;
    assert!(busy.stderr.contains("holds the lock") && busy.stderr.contains("was taken back"), "{busy}");

    operator.oracle.write_history("retaken", 600..700, "none")?;
    proxy.take_traffic();
    proxy.clear_rules();
    let rival = rival.wait()?.exited(4)?;
    assert!(rival.stdout.contains("still-writing"), "{rival}");
    assert_eq!(proxy.take_traffic().count(ApiKey::InitProducerId), 0, "{rival}");
    assert!(!operator.is_fenced("retaken")?);
    assert_eq!(operator.repartition("status retaken", 0)?["copy"]["phase"], "copying");
    Ok(())
}

#[test]
fn a_finished_cutover_gets_its_fence_back_after_a_late_take_back_and_from_a_rerun() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let cutover = operator.copied_topic("refenced")?;
    let proxy = CLUSTER.proxy();
    let run = through(&proxy, &operator, &cutover);
    let signals = run.signals();
    proxy.add_rule(Rule::first(ApiKey::CreateAcls).before_reply(move || signals.send(Signal::Interrupt)));
    let (late, release) = stall_at(&proxy, run, ApiKey::DeleteAcls)?;
    operator.repartition(&cutover, 0)?;
    drop(release);
    let late = late.wait()?.exited(130)?;
    drop(proxy);
    assert!(operator.is_fenced("refenced")?, "{late}");

    operator.oracle.delete_acls(&[Acl::allow("User:*", "WRITE", "TOPIC", "refenced").denied()])?;
    operator.repartition(&cutover, 0)?;
    assert!(operator.is_fenced("refenced")?);
    Ok(())
}

#[test]
fn a_fence_that_lands_after_its_run_has_ended_is_still_lifted_by_abort() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    operator.oracle.create_topics(&[NewTopic::new("belated-grown", 2, 1)])?;
    let grow = "start belated-grown --in-place --partitions 3 --quiet-for 100ms".to_owned();
    for (topic, command) in [("belated", operator.copied_topic("belated")?), ("belated-grown", grow)] {
        let proxy = CLUSTER.proxy();
        let run = through(&proxy, &operator, &command);
        let signals = run.signals();
        let late = Rule::every(ApiKey::CreateAcls).fault(Fault::DeliverLate(Duration::from_secs(8)));
        proxy.add_rule(late.before_request(move || signals.send(Signal::Interrupt)));
        let interrupted = run.run()?.exited(130)?;
        drop(proxy);
        assert!(interrupted.stderr.contains("an ACL may still deny writes"), "{interrupted}");
        wait_for("the fence to land", || Ok(operator.is_fenced(topic)?.then_some(())))?;
        operator.repartition(&format!("abort {topic}"), 0)?;
        assert!(!operator.is_fenced(topic)?);
    }
    assert_eq!(operator.holds()?, json!([]));
    Ok(())
}

#[test]
fn a_growth_keeps_its_hold_against_a_late_start_and_stops_at_an_abort() -> Result<()> {
    let (operator, topic) = (Operator::on(&CLUSTER), "contested");
    operator.oracle.create_topics(&[NewTopic::new(topic, 2, 1)])?;
    operator.oracle.write_history(topic, 0..500, "none")?;
    operator.oracle.commit_offsets(topic, topic, &[5, 5])?;
    let proxy = CLUSTER.proxy();
    let start = through(&proxy, &operator, "start contested --to contested-v2 --partitions 3");
    let (start, release) = stall_at(&proxy, start, ApiKey::InitProducerId)?;
    let growth = operator.retopic("repartition start contested --in-place --partitions 4 --quiet-for 100ms --yes");
    let growth = growth.spawn()?;
    growth.wait_for_stderr("waiting for group contested to drain")?;
    drop(release);
    let start = start.wait()?.exited(4)?;
    drop(proxy);
    assert!(start.stdout.contains("a growth in place"), "{start}");
    assert_eq!(operator.holds()?, json!([{"source": topic, "target": topic}]));

    operator.repartition("abort contested", 0)?;
    growth.wait()?.exited(5)?;
    assert_eq!((operator.is_fenced(topic)?, operator.oracle.topic(topic)?.partitions.len()), (false, 2));
    Ok(())
}

#[test]
fn a_cutover_that_fails_lets_the_producers_back_in() -> Result<()> {
    let operator = Operator::on(&CLUSTER);
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new("reopened", 3, 1)])?;
    oracle.write_history("reopened", 0..500, "none")?;
    let (start, cutover) = ("start reopened --to reopened-v2 --partitions 2", "cutover reopened --quiet-for 100ms");
    operator.repartition(start, 0)?;
    assert_eq!(operator.holds()?, json!([{"source": "reopened", "target": "reopened-v2"}]));
    let require_open = || {
        assert!(!operator.is_fenced("reopened")?);
        assert_eq!(operator.repartition("status reopened", 0)?["copy"]["phase"], "copying");
        anyhow::Ok(())
    };

    oracle.write_history("reopened", 500..600, "none")?;
    oracle.set_topic_configs("reopened-v2", &[("max.message.bytes", Some("200"))])?;
    assert_starts(&operator.stop(cutover)?, "record-too-large");
    require_open()?;
    oracle.set_topic_configs("reopened-v2", &[("max.message.bytes", None)])?;

    let proxy = CLUSTER.proxy();
    let run = || through(&proxy, &operator, cutover).env("RETOPIC_LEASE", "5s");
    let interrupted = run();
    let signals = interrupted.signals();
    proxy.add_rule(Rule::first(ApiKey::CreateAcls).before_reply(move || signals.send(Signal::Interrupt)));
    let interrupted = interrupted.run()?.exited(130)?;
    assert!(interrupted.stderr.contains("the cutover was taken back"), "{interrupted}");
    proxy.clear_rules();
    require_open()?;

    kill_at(&proxy, run(), 1, ApiKey::CreateAcls)?;
    drop(proxy);
    assert!(operator.is_fenced("reopened")?);
    oracle.set_topic_configs("reopened-v2", &[("retention.ms", Some("86400000"))])?;
    assert_starts(&operator.stop(cutover)?, "topic-changed");
    require_open()?;
    oracle.set_topic_configs("reopened-v2", &[("retention.ms", Some("-1"))])?;

    operator.repartition(start, 0)?;
    oracle.write_history("reopened", 600..700, "none")?;
    assert_eq!(operator.repartition(cutover, 0)?["copy"]["recordsCopied"], 700);
    assert!(operator.is_fenced("reopened")?);
    assert_eq!(operator.holds()?, json!([]));
    oracle.require_history("reopened-v2", 0..700)?;

    // An ACL outlives its topic, and would lock the producers out of the next one of that name.
    oracle.delete_topics(&["reopened"])?;
    operator.repartition("abort reopened", 0)?;
    assert!(!operator.is_fenced("reopened")?);
    let refused = operator.retopic(&format!("repartition {cutover} --yes")).run()?.exited(2)?;
    assert!(refused.stderr.contains("was aborted"), "{refused}");
    Ok(())
}

#[test]
fn a_growth_in_place_keeps_producers_off_while_its_groups_drain_and_no_longer() -> Result<()> {
    let (operator, topic) = (Operator::on(&CLUSTER), "in-place");
    let oracle = operator.oracle;
    oracle.create_topics(&[NewTopic::new(topic, 2, 1)])?;
    oracle.write_history(topic, 0..100, "none")?;
    oracle.commit_offsets(topic, topic, &[5, 5])?;
    oracle.create_acls(&[Acl::allow("User:guest", "WRITE", "TOPIC", topic)])?;
    let login = CLUSTER.folder().join("in-place.properties");
    fs::write(&login, GUEST)?;
    let write_as_guest = || oracle.write_as(&login, &CLUSTER.listener_bootstrap("GUEST"), topic);
    let grow = |partitions| format!("start in-place --in-place --partitions {partitions} --quiet-for 100ms");
    let waiting = || {
        let run = operator.retopic(&format!("repartition {} --yes", grow(4))).spawn()?;
        run.wait_for_stderr("waiting for group in-place to drain").map(|()| run)
    };

    let interrupted = waiting()?;
    let refusal = format!("{:?}", write_as_guest());
    assert!(refusal.contains("AuthorizationException"), "{refusal}");
    interrupted.signal(Signal::Interrupt);
    interrupted.wait()?.exited(130)?;
    assert_eq!((operator.is_fenced(topic)?, operator.holds()?), (false, json!([])));

    drop(waiting()?);
    assert_eq!((operator.is_fenced(topic)?, operator.holds()?), (true, json!([{"source": topic, "target": topic}])));
    assert_eq!(operator.repartition("status in-place", 0)?["findings"][0]["code"], "repartitioning");
    assert_starts(&operator.stop("start in-place --to in-place-v2 --partitions 3")?, "repartitioning: a growth");
    assert_starts(&operator.stop("cutover in-place")?, "repartitioning: a growth");
    operator.repartition("abort in-place", 0)?;
    assert_eq!((operator.is_fenced(topic)?, operator.holds()?), (false, json!([])));

    let growing = waiting()?;
    assert_eq!(oracle.topic(topic)?.partitions.len(), 2);
    // A consumer commits after its last record, which is before the transaction's marker.
    let drain =
        || oracle.commit_offsets(topic, topic, &Vec::from_iter(oracle.end_offsets(topic)?.iter().map(|end| end - 1)));
    drain()?;
    assert!(growing.wait()?.exited(0)?.stdout.contains("remains-unsafe"));
    assert!(!operator.is_fenced(topic)?);
    oracle.write_history(topic, 100..300, "none")?;
    let audit = oracle.audit_history(topic, Some(topic))?;
    assert_eq!((audit.serials, audit.out_of_order), (Vec::from_iter(100..300), 0));

    drain()?;
    let proxy = CLUSTER.proxy();
    kill_at(&proxy, through(&proxy, &operator, &grow(5)).env("RETOPIC_LEASE", "5s"), 1, ApiKey::CreatePartitions)?;
    drop(proxy);
    assert_eq!((operator.is_fenced(topic)?, oracle.committed_offsets(topic, topic)?.get(&4)), (true, None));
    assert_eq!(operator.repartition(&grow(5), 0)?["grownTo"], 5);
    assert_eq!((operator.holds()?, oracle.committed_offsets(topic, topic)?.get(&4)), (json!([]), Some(&0)));
    write_as_guest()
}
