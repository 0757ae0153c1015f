//! The tools that the benchmark compares, and how each is asked for a change.

use std::time::Instant;

use anyhow::{Context, Result};
use retopic_testkit::{Cluster, NewTopic};

use super::measure::{Invocation, Sample};
use super::race::{Action, Change};
use super::{Bench, files};
use crate::prerequisites;

#[derive(Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Contender {
    Retopic,
    #[strum(to_string = "Java floor")]
    Floor,
    Kdef,
    #[strum(to_string = "kdef, told not to wait")]
    KdefWithoutWaiting,
    Topicctl,
    Kafkactl,
}

impl Contender {
    /// Does its part of `change` once. The time leaves out writing its files.
    pub(super) fn attempt(self, bench: &Bench, cluster: &Cluster, change: &Change) -> Result<Sample> {
        let address = &cluster.address(1)?;
        let dry_run: &[&str] = if change.action == Action::Plan { &["--dry-run"] } else { &[] };
        let commands = match self {
            Self::Floor => {
                let started = Instant::now();
                cluster.oracle().send_changes(&change.after)?;
                return Ok(Sample { time: started.elapsed(), ..Sample::default() });
            }
            Self::Retopic => {
                bench.write("retopic.yaml", &files::retopic(&change.after))?;
                let command = if change.action == Action::Plan { ["plan", "--check"] } else { ["apply", "--yes"] };
                vec![bench.retopic(&command).args(&["retopic.yaml", "-b", address])]
            }
            Self::Kdef | Self::KdefWithoutWaiting => {
                bench.write("kdef.yaml", &files::kdef(&change.after))?;
                let waits = self == Self::Kdef && change.action == Action::Apply;
                let kdef = self.peer(bench)?.args(&["apply", "kdef.yaml", "-X", &format!("seedBrokers={address}")]);
                vec![kdef.args(if waits { &["--reass-await-timeout", "600"] } else { dry_run })]
            }
            Self::Topicctl => vec![topicctl_apply(bench, address, &change.after, "any")?.args(dry_run)],
            Self::Kafkactl => kafkactl_alterations(bench, address, change)?,
        };
        commands.iter().try_fold(Sample::default(), |total, command| Ok(total.then(command.run()?.0)))
    }

    /// Why a peer cannot take part, if it cannot.
    pub(super) fn absence(self, bench: &Bench) -> Option<&'static str> {
        if bench.options.no_peers { Some("left out") } else { self.peer(bench).is_err().then_some("not on PATH") }
    }

    fn peer(self, bench: &Bench) -> Result<Invocation> {
        let name = if self == Self::KdefWithoutWaiting { Self::Kdef } else { self }.to_string();
        let program = prerequisites::find(&name).with_context(|| format!("{name} is not on PATH"))?;
        Ok(Invocation::new(&program, bench.folder(), &[]))
    }
}

pub(super) fn topicctl_apply(bench: &Bench, address: &str, topics: &[NewTopic], strategy: &str) -> Result<Invocation> {
    bench.write("topicctl.yaml", &files::topicctl(topics, strategy))?;
    bench.write("cluster.yaml", &files::topicctl_cluster(address))?;
    let topicctl = Contender::Topicctl.peer(bench)?.args(&["apply", "topicctl.yaml", "--cluster-config=cluster.yaml"]);
    // At its default of 10 s, it sleeps 2 s after each topic that it creates.
    Ok(topicctl.args(&["--skip-confirm", "--sleep-loop-duration=100ms"]))
}

/// kafkactl has no manifest: it takes one command for each thing that differs.
fn kafkactl_alterations(bench: &Bench, address: &str, change: &Change) -> Result<Vec<Invocation>> {
    let mut commands = Vec::new();
    for (before, after) in change.before.iter().zip(&change.after) {
        for (flag, old, new) in [("-p", before.partitions, after.partitions), ("-r", before.factor, after.factor)] {
            if old != new {
                let kafkactl = Contender::Kafkactl.peer(bench)?.env("BROKERS", address);
                commands.push(kafkactl.args(&["alter", "topic", &after.name, flag, &new.to_string()]));
            }
        }
    }
    Ok(commands)
}
