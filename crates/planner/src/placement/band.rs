//! The range of load within which a broker counts as even.

use super::Bytes;
use super::brokers::BrokerIndex;
use super::layout::Layout;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Measure {
    Bytes,
    /// Where sizes are unknown or negligible.
    Replicas,
}

/// In the unit of its measure.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub measure: Measure,
    pub mean: Bytes,
    pub low: Bytes,
    pub high: Bytes,
}

/// How far all brokers together are from the band. The squares tell apart layouts that share it out differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Distance {
    pub total: Bytes,
    squares: Bytes,
}

impl Band {
    pub(super) fn around_mean(layout: &Layout, percent: u8) -> Self {
        let measure = if layout.light_size.is_some() { Measure::Bytes } else { Measure::Replicas };
        let empty = Self { measure, mean: 0, low: 0, high: 0 };
        let brokers = layout.brokers.usable().count().max(1) as Bytes;
        let total: Bytes = layout.brokers.usable().map(|broker| empty.load(layout, broker)).sum();
        let percent = Bytes::from(percent);
        let round_up = |amount: Bytes, divisor: Bytes| (amount + divisor - 1) / divisor;
        // A narrow band around 4.5 replicas holds no whole number, so it always takes in the mean's neighbours.
        Self {
            measure,
            mean: total / brokers,
            low: round_up(total * (100 - percent).max(0), 100 * brokers).min(total / brokers),
            high: (total * (100 + percent) / (100 * brokers)).max(round_up(total, brokers)),
        }
    }

    /// A little narrower, so that ordinary writes do not push a broker out again as soon as it is in.
    pub(super) fn with_margin(self) -> Self {
        let margin = if self.measure == Measure::Bytes { self.half_width() / 20 } else { 0 };
        Self { low: self.low + margin, high: self.high - margin, ..self }
    }

    pub(super) fn half_width(&self) -> Bytes {
        (self.high - self.low) / 2
    }

    pub(super) fn load(&self, layout: &Layout, broker: BrokerIndex) -> Bytes {
        match self.measure {
            Measure::Bytes => layout.load[broker].bytes,
            Measure::Replicas => Bytes::from(layout.load[broker].replicas),
        }
    }

    pub(super) fn weight(&self, size: u64) -> Bytes {
        match self.measure {
            Measure::Bytes => Bytes::from(size),
            Measure::Replicas => 1,
        }
    }

    pub(super) fn excess(&self, load: Bytes) -> Bytes {
        (load - self.high).max(0)
    }

    pub(super) fn deficit(&self, load: Bytes) -> Bytes {
        (self.low - load).max(0)
    }

    pub(super) fn miss(&self, load: Bytes) -> Bytes {
        self.excess(load) + self.deficit(load)
    }

    /// The excess and the deficit of all brokers. No rebalance moves less than the larger of the two.
    pub(super) fn totals(&self, layout: &Layout) -> (Bytes, Bytes) {
        let loads = layout.brokers.usable().map(|broker| self.load(layout, broker));
        loads.fold((0, 0), |(excess, deficit), load| (excess + self.excess(load), deficit + self.deficit(load)))
    }

    pub(super) fn distance(&self, layout: &Layout) -> Distance {
        let misses = layout.brokers.usable().map(|broker| self.miss(self.load(layout, broker)));
        misses.fold(Distance { total: 0, squares: 0 }, |sum, miss| Distance {
            total: sum.total + miss,
            squares: sum.squares.saturating_add(miss.saturating_mul(miss)),
        })
    }
}
