//! How many partitions and how much disk a workload needs, with the arithmetic shown.

use retopic_model::codes::input;
use retopic_model::config::{MIN_ISR, RETENTION_MS, readable_bytes, readable_millis};
use retopic_model::{
    Calculation, Finding, Manifest, Presence, Rate, Selection, Settings, Size, SizeReport, Sizing, TopicName, Workload,
};

use crate::rules::min_isr::usual_minimum;

const DAY_SECONDS: u64 = 86_400;

/// What is known about one topic.
#[derive(Clone, Debug, Default)]
pub struct Demand {
    pub workload: Workload,
    /// The most instances that any consumer runs.
    pub instances: Option<u64>,
    /// Negative keeps records for ever.
    pub retention_ms: Option<i64>,
    pub replication_factor: Option<usize>,
}

impl Demand {
    fn of(settings: &Settings) -> Self {
        let consumers = settings.consumers.iter().filter(|consumer| consumer.state == Presence::Present);
        Self {
            workload: settings.workload.as_deref().cloned().unwrap_or_default(),
            instances: consumers.filter_map(|consumer| consumer.instances).max().map(|instances| instances as u64),
            retention_ms: settings.config.get(RETENTION_MS).and_then(|value| value.as_ref()?.parse().ok()),
            replication_factor: settings.replication_factor.as_deref().copied(),
        }
    }

    /// This demand, with whatever it leaves open taken from `under`.
    fn over(&self, under: &Self) -> Self {
        Self {
            workload: self.workload.over(&under.workload),
            instances: self.instances.or(under.instances),
            retention_ms: self.retention_ms.or(under.retention_ms),
            replication_factor: self.replication_factor.or(under.replication_factor),
        }
    }
}

/// What is assumed about the cluster and the future.
#[derive(Clone, Copy, Debug)]
pub struct Margins {
    pub brokers: Option<usize>,
    /// Adding partitions later moves keys, so the count allows for growth.
    pub headroom_percent: u32,
    /// The writes that one partition is trusted with.
    pub partition_throughput: Rate,
}

pub(crate) fn daily_volume(workload: &Workload) -> Option<Size> {
    Some(Size(workload.messages_per_day?.saturating_mul(workload.message_size?.0)))
}

/// One replica of what arrives within the retention.
pub(crate) fn retained(daily: Size, retention_ms: u64) -> Size {
    let bytes = u128::from(daily.0) * u128::from(retention_ms) / u128::from(DAY_SECONDS * 1000);
    Size(bytes.try_into().unwrap_or(u64::MAX))
}

/// The peak, or else the day's mean, which is the least that a peak can be.
fn throughput(workload: &Workload) -> Option<Rate> {
    workload.peak_throughput.or_else(|| Some(Rate(daily_volume(workload)?.0.div_ceil(DAY_SECONDS))))
}

fn shares(total: Rate, each: Rate) -> u64 {
    total.0.div_ceil(each.0.max(1)).max(1)
}

pub(crate) fn consumers_needed(workload: &Workload) -> Option<u64> {
    Some(shares(throughput(workload)?, workload.consumer_throughput?))
}

/// Sizes the selected topics that have a `workload`, with `stated` laid over it.
pub fn size_manifest(
    manifest: &Manifest,
    selection: &Selection,
    stated: &Demand,
    margins: Margins,
) -> Result<SizeReport, Vec<Finding>> {
    let mut specs = crate::lint::selected(manifest, selection)?;
    // Naming a topic and giving its workload in flags needs none in the manifest.
    let is_stated = !selection.0.is_empty() && stated.workload != Workload::default();
    specs.retain(|spec| spec.state == Presence::Present && (is_stated || spec.settings.workload.is_some()));
    if specs.is_empty() {
        let finding = Finding::error(input::NOTHING_SELECTED, "no selected topic has a `workload`");
        return Err(vec![finding.next("add one, or give it in flags such as `--peak-throughput`")]);
    }
    let (mut topics, mut errors) = (Vec::new(), Vec::new());
    for spec in &specs {
        match size(&spec.name, &stated.over(&Demand::of(&spec.settings)), margins) {
            Ok(sizing) => topics.push(sizing),
            Err(problem) => errors.push(Finding::error(input::BAD_VALUE, problem).on(&spec.name).at(&spec.span)),
        }
    }
    if errors.is_empty() { Ok(SizeReport { topics }) } else { Err(errors) }
}

/// Sizes one topic, or says why that cannot be done.
pub fn size(name: &TopicName, demand: &Demand, margins: Margins) -> Result<Sizing, String> {
    if let Some(flaw) = name.flaw() {
        return Err(flaw);
    }
    let factor = demand.replication_factor.unwrap_or(margins.brokers.map_or(3, |brokers| brokers.min(3)));
    if let Some(brokers) = margins.brokers.filter(|brokers| *brokers < factor) {
        return Err(format!("a factor of {factor} needs as many brokers, not {brokers}"));
    }
    let mut sheet = Sheet::default();
    let Some(partitions) = sheet.partitions(demand, margins) else {
        return Err("nothing to size from: state a peak throughput, or messages per day with their size".into());
    };
    if partitions > retopic_model::MAX_PARTITIONS as u64 {
        return Err(format!("that needs {partitions} partitions, far more than a topic can have; check the units"));
    }
    Ok(Sizing {
        name: name.clone(),
        consumers: consumers_needed(&demand.workload),
        partitions,
        disk_bytes: sheet.disk(demand, factor, margins.brokers),
        entry: entry(name, demand, partitions, factor),
        steps: sheet.steps,
        notes: sheet.notes,
    })
}

