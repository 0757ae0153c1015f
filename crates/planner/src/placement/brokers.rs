//! The brokers and racks that there are to choose from.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::{Index, IndexMut};

use retopic_model::{Broker, BrokerId, Replicas, Snapshot};
use smallvec::SmallVec;

use super::Limits;

/// A broker's position in the snapshot, which makes every look-up an array access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct BrokerIndex(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct RackIndex(usize);

/// The brokers of one partition; the first is the preferred leader.
pub(super) type Seats = SmallVec<[BrokerIndex; 4]>;

#[derive(Clone)]
pub(super) struct PerBroker<T>(Vec<T>);

impl<T> Index<BrokerIndex> for PerBroker<T> {
    type Output = T;

    fn index(&self, broker: BrokerIndex) -> &T {
        &self.0[broker.0 as usize]
    }
}

impl<T> IndexMut<BrokerIndex> for PerBroker<T> {
    fn index_mut(&mut self, broker: BrokerIndex) -> &mut T {
        &mut self.0[broker.0 as usize]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Standing {
    Usable,
    Excluded,
    Down,
    Cordoned,
    #[strum(serialize = "being drained")]
    Draining,
}

impl Standing {
    fn of(broker: &Broker, limits: &Limits, draining: &BTreeSet<BrokerId>) -> Self {
        if draining.contains(&broker.id) {
            Self::Draining
        } else if broker.is_cordoned() {
            Self::Cordoned
        } else if !broker.live {
            Self::Down
        } else if limits.excluded.contains(&broker.id) {
            Self::Excluded
        } else {
            Self::Usable
        }
    }

    /// Whether a partition that changes has to leave. Kafka rejects any new list that names a cordoned broker.
    pub(super) fn evicts(self) -> bool {
        matches!(self, Self::Cordoned | Self::Draining)
    }
}

pub(super) struct Member<'a> {
    pub broker: &'a Broker,
    pub standing: Standing,
    /// A cluster without racks is one rack. Beside racks, a broker whose rack is unknown is a rack of its own.
    pub rack: RackIndex,
}

pub(super) struct Brokers<'a> {
    members: PerBroker<Member<'a>>,
    ids: Vec<BrokerId>,
    usable_by_rack: Vec<Vec<BrokerIndex>>,
    racked: bool,
}

impl<'a> Index<BrokerIndex> for Brokers<'a> {
    type Output = Member<'a>;

    fn index(&self, broker: BrokerIndex) -> &Member<'a> {
        &self.members[broker]
    }
}

impl<'a> Brokers<'a> {
    pub(super) fn new(snapshot: &'a Snapshot, limits: &Limits, draining: &BTreeSet<BrokerId>) -> Self {
        let stays = |broker: &&Broker| broker.live && !draining.contains(&broker.id);
        let racked = snapshot.brokers.iter().filter(stays).any(|broker| broker.rack.is_some());
        let mut racks = BTreeMap::new();
        let mut usable_by_rack = Vec::new();
        let mut members = Vec::new();
        for (broker, index) in snapshot.brokers.iter().zip(0..) {
            let rack = *racks.entry(racked.then(|| broker.rack.as_ref().ok_or(broker.id))).or_insert_with(|| {
                usable_by_rack.push(Vec::new());
                RackIndex(usable_by_rack.len() - 1)
            });
            let standing = Standing::of(broker, limits, draining);
            if standing == Standing::Usable {
                usable_by_rack[rack.0].push(BrokerIndex(index));
            }
            members.push(Member { broker, standing, rack });
        }
        let ids = snapshot.brokers.iter().map(|broker| broker.id).collect();
        Self { members: PerBroker(members), ids, usable_by_rack, racked }
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn members(&self) -> impl Iterator<Item = &Member<'a>> {
        self.members.0.iter()
    }

    pub(super) fn each<T>(&self, value: impl FnMut(BrokerIndex) -> T) -> PerBroker<T> {
        PerBroker((0..self.len() as u32).map(BrokerIndex).map(value).collect())
    }

    pub(super) fn usable(&self) -> impl Iterator<Item = BrokerIndex> {
        self.usable_by_rack.iter().flatten().copied()
    }

    pub(super) fn is_usable(&self, broker: BrokerIndex) -> bool {
        self[broker].standing == Standing::Usable
    }

    /// Each rack with its usable brokers, which may be none.
    pub(super) fn racks(&self) -> impl Iterator<Item = (RackIndex, &[BrokerIndex])> {
        self.usable_by_rack.iter().enumerate().map(|(rack, usable)| (RackIndex(rack), usable.as_slice()))
    }

    pub(super) fn seats(&self, replicas: &[BrokerId]) -> Seats {
        replicas.iter().filter_map(|id| self.ids.binary_search(id).ok()).map(|at| BrokerIndex(at as u32)).collect()
    }

    pub(super) fn id(&self, broker: BrokerIndex) -> BrokerId {
        self.ids[broker.0 as usize]
    }

    pub(super) fn replicas(&self, seats: &[BrokerIndex]) -> Replicas {
        seats.iter().map(|&broker| self.id(broker)).collect()
    }

    pub(super) fn in_rack(&self, seats: &[BrokerIndex], rack: RackIndex) -> usize {
        seats.iter().filter(|&&broker| self[broker].rack == rack).count()
    }

    /// How many different racks these brokers are known to be in.
    pub(super) fn known_racks(&self, seats: &[BrokerIndex]) -> usize {
        let is_first = |at: usize| self.in_rack(&seats[..at], self[seats[at]].rack) == 0;
        (0..seats.len()).filter(|&at| self.racked && self[seats[at]].broker.rack.is_some() && is_first(at)).count()
    }

    /// Whether a rack with a usable broker holds none of these.
    pub(super) fn has_rack_to_reach(&self, seats: &[BrokerIndex]) -> bool {
        self.racks().any(|(rack, usable)| !usable.is_empty() && self.in_rack(seats, rack) == 0)
    }

    /// Whether these brokers are spread over racks as well as the cluster allows.
    pub(super) fn is_spread(&self, seats: &[BrokerIndex]) -> bool {
        let most = seats.iter().map(|&broker| self.in_rack(seats, self[broker].rack)).max().unwrap_or(0);
        most <= 1 || (!self.has_rack_to_reach(seats) && most <= self.rack_cap(seats.len(), &[]))
    }

    /// The most replicas of one partition that a rack may hold: the fewest that let all of them find a broker.
    pub(super) fn rack_cap(&self, factor: usize, barred: &[BrokerIndex]) -> usize {
        let seats_under = |cap: usize| -> usize {
            let open = |usable: &Vec<BrokerIndex>| usable.iter().filter(|it| !barred.contains(it)).take(cap).count();
            self.usable_by_rack.iter().map(open).sum()
        };
        (1..factor).find(|&cap| seats_under(cap) >= factor).unwrap_or(factor)
    }
}
