//! The key arithmetic: what moves, and where the load lands.

use itertools::Itertools;
use retopic_engine::moved_key_share;
use retopic_kafka::Error;
use retopic_model::{
    BetterCount, CandidateShare, HotKey, KeyImpact, KeyLabel, MAX_PARTITIONS, PartitionLoad, Partitioner, Placing,
};

use super::heat::{self, Heavy};
use super::traffic::{Origin, Traffic};
use crate::detect::{Placement, by_key};
use crate::extent::partition_at;
use crate::hash::hash;
use crate::label::KeyText;

const HOT_KEYS_SHOWN: usize = 5;

pub(super) struct Change {
    pub from: usize,
    pub to: usize,
    pub placing: Placing,
    /// Empty where no hash is known.
    pub families: Vec<Partitioner>,
}

#[derive(Default)]
pub(super) struct Counted {
    pub records: u64,
    pub keyless: u64,
}

#[derive(Default)]
struct Amount {
    records: f64,
    bytes: f64,
}

/// What holds for any hash and many keys.
pub(super) fn without_records(from: usize, to: usize) -> KeyImpact {
    let moved = moved_key_share(from, to);
    let multiples = [to / from * from, to.div_ceil(from) * from, 2 * from].into_iter().filter(|&count| count > from);
    let divisors = (1..from).filter(|&count| from.is_multiple_of(count));
    let divisors = [divisors.clone().rfind(|&count| count <= to), divisors.clone().find(|&count| count > to)];
    let nearby = if to > from { multiples.collect_vec() } else { divisors.into_iter().flatten().collect() };
    let better = nearby.into_iter().filter(|&count| count <= MAX_PARTITIONS).sorted().dedup();
    let better =
        better.map(|partitions| BetterCount { partitions, moved_key_share: moved_key_share(from, partitions) });
    KeyImpact {
        moved_key_share: Some(moved),
        better_counts: better.filter(|count| count.moved_key_share < moved).collect(),
        ..KeyImpact::default()
    }
}

impl Change {
    pub(super) fn measure(
        &self,
        traffic: &impl Traffic,
        placements: &[Placement],
        candidates: &[Partitioner],
        key_text: KeyText,
    ) -> Result<(KeyImpact, Counted), Error> {
        let mut impact = without_records(self.from, self.to);
        let counted = self.add_load(traffic, &mut impact)?;
        let keys = by_key(placements).count();
        let share = |family_of: &dyn Fn(&Placement) -> Partitioner| {
            let moves = |it: &Placement| {
                let family = family_of(it);
                it.hashes.partition(family, self.from) != it.hashes.partition(family, self.to)
            };
            by_key(placements).filter(|key| key.iter().any(moves)).count() as f64 / keys as f64
        };
        if matches!(self.placing, Placing::RoundRobin | Placing::Custom) || (keys == 0 && counted.records > 0) {
            (impact.moved_key_share, impact.better_counts) = (None, Vec::new());
        } else if let (Some(&first), 1..) = (self.families.first(), keys) {
            let family_of = |it: &Placement| self.families.iter().copied().find(|&family| it.fits(family, self.from));
            (impact.moved_key_share, impact.counted_keys) = (Some(share(&|it| family_of(it).unwrap_or(first))), keys);
        } else if keys > 0 {
            let answer =
                |&partitioner: &Partitioner| CandidateShare { partitioner, moved_key_share: share(&|_| partitioner) };
            impact.candidates = candidates.iter().map(answer).collect();
        }
        if self.placing != Placing::RoundRobin {
            let hot = heat::heavy_keys(traffic)?.into_iter().map(|heavy| self.hot_key(&heavy, key_text));
            let hot = hot.filter(|key| key.peak_share() > 1.0 / self.from.max(self.to) as f64);
            impact.hot_keys =
                hot.sorted_by(|a, b| b.peak_share().total_cmp(&a.peak_share())).take(HOT_KEYS_SHOWN).collect();
            impact.parallelism_ceiling = impact.hot_keys.first().map(|key| 1.0 / key.peak_share());
        }
        Ok((impact, counted))
    }

    /// A key's partition now and afterwards. A record from before an earlier growth counts where its key goes today.
    fn route(&self, key: &[u8], origin: Origin) -> Option<(usize, usize)> {
        let routes =
            || self.families.iter().map(|&family| hash(family, key) as usize).map(|it| (it % self.from, it % self.to));
        let in_mixed_use = routes().take_while(|_| self.families.len() > 1).find(|it| Some(it.0) == origin.partition());
        in_mixed_use.or_else(|| routes().next())
    }

    fn add_load(&self, traffic: &impl Traffic, impact: &mut KeyImpact) -> Result<Counted, Error> {
        let (mut now, mut projected) = (vec![0.0; self.from], vec![0.0; self.to]);
        let (mut counted, mut total, mut moved) = (Counted::default(), Amount::default(), Amount::default());
        let (mut spread, mut is_routed, mut is_located) = (0.0, true, true);
        traffic.visit(|seen| {
            let add_to = |amount: &mut Amount| {
                amount.records += seen.weight;
                amount.bytes += seen.weight * seen.bytes as f64;
            };
            add_to(&mut total);
            counted.records += 1;
            counted.keyless += u64::from(seen.key.is_none());
            if let Some((before, after)) = seen.key.and_then(|key| self.route(key, seen.origin)) {
                now[before] += seen.weight;
                projected[after] += seen.weight;
                return if before != after {
                    add_to(&mut moved)
                };
            }
            match seen.origin.partition() {
                Some(partition) => now[partition] += seen.weight,
                None => is_located = false,
            }
            is_routed &= seen.key.is_none() || self.placing == Placing::RoundRobin;
            spread += seen.weight / self.to as f64;
        })?;
        if counted.records == 0 || !is_located {
            return Ok(counted);
        }
        if is_routed && self.placing != Placing::RoundRobin {
            impact.moved_record_share = Some(moved.records / total.records);
            impact.moved_byte_share = (total.bytes > 0.0).then(|| moved.bytes / total.bytes);
        }
        let share = |load: Option<&f64>, extra: f64| load.map_or(0.0, |load| (load + extra) / total.records);
        let load = (0..self.from.max(self.to)).map(|index| PartitionLoad {
            partition: partition_at(index),
            now: share(now.get(index), 0.0),
            projected: is_routed.then(|| share(projected.get(index), spread)),
        });
        impact.load = load.collect();
        Ok(counted)
    }

    fn hot_key(&self, heavy: &Heavy, key_text: KeyText) -> HotKey {
        let route = self.route(&heavy.key, heavy.origin);
        HotKey {
            key: KeyLabel { place: heavy.origin.place(), text: key_text.of(&heavy.key) },
            share: heavy.share,
            recent_share: heavy.recent_share,
            partition: route.map(|(now, _)| now).or(heavy.origin.partition()).map(partition_at),
            projected_partition: route.map(|(_, after)| partition_at(after)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn better_counts_move_fewer_keys() {
        let better = |from, to| without_records(from, to).better_counts.iter().map(|it| it.partitions).collect_vec();
        assert_eq!(
            [better(12, 36), better(12, 13), better(12, 40), better(12, 5)],
            [&[24][..], &[24], &[24, 36, 48], &[4, 6]]
        );
        assert_eq!([better(12, 24), better(12, 12), better(12, 6)], [[0; 0]; 3]);
    }
}
