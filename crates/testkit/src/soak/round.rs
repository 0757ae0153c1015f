//! One round: fresh topics, a run that meets a fault, a second run, and the checks.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};

use super::{Kind, Mishap, Moment, Soak, Survived, require_no_throttle, watcher};
use crate::{
    Acl, BrokerId, Fault, Fired, NewTopic, Oracle, Outcome, Records, Rule, Run, Running, Signal, Topic, wait_for,
};

const MIN_ISR: &str = "min.insync.replicas";
const FOREIGN_RATE: (&str, &str) = ("follower.replication.throttled.rate", "300000");
const FOREIGN_LIST: (&str, &str) = ("follower.replication.throttled.replicas", "0:3");
/// It leads a partition of `raised`.
const SOURCE: BrokerId = 1;
/// The only broker of its rack, so it gets a new replica of every partition of `raised`.
const DESTINATION: BrokerId = 3;

pub(super) struct Round<'a> {
    soak: &'a Soak,
    oracle: &'a Oracle,
    /// Gains a replica, partitions, a config and an ACL.
    raised: String,
    /// Goes from factor 1 to 3 under a minimum ISR of 2.
    single: String,
    cut: String,
    created: String,
    deleted: String,
    /// Somebody else's.
    foreign: String,
}

impl<'a> Round<'a> {
    pub(super) fn new(soak: &'a Soak, number: u64) -> Self {
        let [raised, single, cut, created, deleted, foreign] =
            ["raised", "single", "cut", "created", "deleted", "foreign"].map(|role| format!("soak-{number}-{role}"));
        Self { soak, oracle: soak.cluster.oracle(), raised, single, cut, created, deleted, foreign }
    }

    pub(super) fn play(&self, mishap: &Mishap) -> Result<Survived> {
        let oracle = self.oracle;
        self.set_up()?;
        let keeps_raised = mishap.kind != Kind::DeleteTopic;
        // Old brokers refuse every write to a topic whose minimum is above its factor.
        let takes_writes = [
            (&self.cut, true),
            (&self.raised, keeps_raised),
            (&self.single, !self.soak.cluster.version().uses_zookeeper()),
        ];
        let written: Vec<_> = takes_writes.into_iter().filter(|(_, takes)| *takes).map(|(name, _)| name).collect();
        let writer = oracle.start_writer(&written)?;
        let consumer = oracle.start_consumer(&self.cut, &written, &[])?;
        // A dead broker takes one replica and one rack with it.
        let least = if matches!(mishap.kind, Kind::KillSource | Kind::KillDestination) { 1 } else { 2 };
        let done = AtomicBool::new(false);
        let (struck, exit_code) = thread::scope(|scope| {
            let watcher = scope.spawn(|| watcher::watch(oracle, &[&self.raised, &self.cut], least, &done));
            let outcome = self.suffer(mishap).and_then(|outcome| self.converge(keeps_raised).map(|()| outcome));
            done.store(true, Ordering::SeqCst);
            watcher.join().map_err(|_| anyhow!("the watcher panicked"))?.and(outcome)
        })?;
        let audit = writer.audit()?;
        ensure!(audit.lost == 0 && audit.duplicated == 0 && audit.acknowledged > 0, "{audit:?}");
        wait_for("the consumer to read", || Ok((consumer.records_read()? > 0).then_some(())))?;
        drop(consumer);
        let all = [&self.raised, &self.single, &self.cut, &self.created, &self.foreign];
        oracle.delete_topics(&oracle.describe_topics(&all)?.into_keys().collect::<Vec<_>>())?;
        Ok(Survived { struck, exit_code, records_acknowledged: audit.acknowledged })
    }

    fn set_up(&self) -> Result<()> {
        self.oracle.create_topics(&[
            NewTopic::assigned(&self.raised, &[[1, 2], [2, 4], [4, 2]]).config(MIN_ISR, 2),
            NewTopic::assigned(&self.single, &[[2]]),
            NewTopic::assigned(&self.cut, &[[1, 2, 3], [3, 4, 2]]),
            NewTopic::assigned(&self.deleted, &[[2]]),
        ])?;
        self.oracle.produce(&self.raised, Records::bytes(5_000_000))?;
        self.oracle.produce(&self.single, Records::bytes(1_500_000))?;
        self.oracle.set_topic_configs(&self.single, &[(MIN_ISR, Some("2"))])
    }

