//! The room that is left on each broker's log directories at the peak of a change.

use std::collections::HashMap;

use retopic_model::LogDir;

use super::Bytes;
use super::brokers::{BrokerIndex, Brokers, PerBroker};

#[derive(Clone)]
pub(super) struct Disks {
    pub max_percent: u8,
    /// Bytes below the limit, per directory that takes replicas. Empty where the space is unknown.
    rooms: PerBroker<Vec<Bytes>>,
    /// The directory that holds a row's copy, on brokers that have several.
    chosen: HashMap<(usize, BrokerIndex), usize>,
}

impl Disks {
    pub(super) fn new(brokers: &Brokers, max_percent: u8) -> Self {
        let room = |dir: &LogDir| {
            let (total, usable) = (Bytes::from(dir.total_bytes?.0), Bytes::from(dir.usable_bytes?.0));
            Some(total * Bytes::from(max_percent) / 100 - (total - usable).max(0))
        };
        let rooms = brokers.each(|broker| {
            brokers[broker].broker.log_dirs.iter().filter(|dir| !dir.cordoned).filter_map(room).collect()
        });
        Self { max_percent, rooms, chosen: HashMap::new() }
    }

    /// How far past the limit a copy of this size would take the broker. One replica lives in one directory, so
    /// the room of several does not add up.
    pub(super) fn shortfall(&self, broker: BrokerIndex, size: u64) -> Bytes {
        self.rooms[broker].iter().max().map_or(0, |room| (Bytes::from(size) - room).max(0))
    }

    /// An empty replica takes no directory past the limit.
    pub(super) fn fits(&self, broker: BrokerIndex, size: u64) -> bool {
        size == 0 || self.shortfall(broker, size) == 0
    }

    /// How far past the limit the directory is that holds this row's copy.
    pub(super) fn overdraft(&self, row: usize, broker: BrokerIndex) -> Bytes {
        let dir = self.chosen.get(&(row, broker)).copied().unwrap_or(0);
        self.rooms[broker].get(dir).map_or(0, |room| (-room).max(0))
    }

    /// Takes room that is never given back.
    pub(super) fn reserve(&mut self, broker: BrokerIndex, size: u64) -> Option<usize> {
        let (dir, room) = self.rooms[broker].iter_mut().enumerate().max_by_key(|(_, room)| **room)?;
        *room -= Bytes::from(size);
        Some(dir)
    }

    pub(super) fn charge(&mut self, row: usize, broker: BrokerIndex, size: u64) {
        if let Some(dir) = self.reserve(broker, size).filter(|&dir| dir > 0) {
            self.chosen.insert((row, broker), dir);
        }
    }

    pub(super) fn refund(&mut self, row: usize, broker: BrokerIndex, size: u64) {
        let dir = if self.rooms[broker].len() > 1 { self.chosen.remove(&(row, broker)) } else { None };
        if let Some(room) = self.rooms[broker].get_mut(dir.unwrap_or(0)) {
            *room += Bytes::from(size);
        }
    }
}
