//! Sorts more sightings than memory holds, through a temporary file that has no name.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;

use itertools::{Either, Itertools};

/// Of all spills together: 40 MiB.
const RUN_ROWS: usize = 1 << 20;
/// The read buffers of all runs together: 40 MiB.
const MERGE_ROWS: usize = 1 << 20;

/// One record of one key.
#[derive(Clone, Copy, Debug, Default, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Sighting {
    pub key: u64,
    pub partition: u32,
    pub kind: Kind,
    pub offset: i64,
    pub timestamp_ms: i64,
    pub version: i64,
}

/// Not an enum, since it is read back as plain bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(super) struct Kind(u32);

impl Kind {
    pub(super) const NO_VERSION: Self = Self(0);
    pub(super) const VERSION: Self = Self(1);
    pub(super) const TOMBSTONE: Self = Self(2);
}

impl Sighting {
    #[inline]
    fn order(&self) -> (u64, u32, i64) {
        (self.key, self.partition, self.offset)
    }
}

pub(super) struct Spill {
    run_rows: usize,
    rows: Vec<Sighting>,
    file: Option<File>,
    /// In rows.
    runs: Vec<Range<usize>>,
}

impl Spill {
    pub(super) fn one_of(spills: usize) -> Self {
        Self { run_rows: RUN_ROWS / spills, rows: Vec::new(), file: None, runs: Vec::new() }
    }

    #[inline]
    pub(super) fn push(&mut self, sighting: Sighting) -> io::Result<()> {
        if self.rows.len() == self.run_rows {
            self.write_run()?;
        }
        self.rows.push(sighting);
        Ok(())
    }

    fn write_run(&mut self) -> io::Result<()> {
        self.rows.sort_unstable_by_key(Sighting::order);
        let file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        self.file.insert(file).write_all(bytemuck::cast_slice(&self.rows))?;
        let start = self.runs.last().map_or(0, |run| run.end);
        self.runs.push(start..start + self.rows.len());
        self.rows.clear();
        Ok(())
    }
}

/// Visits every sighting by key, then partition, then offset.
pub(super) fn merge(mut spills: Vec<Spill>, visit: impl FnMut(Sighting)) -> io::Result<()> {
    spills.iter_mut().for_each(|spill| spill.rows.sort_unstable_by_key(Sighting::order));
    let block_rows = (MERGE_ROWS / spills.iter().map(|spill| spill.runs.len()).sum::<usize>().max(1)).clamp(16, 4096);
    let failure = std::cell::Cell::new(None);
    let failure = &failure;
    let on_disk =
        spills.iter().filter_map(|spill| Some((spill.file.as_ref()?, &spill.runs))).flat_map(|(file, runs)| {
            runs.iter().map(move |run| {
                let blocks = run
                    .clone()
                    .step_by(block_rows)
                    .map(move |start| read(file, start..run.end.min(start + block_rows)));
                blocks.map_while(move |block| block.map_err(|error| failure.set(Some(error))).ok()).flatten()
            })
        });
    let in_memory = spills.iter().map(|spill| spill.rows.iter().copied());
    // Boxed, because the merge moves its sources about in a heap.
    let sources = on_disk.map(Either::Left).chain(in_memory.map(Either::Right)).map(Box::new);
    sources.kmerge_by(|a, b| a.order() < b.order()).for_each(visit);
    failure.take().map_or(Ok(()), Err)
}

fn read(mut file: &File, rows: Range<usize>) -> io::Result<Vec<Sighting>> {
    let mut block = vec![Sighting::default(); rows.len()];
    file.seek(SeekFrom::Start((rows.start * size_of::<Sighting>()) as u64))?;
    file.read_exact(bytemuck::cast_slice_mut(&mut block))?;
    Ok(block)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_on_disk_come_back_in_order() {
        let sighting = |offset: i64| Sighting { key: (offset * 7919 % 101) as u64, offset, ..Sighting::default() };
        let mut spills = [7, 5000, 100_000].map(|run_rows| Spill { run_rows, ..Spill::one_of(3) });
        (0..20_000).for_each(|offset| spills[offset as usize % 3].push(sighting(offset)).unwrap());
        let mut merged = Vec::new();
        merge(spills.into(), |sighting| merged.push(sighting)).unwrap();
        assert!(merged == (0..20_000).map(sighting).sorted_by_key(Sighting::order).collect_vec());
    }
}
