//! How much a plan copies, and how long that takes under the throttle.

use std::collections::HashMap;

use retopic_model::{BrokerId, Cost, Size, Snapshot, Throttle, TopicPlan};

pub(crate) fn of(snapshot: &Snapshot, plans: &[TopicPlan], throttle: Throttle) -> Cost {
    let rack = |id: BrokerId| snapshot.broker(id).and_then(|broker| broker.rack.as_ref());
    let (mut sent, mut received) = (HashMap::<BrokerId, Size>::new(), HashMap::<BrokerId, Size>::new());
    let (mut replicas_to_copy, mut across_racks, mut all_known) = (0, Size(0), true);
    for plan in plans {
        let topic = snapshot.topic(&plan.name);
        for planned in plan.moves() {
            let leader =
                topic.and_then(|topic| topic.partition(planned.partition)).and_then(|partition| partition.leader);
            let Some(source) = leader.or(planned.from.first().copied()) else { continue };
            for destination in planned.added() {
                let size = planned.size_bytes.unwrap_or_default();
                replicas_to_copy += 1;
                all_known &= planned.size_bytes.is_some();
                *sent.entry(source).or_default() += size;
                *received.entry(destination).or_default() += size;
                if rack(source) != rack(destination) {
                    across_racks += size;
                }
            }
        }
    }
    let known = |size: Size| all_known.then_some(size);
    let busiest = known(sent.values().chain(received.values()).copied().max().unwrap_or_default());
    Cost {
        replicas_to_copy,
        bytes_to_copy: known(received.values().copied().sum()),
        bytes_across_racks: known(across_racks),
        busiest_broker_bytes: busiest,
        throttle,
        estimated_seconds: throttle.rate().zip(busiest).map(|(rate, bytes)| bytes.0.div_ceil(rate.0.max(1))),
    }
}