#[derive(Default)]
struct Sheet {
    steps: Vec<Calculation>,
    notes: Vec<String>,
}

impl Sheet {
    fn step<T: ToString>(&mut self, what: &'static str, arithmetic: String, result: T) -> T {
        self.steps.push(Calculation { what, arithmetic, result: result.to_string() });
        result
    }

    fn partitions(&mut self, demand: &Demand, margins: Margins) -> Option<u64> {
        let workload = &demand.workload;
        let mut floors = Vec::from_iter(demand.instances);
        if let Some(rate) = throughput(workload) {
            if let (None, Some(daily)) = (workload.peak_throughput, daily_volume(workload)) {
                self.step("Mean throughput", format!("{daily} ÷ {DAY_SECONDS} s"), rate);
                self.notes.push("No peak throughput is stated, so the day's mean stands in for it.".into());
            }
            match workload.consumer_throughput {
                Some(each) => {
                    floors.push(self.step(
                        "Consumers",
                        format!("{rate} ÷ {each} each, rounded up"),
                        shares(rate, each),
                    ));
                }
                None => self
                    .notes
                    .push("No consumer throughput is stated; slow consumers would need more partitions.".into()),
            }
            let each = margins.partition_throughput;
            floors.push(self.step(
                "Partitions for writes",
                format!("{rate} ÷ {each} each, rounded up"),
                shares(rate, each),
            ));
        }
        let least = *floors.iter().max()?;
        if floors.len() > 1 {
            let instances = if demand.instances.is_some() { " (instances)" } else { "" };
            let others = itertools::join(&floors[1..], ", ");
            self.step("Least partitions", format!("the largest of {}{instances}, {others}", floors[0]), least);
        }
        let percent = margins.headroom_percent;
        let roomy = least.saturating_mul(100 + u64::from(percent)).div_ceil(100);
        let Some(brokers) = margins.brokers else {
            self.notes
                .push("The number of brokers is not stated, so the count is not rounded to a multiple of it.".into());
            return Some(self.step("Partitions", format!("{least} + {percent}% headroom, rounded up"), roomy));
        };
        self.step("With headroom", format!("{least} + {percent}%, rounded up"), roomy);
        let even = roomy.next_multiple_of(brokers.max(1) as u64);
        Some(self.step("Partitions", format!("{roomy} rounded up to a multiple of {brokers} brokers"), even))
    }

    fn disk(&mut self, demand: &Demand, factor: usize, brokers: Option<usize>) -> Option<Size> {
        let workload = &demand.workload;
        let (Some(messages), Some(size), Some(daily)) =
            (workload.messages_per_day, workload.message_size, daily_volume(workload))
        else {
            self.notes.push("Disk is not worked out: that needs the messages per day and their size.".into());
            return None;
        };
        self.step("Volume per day", format!("{messages} × {size}"), daily);
        let retention = demand.retention_ms.unwrap_or_else(|| {
            self.notes.push("No retention is stated, so Kafka's default of 7d is assumed.".into());
            7000 * DAY_SECONDS as i64
        });
        let Ok(millis) = u64::try_from(retention) else {
            self.notes.push(format!("Records are kept for ever, so disk use grows by {} a day.", daily.times(factor)));
            return None;
        };
        let arithmetic = format!("{daily} a day × {} × factor {factor}", readable_millis(retention));
        let disk = self.step("Disk", arithmetic, retained(daily, millis).times(factor));
        if let Some(brokers) = brokers {
            self.step("Disk per broker", format!("{disk} ÷ {brokers}"), Size(disk.0 / brokers.max(1) as u64));
        }
        Some(disk)
    }
}

/// A valid topic name needs no escapes, and the quotes keep one such as `null` text.
fn entry(name: &TopicName, demand: &Demand, partitions: u64, factor: usize) -> String {
    let bytes = |bytes: u64| {
        let text = readable_bytes(bytes.try_into().unwrap_or(i64::MAX));
        if text.ends_with('B') { text } else { text + "B" }
    };
    let workload = &demand.workload;
    let load = [
        workload.messages_per_day.map(|messages| format!("messagesPerDay: {messages}")),
        workload.message_size.map(|size| format!("messageSize: {}", bytes(size.0))),
        workload.peak_throughput.map(|rate| format!("peakThroughput: {}/s", bytes(rate.0))),
        workload.consumer_throughput.map(|rate| format!("consumerThroughput: {}/s", bytes(rate.0))),
    ];
    let load: String = load.into_iter().flatten().map(|line| format!("    {line}\n")).collect();
    let load = if load.is_empty() { load } else { format!("  workload:\n{load}") };
    let retention = demand.retention_ms.map(|millis| format!("    {RETENTION_MS}: {}\n", readable_millis(millis)));
    let retention = retention.unwrap_or_default();
    let min_isr = usual_minimum(factor);
    format!(
        "- name: \"{name}\"
  owner: \"\"         # the team that answers for it
  description: \"\"   # what one record is
  allowCreate: true
  partitions: {partitions}
  replicationFactor: {factor}
  config:
    {MIN_ISR}: {min_isr}
{retention}{load}"
    )
}

#[cfg(test)]
mod tests;
