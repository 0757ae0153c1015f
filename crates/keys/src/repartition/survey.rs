//! Scans the whole source for its order, before anything is copied. A sample cannot prove that no key is split.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::ops::Range;

use itertools::Itertools;
use retopic_kafka::OffsetKind;
use retopic_kafka::batch::Record;
use retopic_model::codes::repartition::ORDER_UNKNOWN;
use retopic_model::{Event, Finding, Partitioner, Rate, Severity, TopicSide};

use super::census::{Census, Sighting, order_of};
use super::doubts::Doubts;
use super::feed::{Reading, for_each_record, index_of};
use super::order::{MAX_GENERATIONS, Order, key_hash};
use super::{Result, Session, boundaries, growths, nonzero};

/// One finds the strays, the next proves the counts that explain them, and two more find rare generations.
const MAX_SCANS: usize = 4;

pub(super) struct Survey<'a> {
    pub session: &'a Session,
    pub source: &'a TopicSide,
    pub partitioner: Partitioner,
    /// Earlier counts that need no evidence.
    pub grown_from: &'a [NonZeroU32],
    pub rate: Option<Rate>,
}

impl Survey<'_> {
    pub(super) async fn run(&self) -> Result<Order> {
        let (starts, ends) = futures::try_join!(
            self.session.offsets(self.source, OffsetKind::Earliest),
            self.session.offsets(self.source, OffsetKind::LastStable)
        )?;
        let scanned: Vec<_> = starts.into_iter().zip(ends).map(|(start, end)| start..end.max(start)).collect();
        let present = nonzero(self.source.partitions);
        let (mut inferred, mut strays, mut scans) = (Vec::new(), BTreeSet::new(), 0);
        loop {
            let counts = self.grown_from.iter().chain(&inferred).chain([&present]).copied().sorted().dedup();
            let counts = counts.collect_vec();
            let (partitions, mut whole) = self.scan(&counts, &scanned).await?;
            let order = order_of(&counts, &scanned, &partitions);
            let first_stray = partitions.iter().enumerate().find_map(|(at, census)| Some((at, census.first_stray?)));
            let Some((partition, offset)) = first_stray else {
                if whole.leaves_doubt() {
                    let order =
                        boundaries::with_growths(order, &boundaries::recorded(self.session, self.source).await?);
                    return self.check_keys(&order, Doubts::new(&order, &partitions)).await.map(|()| order);
                }
                return Ok(order);
            };
            strays.append(&mut whole.sample);
            scans += 1;
            match growths::infer(&strays, present) {
                Some(more) if scans < MAX_SCANS && self.grown_from.len() + more.len() < MAX_GENERATIONS => {
                    inferred = more;
                }
                _ => {
                    let why = format!(
                        "it is one of {} that are not where {} puts their keys, and no earlier partition count is \
                         shown to explain them",
                        whole.strays, self.partitioner
                    );
                    return self.doubt(partition, offset, &why).map(|()| order);
                }
            }
        }
    }

    async fn scan(&self, counts: &[NonZeroU32], scanned: &[Range<i64>]) -> Result<(Vec<Census>, Census)> {
        let (partitioner, counts) = (self.partitioner, counts.to_vec());
        let (mut partitions, mut whole) = (vec![Census::default(); scanned.len()], Census::default());
        let count = move |census: &mut Census, partition, record: Record<'_>| {
            census.add(&counts, sighting(partitioner, partition, &record));
        };
        let feed = self.reading().open(self.session, scanned.iter().cloned().enumerate()).await?;
        feed.fold(count, |partition, part| partitions[partition].merge(part, &mut whole)).await?;
        Ok((partitions, whole))
    }

    async fn check_keys(&self, order: &Order, mut doubts: Doubts<'_>) -> Result<()> {
        let mut scratch = Vec::new();
        for pass in 0..order.passes() {
            let ranges = order.partitions.iter().map(|extent| extent.of_pass(pass)).enumerate();
            let mut feed = self.reading().open(self.session, ranges).await?;
            while let Some(chunk) = feed.next().await? {
                let (partition, mut first) = (index_of(&chunk), None);
                for_each_record(&chunk, &mut scratch, |record| {
                    let seen = sighting(self.partitioner, partition, &record);
                    let doubt = doubts.check(pass, record.key.unwrap_or_default(), seen).err();
                    first = first.or(doubt.map(|doubt| (record.offset, doubt)));
                    Ok(())
                })?;
                if let Some((offset, doubt)) = first {
                    return self.doubt(partition, offset, &doubt.to_string());
                }
            }
        }
        Ok(())
    }

    fn reading(&self) -> Reading<'_> {
        Reading { activity: "scanning", topic: &self.source.name, rate: self.rate }
    }

    fn doubt(&self, partition: usize, offset: i64, why: &str) -> Result<()> {
        let finding = order_unknown(self.source, partition, offset, why).next(
            "Check `--partitioner`, or name the topic's earlier counts with `--grown-from`. If you take it on, a key's \
             records stay in order within each partition of the source.",
        );
        if !self.session.accepts_unknown_order() {
            return Err(finding.into());
        }
        self.session.tell(Event::Finding(Finding { severity: Severity::Warning, next_step: None, ..finding }));
        Ok(())
    }
}

pub(super) fn order_unknown(source: &TopicSide, partition: usize, offset: i64, why: &str) -> Finding {
    let name = &source.name;
    let message = format!("the order of the record at offset {offset} of {name}-{partition} is not known: {why}");
    Finding { accept: Some(ORDER_UNKNOWN.to_string()), ..Finding::error(ORDER_UNKNOWN, message).on(name) }
}

#[inline]
fn sighting(partitioner: Partitioner, partition: usize, record: &Record<'_>) -> Sighting {
    let hash = key_hash(partitioner, record.key);
    Sighting { hash, partition, offset: record.offset, timestamp_ms: record.timestamp_ms }
}
