//! `verify NEW --against OLD`: reads both topics in full, and compares each key's records and their order. It trusts
//! no digest of the copy's.

use std::collections::HashMap;
use std::ops::Range;

use retopic_engine::observe::Details;
use retopic_kafka::{ErrorKind, OffsetKind};
use retopic_model::codes::repartition::{COPY_DIFFERS, COPY_UNFINISHED, RECORDS_GONE};
use retopic_model::config::CLEANUP_POLICY;
use retopic_model::{Comparison, Finding, Partitioner, Rate, Severity, TopicName, TopicSide, count};
use xxhash_rust::xxh3::xxh3_64;

use super::feed::{Reading, for_each_record, index_of};
use super::ledger::fingerprint;
use super::order::{Fit, Order, key_hash, target_of};
use super::store::Store;
use super::survey::Survey;
use super::{Error, Result, Session, admin, nonzero, preview, topics};

/// About 110 MB while the table grows. More keys than this are compared a slice at a time.
const KEYS_PER_SLICE: usize = 900_000;
/// Odd, so that multiplying by it loses nothing.
const CHAIN: u128 = 0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835;

#[derive(Clone, Copy, PartialEq)]
enum Side {
    Source = 0,
    Target = 1,
}

/// The records of one key, on both sides.
struct Chains {
    digests: [u128; 2],
    first: (Side, u32, i64),
}

struct Comparer<'a> {
    session: &'a Session,
    sides: [TopicSide; 2],
    partitioner: Partitioner,
    order: Order,
    /// By side and partition.
    ranges: [Vec<Range<i64>>; 2],
    rate: Option<Rate>,
}

#[derive(Default)]
struct Tally {
    records: [u64; 2],
    keys: u64,
    differing: Vec<(Side, u32, i64)>,
    differing_keys: usize,
    misplaced: Option<(usize, i64)>,
}

/// Where the target is a repartition's, this compares what has been copied so far, in the order that its scan found.
pub async fn compare(session: &Session, target: &TopicName, named: Option<Partitioner>) -> Result<Comparison> {
    let snapshot = admin::observe(session, &[&session.source, target], Details::default()).await?;
    let topics = [admin::require_topic(&snapshot, &session.source)?, admin::require_topic(&snapshot, target)?];
    let (sides, rate) = (topics.map(topics::side_of), session.rate(topics[0], &[]));
    let store = match Store::open(session).await {
        // Somebody who may read only the two topics can still compare them.
        Err(Error::CouldNotRun(retopic_engine::Error::Kafka(error))) if error.kind == ErrorKind::Denied => {
            Store::unread(session)
        }
        store => store?,
    };
    let job = store.job()?.filter(|job| {
        [&job.source, &job.target] == [&sides[0], &sides[1]]
            && [&job.source_id, &job.target_id] == topics.map(|it| &it.id)
    });
    let (partitioner, order, ends) = match &job {
        Some(job) => {
            let tail = store.tail(job)?.ok_or_else(|| job.unfinished())?;
            let written = tail.written.iter().map(|ledger| ledger.end).collect();
            (named.unwrap_or(job.partitioner), job.require_order()?.clone(), [tail.positions, written])
        }
        None => {
            let partitioner = preview::partitioner(session, topics[0], named).await?;
            let order = Survey { session, source: &sides[0], partitioner, grown_from: &[], rate }.run().await?;
            let ends = [order.ends_of(order.passes() - 1), session.offsets(&sides[1], OffsetKind::LastStable).await?];
            (partitioner, order, ends)
        }
    };
    let mut ranges = [Vec::new(), Vec::new()];
    for (ranges, side, ends) in itertools::izip!(&mut ranges, &sides, ends) {
        let starts = session.offsets(side, OffsetKind::Earliest).await?;
        ranges.extend(starts.into_iter().zip(ends).map(|(start, end)| start..end));
    }
    let comparer = Comparer { session, sides, partitioner, order, ranges, rate };
    let tally = session.stoppable(comparer.run()).await?;
    let mut findings = comparer.findings(&tally);
    let is_compacted =
        topics.iter().any(|topic| snapshot.effective(topic, CLEANUP_POLICY).is_some_and(|it| it.contains("compact")));
    let is_trimmed = comparer.ranges.iter().flatten().any(|range| range.start > 0);
    if !findings.is_empty()
        && (is_compacted || is_trimmed)
        && job.as_ref().is_none_or(|job| job.seam.is_some() || !job.is_open())
    {
        let message = "retention or compaction may have removed other records from one topic than from the other";
        findings.push(Finding::warning(RECORDS_GONE, message).next("A comparison is exact only before the cutover."));
    }
    if let Some(job) = &job {
        let compared_to: Vec<_> = comparer.ranges[0].iter().map(|range| range.end).collect();
        findings.extend(topics::late_writes(session, job, &compared_to).await?.map(|late| match job.seam {
            Some(_) => late,
            None => {
                let severity = if job.is_open() { Severity::Warning } else { Severity::Error };
                Finding::new(
                    severity,
                    COPY_UNFINISHED,
                    "the source has later records, which are not copied and were not compared",
                )
            }
        }));
        findings.extend(job.doubt());
    }
    let (Comparer { sides: [source, target], .. }, [source_records, target_records]) = (comparer, tally.records);
    Ok(Comparison { source, target, partitioner, source_records, target_records, keys: tally.keys, findings })
}

