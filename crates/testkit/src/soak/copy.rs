//! Runs `retopic repartition` through one fault, and has a Java consumer judge the copy.

use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use strum::VariantArray;

use super::{Soak, Survived};
use crate::{ApiKey, Fault, NewTopic, Rule, Run, Signal, wait_for};

const RECORDS: i64 = 4000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::Display, VariantArray)]
#[strum(serialize_all = "kebab-case", prefix = "copy-")]
pub enum CopyFault {
    Kill,
    /// The run sleeps while a second one makes the whole copy, and then wakes.
    SuspendedTwin,
    LostReply,
    LateRequest,
    BrokerRestart,
}

impl Soak {
    /// The seed picks the fault and its moment, and names the topics, so it must be new to this cluster.
    pub fn copy_round(&self, seed: u64) -> (CopyFault, Result<Survived>) {
        let mut random = fastrand::Rng::with_seed(seed);
        let fault = CopyFault::VARIANTS[seed as usize % CopyFault::VARIANTS.len()];
        // From the third transaction on, the job is recorded and the target is there.
        let (api, nth) = match random.u8(..3) {
            0 => (ApiKey::AddPartitionsToTxn, random.usize(3..10)),
            1 => (ApiKey::EndTxn, random.usize(3..8)),
            _ => (ApiKey::Produce, random.usize(8..24)),
        };
        let survived = self.play_copy(seed, fault, Rule::nth(nth, api), random.usize(2..10));
        (fault, survived.with_context(|| format!("round {seed}, {fault} at {api:?} {nth}")))
    }

    fn play_copy(&self, seed: u64, fault: CopyFault, rule: Rule, partitions: usize) -> Result<Survived> {
        let (oracle, proxy) = (self.cluster.oracle(), self.cluster.proxy());
        let [source, target, state] = ["source", "target", "state"].map(|role| format!("copy-{seed}-{role}"));
        oracle.create_topics(&[NewTopic::new(&source, 4, 3)])?;
        oracle.write_history(&source, 0..RECORDS / 2, "lz4")?;
        oracle.add_partitions(&source, 6)?;
        oracle.write_history(&source, RECORDS / 2..RECORDS, "none")?;
        let start = |bootstrap: &str| {
            let command =
                format!("repartition start {source} --to {target} --partitions {partitions} --yes --lease 4s");
            let place = ["--max-disk-percent", "100", "--lock-wait", "1m", "--state-topic", &state, "-b", bootstrap];
            Run::new(&self.binary).args(command.split(' ')).args(place).deadline(Duration::from_secs(300))
        };

        let first = start(proxy.bootstrap());
        let signals = first.signals();
        let fired = proxy.add_rule(match fault {
            CopyFault::Kill => rule.before_request(move || signals.send(Signal::Kill)),
            CopyFault::SuspendedTwin => rule.before_request(move || signals.send(Signal::Stop)),
            CopyFault::LostReply => rule.fault(Fault::LoseReply),
            CopyFault::LateRequest => rule.fault(Fault::DeliverLate(Duration::from_millis(700))),
            CopyFault::BrokerRestart => rule.before_request(|| thread::sleep(Duration::from_millis(200))),
        });
        let first = first.spawn()?;
        wait_for("the fault", || Ok((fired.get() || first.has_ended()).then_some(())))?;
        if fault == CopyFault::SuspendedTwin {
            start(&self.cluster.bootstrap()).run()?.exited(0)?;
            first.signal(Signal::Continue);
        } else if fault == CopyFault::BrokerRestart {
            let leader = oracle.topic(&source)?.partitions[0].replicas[0];
            self.cluster.kill_broker(leader)?;
            self.cluster.wait_until_gone(leader)?;
            self.cluster.restart_broker(leader)?;
        }
        let exit_code = first.wait()?.code;
        start(&self.cluster.bootstrap()).run()?.exited(0)?;
        oracle.require_history(&target, 0..RECORDS)?;
        oracle.delete_topics(&[source, target, state])?;
        Ok(Survived { struck: fired.get(), exit_code, records_acknowledged: RECORDS as u64 })
    }
}
