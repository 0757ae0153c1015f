mod bulk_move;
mod changes;
mod copy;
mod offline;
mod rebalance;
mod requests;
mod verify;

use anyhow::Result;
use retopic_testkit::NewTopic;

use super::Bench;
use super::report::Section;

const THREE_BROKERS: &[&str] = &["a", "b", "c"];

#[derive(Clone, Copy, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Workload {
    Plan,
    SmallBatch,
    Fleet,
    Create,
    Configure,
    BulkMove,
    RoundTrips,
    Audit,
    OfflinePlan,
    Rebalance,
    Lint,
    Verify,
    Copy,
}

impl Workload {
    pub(super) fn run(self, bench: &Bench) -> Result<Section> {
        match self {
            Self::Plan => changes::plan(bench),
            Self::SmallBatch => changes::small_batch(bench),
            Self::Fleet => changes::fleet(bench),
            Self::Create => changes::create(bench),
            Self::Configure => changes::configure(bench),
            Self::BulkMove => bulk_move::run(bench),
            Self::RoundTrips => requests::round_trips(bench),
            Self::Audit => requests::audit(bench),
            Self::OfflinePlan => offline::plan(bench),
            Self::Rebalance => rebalance::run(bench),
            Self::Verify => verify::run(bench),
            Self::Copy => copy::run(bench),
            Self::Lint => offline::lint(bench),
        }
    }
}

fn topics(count: usize, partitions: usize, factor: usize) -> Vec<NewTopic> {
    (0..count).map(|number| NewTopic::new(format!("topic-{number:06}"), partitions, factor)).collect()
}

fn retained(days: u64, topics: Vec<NewTopic>) -> Vec<NewTopic> {
    topics.into_iter().map(|topic| topic.config("retention.ms", days * 86_400_000)).collect()
}
