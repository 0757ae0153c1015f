//! Results as Prometheus text, for the node exporter's textfile collector or a Pushgateway.

use std::io;
use std::time::Duration;

use itertools::Itertools;
use prometheus::{GaugeVec, Opts, Registry, TextEncoder};
use retopic_model::{
    BrokerHealth, ClusterId, Finding, GroupHealth, HealthReport, Plan, PlanStatus, Report, RunStatus, Severity,
};
use strum::VariantArray;

/// Gauges named `retopic_<subject>_…`. What is unknown has no sample, and a count that is known has one even at zero.
pub struct Metrics {
    subject: &'static str,
    cluster: ClusterId,
    registry: prometheus::Result<Registry>,
}

impl Metrics {
    /// `now` is the time since the Unix epoch.
    pub fn text(self, now: Duration) -> io::Result<String> {
        let stamped = self.one("timestamp_seconds", "When this result was written.", Some(now.as_secs() as f64));
        let text = stamped.registry.and_then(|registry| TextEncoder::new().encode_to_string(&registry.gather()));
        text.map_err(io::Error::other)
    }

    fn new(subject: &'static str, cluster: &ClusterId) -> Self {
        Self { subject, cluster: cluster.clone(), registry: Ok(Registry::new()) }
    }

    /// Samples with the same labels add up.
    fn by<const N: usize>(
        self,
        name: &str,
        help: &str,
        labels: [&str; N],
        samples: impl IntoIterator<Item = ([String; N], f64)>,
    ) -> Self {
        let options = Opts::new(format!("retopic_{}_{name}", self.subject), help);
        let registry = self.registry.and_then(|registry| {
            let gauge = GaugeVec::new(options.const_label("cluster_id", self.cluster.as_str()), &labels)?;
            for (values, value) in samples {
                gauge.get_metric_with_label_values(&values)?.add(value);
            }
            registry.register(Box::new(gauge)).map(|()| registry)
        });
        Self { registry, ..self }
    }

    fn one(self, name: &str, help: &str, value: Option<f64>) -> Self {
        self.by(name, help, [], value.map(|value| ([], value)))
    }

    fn tally(
        self,
        name: &str,
        help: &str,
        label: &str,
        all: &[impl ToString],
        seen: impl Iterator<Item = impl ToString>,
    ) -> Self {
        let zeros = all.iter().map(|value| ([value.to_string()], 0.0));
        self.by(name, help, [label], zeros.chain(seen.map(|value| ([value.to_string()], 1.0))))
    }

    fn findings<'a>(self, findings: impl Iterator<Item = &'a Finding>) -> Self {
        self.tally(
            "findings",
            "Findings, by severity.",
            "severity",
            Severity::VARIANTS,
            findings.map(|each| each.severity),
        )
    }

    pub(crate) fn of_plan(plan: &Plan) -> Self {
        let statuses = plan.topics.iter().map(|topic| topic.status);
        let drifted = plan.topics.iter().filter(|topic| topic.status != PlanStatus::Unchanged);
        let drifted = drifted.map(|topic| ([topic.name.to_string(), topic.status.to_string()], 1.0));
        Self::new("plan", &plan.cluster_id)
            .tally("topics", "Topics, by status.", "status", PlanStatus::VARIANTS, statuses)
            .by("topic_drift", "1 for each topic that is not as wanted.", ["topic", "status"], drifted)
            .findings(plan.all_findings())
            .one("copy_bytes", "What the plan would copy.", plan.cost.bytes_to_copy.map(|size| size.0 as f64))
    }

    pub(crate) fn of_run(report: &Report) -> Self {
        let troubled =
            report.topics.iter().filter(|it| !matches!(it.status, RunStatus::Applied | RunStatus::Unchanged));
        let troubled = troubled.map(|topic| ([topic.name.to_string(), topic.status.to_string()], 1.0));
        Self::new("run", &report.cluster_id)
            .one("success", "1 if every wanted change is done and verified.", Some(report.succeeded().into()))
            .one("duration_seconds", "How long the run took.", Some(report.duration_ms as f64 / 1000.0))
            .tally(
                "topics",
                "Topics, by status.",
                "status",
                RunStatus::VARIANTS,
                report.topics.iter().map(|it| it.status),
            )
            .by("topic_incomplete", "1 for each topic that needs attention.", ["topic", "status"], troubled)
            .findings(report.findings.iter().chain(report.topics.iter().flat_map(|topic| &topic.findings)))
    }

    pub(crate) fn of_health(report: &HealthReport) -> Self {
        let affected = report.findings.iter().map(|symptom| {
            let labels = [symptom.finding.code.to_string(), symptom.finding.severity.to_string()];
            (labels, symptom.affected.len().max(1) as f64)
        });
        let brokers = |read: fn(&BrokerHealth) -> Option<f64>| {
            let labels = |it: &BrokerHealth| [it.id.to_string(), it.rack.as_deref().unwrap_or_default().into()];
            report.brokers.iter().filter_map(|broker| Some((labels(broker), read(broker)?))).collect_vec()
        };
        let groups = |read: fn(&GroupHealth) -> Option<f64>| {
            report.groups.iter().flatten().filter_map(move |group| Some(([group.id.to_string()], read(group)?)))
        };
        let (broker, disk) = (["broker", "rack"], brokers(|it| Some(f64::from(it.disk_percent?) / 100.0)));
        Self::new("health", &report.cluster_id)
            .findings(report.findings.iter().map(|symptom| &symptom.finding))
            .by("affected", "Topics, brokers or groups that a finding covers.", ["code", "severity"], affected)
            .one("topics", "Topics audited.", Some(report.topics as f64))
            .one("partitions", "Partitions audited.", Some(report.partitions as f64))
            .by("broker_up", "1 if the broker is live.", broker, brokers(|it| Some(it.live.into())))
            .by("broker_replicas", "Replicas on the broker.", broker, brokers(|it| Some(it.load.replicas as f64)))
            .by("broker_leaders", "Partitions that it leads.", broker, brokers(|it| Some(it.load.leaders as f64)))
            .by("broker_size_bytes", "The size of its replicas.", broker, brokers(|it| Some(it.load.bytes?.0 as f64)))
            .by("broker_disk_used_ratio", "How full its fullest log directory is.", broker, disk)
            .by("group_members", "Members of the consumer group.", ["group"], groups(|it| Some(it.members as f64)))
            .by("group_lag", "Offsets that the group is behind.", ["group"], groups(|it| Some(it.lag? as f64)))
    }
}
