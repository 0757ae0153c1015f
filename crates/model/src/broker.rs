//! A broker and its disks.

use serde::{Deserialize, Serialize};

use crate::document::{is_false, is_true, yes};
use crate::{BrokerId, Rack, Size};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Broker {
    pub id: BrokerId,
    /// `None` on a live broker means that it has no rack; on one that is down, that the rack is unknown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rack: Option<Rack>,
    #[serde(default = "yes", skip_serializing_if = "is_true")]
    pub live: bool,
    /// Empty where the disks are unknown.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub log_dirs: Vec<LogDir>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct LogDir {
    pub path: String,
    /// Brokers report space from Kafka 3.3.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub total_bytes: Option<Size>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub usable_bytes: Option<Size>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub cordoned: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Headroom {
    /// A replica lives in one directory, so this bounds its size.
    pub in_one_dir: Size,
    pub in_all: Size,
}

impl Broker {
    pub fn live(id: BrokerId, rack: Option<Rack>) -> Self {
        Self { id, rack, live: true, log_dirs: Vec::new() }
    }

    /// What can still be written before its disks are `max_percent` full, where their space is known.
    pub fn headroom(&self, max_percent: u8) -> Option<Headroom> {
        let rooms = self.log_dirs.iter().filter(|dir| !dir.cordoned).filter_map(|dir| dir.headroom(max_percent));
        Some(Headroom { in_one_dir: rooms.clone().max()?, in_all: rooms.sum() })
    }

    /// Kafka refuses any new replica list that names such a broker, even where it already holds the replica.
    pub fn is_cordoned(&self) -> bool {
        !self.log_dirs.is_empty() && self.log_dirs.iter().all(|dir| dir.cordoned)
    }
}

impl LogDir {
    /// Bytes that can still be written before the directory is `max_percent` full, where its space is known.
    pub fn headroom(&self, max_percent: u8) -> Option<Size> {
        let (total, usable) = (self.total_bytes?, self.usable_bytes?);
        let limit = Size((u128::from(total.0) * u128::from(max_percent) / 100) as u64);
        Some(limit - (total - usable))
    }
}