    fn apply(&self, with_raised: bool) -> Run {
        let Self { raised, single, cut, created, deleted, .. } = self;
        let raised = format!(
            "  - {{name: {raised}, partitions: 4, replicationFactor: 3, allowPartitionIncrease: true,
     config: {{retention.ms: 30d}}, producers: [{{principal: 'User:soak'}}]}}\n"
        );
        let manifest = format!(
            "topics:\n{}  - {{name: {single}, replicationFactor: 3}}
  - {{name: {cut}, replicationFactor: 2}}
  - {{name: {created}, partitions: 1, replicationFactor: 2, allowCreate: true}}
  - {{name: {deleted}, state: absent}}\n",
            if with_raised { &raised } else { "" }
        );
        self.retopic().args("apply - --yes --allow-delete --throttle 3MB/s --timeout 150s".split(' ')).stdin(manifest)
    }

    /// Each run has a folder of its own, as on another machine.
    fn retopic(&self) -> Run {
        Run::new(&self.soak.binary).env("RETOPIC_BOOTSTRAP_SERVER", self.soak.cluster.bootstrap())
    }

    /// Returns whether the fault struck, and the exit code of the run that met it.
    fn suffer(&self, mishap: &Mishap) -> Result<(bool, Option<i32>)> {
        let proxy = self.soak.cluster.proxy();
        let mut run = self.apply(true).env("RETOPIC_BOOTSTRAP_SERVER", proxy.bootstrap());
        if matches!(mishap.kind, Kind::Kill | Kind::Suspend | Kind::Interrupt) {
            run = run.env("RETOPIC_LEASE", "4s");
        }
        if mishap.kind == Kind::ForeignMove {
            self.start_foreign_move()?;
        }
        let fired = proxy.add_rule(rule(mishap, &run));
        let rival = (mishap.kind == Kind::Race).then(|| self.apply(true).spawn()).transpose()?;
        let running = run.spawn()?;
        wait_for("the fault", || Ok((fired.get() || running.has_ended()).then_some(())))?;
        let outcome = self.strike(mishap.kind, &fired, running)?;
        let outcomes = [Some(outcome), rival.map(Running::wait).transpose()?];
        for outcome in outcomes.iter().flatten() {
            ensure!([None, Some(0), Some(1), Some(4), Some(5), Some(130)].contains(&outcome.code), "{outcome}");
            ensure!(outcome.code != Some(0) || mishap.kind != Kind::DeleteTopic, "a deleted topic passed: {outcome}");
        }
        if outcomes.iter().flatten().any(|outcome| outcome.code == Some(0)) {
            self.require_shapes(true).with_context(|| format!("a false success: {outcomes:?}"))?;
        }
        match mishap.kind {
            Kind::Race => {
                ensure!(outcomes.iter().flatten().any(|outcome| outcome.code == Some(0)), "neither won: {outcomes:?}")
            }
            Kind::ForeignMove => self.end_foreign_move()?,
            Kind::DeliverLate => thread::sleep(LATE),
            _ => {}
        }
        Ok((fired.get() || mishap.kind == Kind::Race, outcomes[0].as_ref().and_then(|outcome| outcome.code)))
    }

    /// The part of a fault that does not happen in the proxy.
    fn strike(&self, kind: Kind, fired: &Fired, running: Running) -> Result<Outcome> {
        let cluster = &self.soak.cluster;
        match kind {
            Kind::Suspend if fired.get() => {
                self.apply(true).run()?.exited(0)?;
                running.signal(Signal::Continue);
            }
            Kind::KillSource | Kind::KillDestination => {
                let broker = if kind == Kind::KillSource { SOURCE } else { DESTINATION };
                cluster.kill_broker(broker)?;
                cluster.wait_until_gone(broker)?;
                cluster.restart_broker(broker)?;
            }
            Kind::KillController => {
                cluster.kill_controller();
                cluster.restart_controller()?;
            }
            Kind::DeleteTopic => self.oracle.delete_topics(&[&self.raised])?,
            _ => {}
        }
        running.wait()
    }

    fn start_foreign_move(&self) -> Result<()> {
        self.oracle
            .create_topics(&[NewTopic::assigned(&self.foreign, &[[4]]).config(FOREIGN_LIST.0, FOREIGN_LIST.1)])?;
        self.oracle.produce(&self.foreign, Records::bytes(20_000_000))?;
        self.oracle.set_broker_configs(DESTINATION, &[(FOREIGN_RATE.0, Some(FOREIGN_RATE.1))])?;
        self.oracle.reassign(&self.foreign, 0, &[4, DESTINATION])
    }

    fn end_foreign_move(&self) -> Result<()> {
        self.oracle.wait_for_metadata()?;
        let (rates, lists) = (self.oracle.broker_overrides(DESTINATION)?, self.oracle.topic_overrides(&self.foreign)?);
        let is_intact = rates.get(FOREIGN_RATE.0).is_some_and(|rate| rate == FOREIGN_RATE.1)
            && lists.get(FOREIGN_LIST.0).is_some_and(|list| list == FOREIGN_LIST.1);
        ensure!(is_intact, "somebody else's throttle was changed: {rates:?} {lists:?}");
        self.oracle.set_broker_configs(DESTINATION, &[(FOREIGN_RATE.0, None)])?;
        let replicas = self.oracle.wait_until_in_sync(&[&self.foreign])?[&self.foreign].assignment();
        ensure!(replicas == [[4, DESTINATION]], "somebody else's move ended on {replicas:?}");
        Ok(())
    }

    /// One more run must finish the job and leave nothing behind.
    fn converge(&self, with_raised: bool) -> Result<()> {
        let oracle = self.oracle;
        wait_for("restarted brokers to catch up", || {
            let moving = oracle.reassignments()?;
            let topics = oracle.describe_topics(&oracle.topic_names()?.into_iter().collect::<Vec<_>>())?;
            let is_steady =
                |(name, topic): (&String, &Topic)| topic.is_in_sync() || moving.iter().any(|each| each.topic == *name);
            Ok(topics.iter().all(is_steady).then_some(()))
        })?;
        oracle.wait_for_metadata()?;
        let outcome = self.apply(with_raised).run()?.exited(0)?;
        self.require_shapes(with_raised).with_context(|| outcome.to_string())?;
        let topics: Vec<_> = [&self.single, &self.cut].into_iter().chain(with_raised.then_some(&self.raised)).collect();
        require_no_throttle(oracle, &topics).with_context(|| outcome.to_string())?;
        let overrides = oracle.topic_overrides(&self.single)?;
        ensure!(
            overrides.get(MIN_ISR).is_some_and(|minimum| minimum == "2"),
            "a temporary config is left: {overrides:?}"
        );
        let status = self.retopic().args(["status", "--format", "json"]).run()?.exited(0)?.json()?;
        let is_empty = |list: &str| status[list].as_array().is_some_and(Vec::is_empty);
        ensure!(["moves", "throttledBrokers", "loweredMinIsr", "halfChanged"].into_iter().all(is_empty), "{status:#}");
        Ok(())
    }

    fn require_shapes(&self, with_raised: bool) -> Result<()> {
        self.oracle.wait_for_metadata()?;
        let wanted = [(&self.single, 1, 3), (&self.cut, 2, 2), (&self.created, 1, 2)]
            .into_iter()
            .chain(with_raised.then_some((&self.raised, 4, 3)));
        let moving = self.oracle.reassignments()?;
        for (name, partitions, factor) in wanted {
            let topic = self.oracle.topic(name)?;
            let is_right = topic.partitions.len() == partitions && topic.factor() == Some(factor) && topic.is_in_sync();
            ensure!(is_right && moving.iter().all(|each| each.topic != *name), "{name} is {topic:?}");
        }
        ensure!(!self.oracle.topic_names()?.contains(&self.deleted), "{} is still there", self.deleted);
        if with_raised {
            let overrides = self.oracle.topic_overrides(&self.raised)?;
            ensure!(overrides.get("retention.ms").is_some_and(|value| value == "2592000000"), "{overrides:?}");
            ensure!(
                self.oracle.acls()?.contains(&Acl::allow("User:soak", "WRITE", "TOPIC", &self.raised)),
                "the ACL is missing"
            );
        }
        Ok(())
    }
}

const LATE: Duration = Duration::from_secs(2);

fn rule(mishap: &Mishap, run: &Run) -> Rule {
    let (rule, signals) = (Rule::nth(mishap.nth, mishap.api), run.signals());
    let signal = match mishap.kind {
        Kind::Kill => Signal::Kill,
        Kind::Suspend => Signal::Stop,
        Kind::Interrupt => Signal::Interrupt,
        Kind::LoseReply => return rule.fault(Fault::LoseReply),
        Kind::DropRequest => return rule.fault(Fault::DropRequest),
        Kind::DeliverLate => return rule.fault(Fault::DeliverLate(LATE)),
        _ => return rule,
    };
    match mishap.moment {
        Moment::BeforeRequest => rule.before_request(move || signals.send(signal)),
        Moment::BeforeReply => rule.before_reply(move || signals.send(signal)),
    }
}
