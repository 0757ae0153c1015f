//! Keeps the sightings that say something new.

use std::collections::HashSet;
use std::io;

use super::spill::{Kind, Sighting, Spill};

/// Of all notebooks together: 18 MiB. Past its share a table starts afresh, and some keys are noted again.
const MAX_NOTED: usize = 1_800_000;
/// Lookups that follow each other closely wait for memory together.
const LOOKUPS_AT_ONCE: usize = 256;

pub(super) struct Notebook {
    /// Pairs of key and partition. A record without a version adds nothing to one of these.
    noted: HashSet<u64, foldhash::fast::RandomState>,
    max_noted: usize,
    to_look_up: Vec<Sighting>,
    spill: Spill,
}

impl Notebook {
    pub(super) fn one_of(notebooks: usize) -> Self {
        Self {
            noted: HashSet::default(),
            max_noted: MAX_NOTED / notebooks,
            to_look_up: Vec::with_capacity(LOOKUPS_AT_ONCE),
            spill: Spill::one_of(notebooks),
        }
    }

    #[inline]
    pub(super) fn note(&mut self, sighting: Sighting) -> io::Result<()> {
        if sighting.kind != Kind::NO_VERSION {
            return self.spill.push(sighting);
        }
        self.to_look_up.push(sighting);
        if self.to_look_up.len() == LOOKUPS_AT_ONCE { self.look_up() } else { Ok(()) }
    }

    pub(super) fn finish(mut self) -> io::Result<Spill> {
        self.look_up().map(|()| self.spill)
    }

    fn look_up(&mut self) -> io::Result<()> {
        if self.noted.len() + self.to_look_up.len() > self.max_noted {
            self.noted.clear();
        }
        for sighting in self.to_look_up.drain(..) {
            let pair = sighting.key.wrapping_add(sighting.partition.into());
            if !self.noted.contains(&pair) {
                self.noted.insert(pair);
                self.spill.push(sighting)?;
            }
        }
        Ok(())
    }
}
