//! Goes through chunks in any order, counting by partition and noting where each key was seen.

use std::sync::Arc;

use retopic_engine::{Error, Result};
use retopic_kafka::Chunk;
use retopic_kafka::batch::Record;
use retopic_model::Partitioner;

use super::boundary::Boundary;
use super::notebook::Notebook;
use super::spill::{Kind, Sighting};
use super::version::VersionField;
use crate::extent;
use crate::hash::{fingerprint, hash, usable_key};

pub(super) struct Checks {
    pub partitions: usize,
    pub families: Vec<Partitioner>,
    pub boundary: Option<Boundary>,
    pub version_field: Option<VersionField>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub records: u64,
    pub keyless: u64,
    pub since_growth: u64,
    pub newest_ms: Option<i64>,
    /// The last offset from before the growth that holds a record.
    pub last_old_offset: Option<i64>,
    pub stale: u64,
    pub last_stale_ms: Option<i64>,
    pub versioned: u64,
    pub unversioned: u64,
}

impl Tally {
    pub(super) fn plus(self, other: Self) -> Self {
        Self {
            records: self.records + other.records,
            keyless: self.keyless + other.keyless,
            since_growth: self.since_growth + other.since_growth,
            newest_ms: self.newest_ms.max(other.newest_ms),
            last_old_offset: self.last_old_offset.max(other.last_old_offset),
            stale: self.stale + other.stale,
            last_stale_ms: self.last_stale_ms.max(other.last_stale_ms),
            versioned: self.versioned + other.versioned,
            unversioned: self.unversioned + other.unversioned,
        }
    }
}

pub(super) struct Scanner {
    checks: Arc<Checks>,
    /// By partition.
    pub tallies: Vec<Tally>,
    pub notebook: Notebook,
    scratch: Vec<u8>,
}

impl Scanner {
    pub(super) fn one_of(scanners: usize, checks: Arc<Checks>) -> Self {
        let tallies = vec![Tally::default(); checks.partitions];
        Self { checks, tallies, notebook: Notebook::one_of(scanners), scratch: Vec::new() }
    }

    pub(super) fn scan(&mut self, chunk: &Chunk) -> Result<()> {
        let Self { checks, tallies, notebook, scratch } = self;
        let partition = extent::index(chunk.partition.partition);
        let tally = &mut tallies[partition];
        chunk.for_each_record(scratch, |record| {
            checks.count(partition, &record, tally);
            let Some(key) = usable_key(&record).map(fingerprint) else { return Ok(()) };
            let (kind, version) = checks.version(&record, tally);
            let Record { offset, timestamp_ms, .. } = record;
            let sighting = Sighting { key, partition: partition as u32, kind, offset, timestamp_ms, version };
            notebook.note(sighting).map_err(in_temp_dir)
        })
    }
}

pub(super) fn in_temp_dir(source: std::io::Error) -> Error {
    Error::File { path: std::env::temp_dir(), source }
}

impl Checks {
    #[inline]
    fn count(&self, partition: usize, record: &Record<'_>, tally: &mut Tally) {
        tally.records += 1;
        tally.keyless += u64::from(usable_key(record).is_none());
        tally.newest_ms = tally.newest_ms.max(Some(record.timestamp_ms));
        let Some(boundary) = &self.boundary else { return };
        if !boundary.precedes(partition, record) {
            tally.last_old_offset = tally.last_old_offset.max(Some(record.offset));
            return;
        }
        tally.since_growth += 1;
        let Some(key) = usable_key(record).filter(|_| partition < boundary.growth.from) else { return };
        let fits = |count| self.families.iter().any(|&family| hash(family, key) as usize % count == partition);
        if !fits(self.partitions) && fits(boundary.growth.from) {
            tally.stale += 1;
            tally.last_stale_ms = tally.last_stale_ms.max(Some(record.timestamp_ms));
        }
    }

    #[inline]
    fn version(&self, record: &Record<'_>, tally: &mut Tally) -> (Kind, i64) {
        let Some(field) = &self.version_field else { return (Kind::NO_VERSION, 0) };
        if record.value.is_none() {
            (Kind::TOMBSTONE, 0)
        } else if let Some(version) = field.read(record) {
            tally.versioned += 1;
            (Kind::VERSION, version)
        } else {
            tally.unversioned += 1;
            (Kind::NO_VERSION, 0)
        }
    }
}