impl Comparer<'_> {
    async fn run(&self) -> Result<Tally> {
        // A slice is the keys whose hash leaves one remainder. One with too many is split in four.
        let (mut slices, mut tally) = (vec![(0u64, 1u64)], Tally::default());
        while let Some((remainder, modulus)) = slices.pop() {
            if !self.add_slice(remainder, modulus, &mut tally).await? {
                slices.extend((0..4).map(|part| (remainder + part * modulus, modulus * 4)));
            }
        }
        Ok(tally)
    }

    /// False where the slice has too many keys.
    async fn add_slice(&self, remainder: u64, modulus: u64, tally: &mut Tally) -> Result<bool> {
        let (mut keys, mut records, mut scratch) =
            (HashMap::<u64, Chains, foldhash::fast::RandomState>::default(), [0; 2], Vec::new());
        let (passes, targets) = (self.order.passes(), nonzero(self.sides[1].partitions));
        let mut keyless = 0;
        for (side, pass) in (0..passes).map(|pass| (Side::Source, pass)).chain([(Side::Target, 0)]) {
            let reading = Reading { activity: "comparing", topic: &self.sides[side as usize].name, rate: self.rate };
            let mut feed = reading.open(self.session, self.ranges_of(side, pass)).await?;
            while let Some(chunk) = feed.next().await? {
                let partition = index_of(&chunk);
                for_each_record(&chunk, &mut scratch, |record| {
                    let hash = key_hash(self.partitioner, record.key);
                    let target = target_of(hash, partition, targets);
                    // Keyless records count as one key per partition of the target.
                    let id = hash.map_or(target as u64, |_| xxh3_64(record.key.unwrap_or_default()));
                    let is_due = || {
                        self.order.partitions[partition]
                            .pass_of(Fit::of(&self.order.counts, hash, partition), record.offset)
                            == pass
                    };
                    if id % modulus != remainder || keys.len() > KEYS_PER_SLICE || (side == Side::Source && !is_due()) {
                        return Ok(());
                    }
                    if side == Side::Target && target != partition {
                        tally.misplaced.get_or_insert((partition, record.offset));
                    }
                    let chains = keys.entry(id).or_insert_with(|| {
                        keyless += u64::from(hash.is_none() && side == Side::Source);
                        Chains { digests: [0; 2], first: (side, partition as u32, record.offset) }
                    });
                    // Keyless records of several partitions may share one of the target, in no order.
                    let digest = &mut chains.digests[side as usize];
                    *digest =
                        digest.wrapping_mul(if hash.is_some() { CHAIN } else { 1 }).wrapping_add(fingerprint(&record));
                    records[side as usize] += 1;
                    Ok(())
                })?;
                if keys.len() > KEYS_PER_SLICE {
                    return Ok(false);
                }
            }
        }
        tally.records = [tally.records[0] + records[0], tally.records[1] + records[1]];
        tally.keys += keys.values().filter(|chains| chains.first.0 == Side::Source).count() as u64 - keyless;
        let differing =
            keys.values().filter(|chains| chains.digests[0] != chains.digests[1]).map(|chains| chains.first);
        tally.differing_keys += differing.clone().count();
        tally.differing.extend(differing.min_by_key(|&(side, partition, offset)| (side as u8, partition, offset)));
        Ok(true)
    }

    fn ranges_of(&self, side: Side, pass: usize) -> Vec<(usize, Range<i64>)> {
        let ranges = self.ranges[side as usize].iter().cloned().enumerate();
        if side == Side::Target {
            return ranges.collect();
        }
        let of_pass = |(partition, whole): (usize, Range<i64>)| {
            let part = self.order.partitions[partition].of_pass(pass);
            (partition, whole.start.max(part.start)..if pass + 1 == self.order.passes() { whole.end } else { part.end })
        };
        ranges.map(of_pass).collect()
    }

    fn findings(&self, tally: &Tally) -> Vec<Finding> {
        let target = &self.sides[1].name;
        let differing = tally.differing.first().map(|&(side, partition, offset)| {
            format!(
                "the records of {} are missing, doubled, changed or out of order, such as that of offset \
                 {offset} in {}-{partition}",
                count(tally.differing_keys, "key"),
                self.sides[side as usize].name
            )
        });
        let misplaced = tally.misplaced.map(|(partition, offset)| {
            format!(
                "the record at offset {offset} of {target}-{partition} is not where {} puts its key",
                self.partitioner
            )
        });
        differing.into_iter().chain(misplaced).map(|message| Finding::error(COPY_DIFFERS, message).on(target)).collect()
    }
}
