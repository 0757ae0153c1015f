use fastrand::Rng;
use itertools::Itertools;
use retopic_model::codes::{placement as code, plan};
use retopic_model::{BrokerId, Finding, Partition, PartitionId, Reassignment, Replicas, Snapshot, Topic};
use retopic_planner::placement::{Demand, Limits, Placed, place};

use crate::clusters::*;
use crate::placement_bounds::{Bounds, spread};

fn demand(topic: &str, partitions: usize, factor: usize) -> Demand {
    Demand { topic: topic.into(), partitions, factor }
}

fn place_one(snapshot: &Snapshot, limits: &Limits, demand: Demand) -> Result<Placed, Finding> {
    place(snapshot, limits, &[demand]).remove(0)
}

/// Where the one partition of topic `t` goes.
fn refactored(snapshot: &Snapshot, limits: &Limits, factor: usize) -> Replicas {
    place_one(snapshot, limits, demand("t", 1, factor)).expect("a placement").moves.remove(0).to
}

fn excluding(brokers: &[i32]) -> Limits {
    Limits { excluded: ids(brokers).into_iter().collect(), ..Limits::default() }
}

fn applied(snapshot: &Snapshot, demands: &[Demand]) -> Snapshot {
    let mut after = snapshot.clone();
    for (demand, placed) in demands.iter().zip(place(snapshot, &Limits::default(), demands)) {
        let placed = placed.expect("a placement");
        if after.topic(&demand.topic).is_none() {
            after.topics.push(Topic::new(demand.topic.clone(), Vec::new()));
            after.sort();
        }
        replay(&mut after, &demand.topic, &placed.moves);
        let partitions = &mut after.topic_mut(&demand.topic).expect("the topic").partitions;
        for replicas in placed.added {
            partitions.push(Partition::in_sync(PartitionId(partitions.len() as i32), replicas));
        }
    }
    after
}

#[test]
fn any_change_copies_the_lower_bound_and_meets_the_rack_rules_in_any_order() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let racks = any_racks(rng);
        let recipe =
            Recipe { racks: &racks, filled: racks.len(), partitions: 60, factors: &[1, 2, 3, 4], careless: 0.3 };
        let snapshot = recipe.draw(rng);
        let wish = |it: &Topic| demand(&it.name, it.partitions.len() + rng.usize(..3), rng.usize(1..=5));
        let mut demands = snapshot.topics.iter().map(wish).chain([demand("new", 7, 3)]).collect_vec();
        let mut answers = place(&snapshot, &Limits::default(), &demands);

        let bounds = Bounds { snapshot: &snapshot, barred: &[] };
        for (demand, placed) in demands.iter().zip(&answers) {
            let placed = placed.as_ref().expect("a placement");
            let present = snapshot.topic(&demand.topic).map_or(&[][..], |topic| &topic.partitions);
            let differing = present.iter().filter(|it| it.replicas.len() != demand.factor).map(|it| it.id);
            assert!(differing.eq(placed.moves.iter().map(|it| it.partition)), "seed {seed}");
            placed.moves.iter().for_each(|change| bounds.assert_optimal(change, demand.factor, seed));
            assert_eq!(present.len() + placed.added.len(), demand.partitions);
            assert!(placed.added.iter().all(|it| it.len() == demand.factor && bounds.is_legal(it)), "seed {seed}");
        }
        demands.reverse();
        answers.reverse();
        assert_eq!(place(&snapshot, &Limits::default(), &demands), answers, "seed {seed}");
    }
}

#[test]
fn no_disk_passes_the_limit_whatever_is_refused() {
    let (mut placed_count, mut refused_count) = (0, 0);
    for seed in 0..60 {
        let rng = &mut Rng::with_seed(seed);
        let racks = any_racks(rng);
        let recipe = Recipe { racks: &racks, filled: racks.len(), partitions: 80, factors: &[2], careless: 0.0 };
        let mut snapshot = recipe.draw(rng);
        let rooms = snapshot.brokers.iter().map(|_| rng.u64(..20 * GB)).collect_vec();
        for (broker, room) in snapshot.brokers.iter_mut().zip(&rooms) {
            broker.log_dirs = vec![disk(1000 * GB, 150 * GB + room)];
        }
        let demands = snapshot.topics.iter().map(|it| demand(&it.name, it.partitions.len(), 3)).collect_vec();
        let (placed, refused): (Vec<_>, Vec<_>) =
            place(&snapshot, &Limits::default(), &demands).into_iter().partition_result();
        for (broker, room) in snapshot.brokers.iter().zip(rooms) {
            let received = placed.iter().flat_map(|it| &it.moves).filter(|it| it.added().contains(&broker.id));
            assert!(bytes_copied(received) <= room, "seed {seed}");
        }
        assert!(refused.iter().all(|finding| finding.code == code::DISK_FULL && finding.message.contains(" by ")));
        placed_count += placed.len();
        refused_count += refused.len();
    }
    assert!(placed_count > 100 && refused_count > 100, "{placed_count} placed, {refused_count} refused");
}

#[test]
fn a_new_topic_has_even_replicas_and_leaders() {
    for racks in ["abc", "abcabc", "aabb", "------", "abcabcabcabc"] {
        for (partitions, factor) in (1..=25).cartesian_product(1..=3) {
            let after = applied(&cluster(racks, vec![]), &[demand("t", partitions, factor)]);
            let case = format!("{partitions} × {factor} on {racks}");
            assert!(spread(&replicas_per_broker(&after)) <= 1, "{case}: {:?}", replicas_per_broker(&after));
            assert!(spread(&leaders_per_broker(&after)) <= 1, "{case}: {:?}", leaders_per_broker(&after));
        }
    }
}

#[test]
fn a_batch_of_small_topics_fills_brokers_evenly() {
    let demands = (0..200).map(|index| demand(&format!("t{index}"), 1 + index % 4, 2)).collect_vec();
    let after = applied(&cluster("abcabcabc", vec![]), &demands);
    assert!(spread(&replicas_per_broker(&after)) <= 1, "{:?}", replicas_per_broker(&after));
    assert!(spread(&leaders_per_broker(&after)) <= 2, "{:?}", leaders_per_broker(&after));
}

#[test]
fn raising_the_factor_evens_bytes() {
    let recipe = Recipe { racks: "abcabcabc", filled: 9, partitions: 600, factors: &[2], careless: 0.0 };
    let snapshot = recipe.draw(&mut Rng::with_seed(1));
    let demands = snapshot.topics.iter().map(|it| demand(&it.name, it.partitions.len(), 3)).collect_vec();
    let bytes = bytes_per_broker(&applied(&snapshot, &demands));
    assert!(spread(&bytes) < bytes[0] / 100, "{bytes:?}");
}

#[test]
fn large_replicas_go_by_bytes_and_empty_ones_by_number() {
    let many = topic("many", &[&[2], &[2], &[2]]);
    let on = |size| {
        cluster("abb", vec![sized(size, topic("t", &[&[1]])), sized(9 * GB, topic("big", &[&[3]])), many.clone()])
    };
    assert_eq!(refactored(&on(GB), &Limits::default(), 2), ids(&[1, 2]));
    assert_eq!(refactored(&on(0), &Limits::default(), 2), ids(&[1, 3]));
}

#[test]
fn a_cut_drops_an_offline_or_lagging_replica_even_if_it_is_preferred() {
    let mut stopped = cluster("abc", vec![topic("t", &[&[3, 1]])]);
    stop(&mut stopped, 3);
    assert_eq!(refactored(&stopped, &Limits::default(), 1), ids(&[1]));

    let mut lagging = cluster("abab", vec![topic("t", &[&[2, 1, 3]])]);
    lagging.topics[0].partitions[0].isr = ids(&[1, 3]);
    let to = refactored(&lagging, &Limits::default(), 2);
    assert!(to.contains(&BrokerId(4)) && !to.contains(&BrokerId(2)), "rack b is kept through its other broker: {to:?}");

    lagging.brokers.pop();
    let refusal = place_one(&lagging, &Limits::default(), demand("t", 1, 2)).unwrap_err();
    assert_eq!(refusal.code, plan::FEWER_RACKS);
    assert_eq!(
        refusal.message,
        "partition 0 would be left on fewer racks: no other broker in rack b can take a replica"
    );
}

#[test]
fn a_cut_drops_an_excluded_broker_unless_that_costs_a_copy() {
    assert!(!refactored(&cluster("abc", vec![topic("t", &[&[1, 2, 3]])]), &excluding(&[1]), 2).contains(&BrokerId(1)));
    assert_eq!(refactored(&cluster("abab", vec![topic("t", &[&[1, 2, 3]])]), &excluding(&[2]), 2), ids(&[1, 2]));
}

#[test]
fn an_excluded_broker_keeps_its_replica_and_a_cordoned_one_loses_it() {
    let mut snapshot = cluster("aabb", vec![topic("t", &[&[1]])]);
    assert_eq!(refactored(&snapshot, &excluding(&[1, 3]), 2), ids(&[1, 4]));
    cordon(&mut snapshot, 1);
    assert_eq!(refactored(&snapshot, &excluding(&[3]), 2).into_iter().sorted().collect::<Replicas>(), ids(&[2, 4]));
}

#[test]
fn a_running_move_counts_by_its_target() {
    let mut snapshot = cluster("----", vec![topic("t", &[&[4, 2, 1]])]);
    snapshot.topics[0].partitions[0].reassignment =
        Some(Box::new(Reassignment { adding: ids(&[4]), removing: ids(&[1]) }));
    assert_eq!(place_one(&snapshot, &Limits::default(), demand("t", 1, 2)), Ok(Placed::default()));
}

#[test]
fn too_few_brokers_says_why_each_is_unusable() {
    let mut snapshot = cluster("abcab", vec![topic("t", &[&[1]])]);
    stop(&mut snapshot, 3);
    cordon(&mut snapshot, 4);
    let refusal = place_one(&snapshot, &excluding(&[5]), demand("t", 1, 3)).unwrap_err();
    assert_eq!(refusal.code, code::TOO_FEW_BROKERS);
    assert_eq!(
        refusal.message,
        "factor 3 needs more brokers: the cluster has 2 usable brokers; excluded: 5; down: 3; cordoned: 4"
    );
}

#[test]
fn racked_beside_rackless_brokers_refuses_only_what_must_be_placed() {
    let snapshot = cluster("ab-", vec![topic("t", &[&[1]])]);
    let answers = place(&snapshot, &Limits::default(), &[demand("t", 1, 1), demand("new", 1, 1)]);
    assert_eq!(answers[0], Ok(Placed::default()));
    let refusal = answers[1].as_ref().unwrap_err();
    assert_eq!(refusal.code, code::MIXED_RACKS);
    assert!(refusal.message.starts_with("a rack is set on brokers 1, 2 but not on broker 3"), "{}", refusal.message);
}

#[test]
fn a_full_disk_says_by_how_much_and_leaves_its_room_to_other_topics() {
    let topics = vec![sized(20 * GB, topic("big", &[&[1], &[1]])), sized(15 * GB, topic("small", &[&[1], &[1]]))];
    let mut snapshot = cluster("ab", topics);
    broker_mut(&mut snapshot, 2).log_dirs = vec![disk(100 * GB, 50 * GB)];
    let answers = place(&snapshot, &Limits::default(), &[demand("small", 2, 2), demand("big", 2, 2)]);
    assert_eq!(answers[0].as_ref().map(|it| it.moves.len()), Ok(2));
    assert_eq!(
        answers[1].as_ref().unwrap_err().message,
        "copying partitions 0, 1 would pass the disk limit of 85% by 35.0 GB on broker 2"
    );
}

#[test]
fn separate_directories_do_not_add_up_for_one_replica() {
    let with = |topic: Topic| {
        let mut snapshot = cluster("ab", vec![topic]);
        broker_mut(&mut snapshot, 2).log_dirs = vec![disk(100 * GB, 55 * GB), disk(100 * GB, 55 * GB)];
        place_one(&snapshot, &Limits::default(), demand("t", snapshot.topics[0].partitions.len(), 2))
    };
    assert!(with(sized(30 * GB, topic("t", &[&[1], &[1]]))).is_ok());
    assert!(with(sized(60 * GB, topic("t", &[&[1]]))).unwrap_err().message.contains("by 20.0 GB"));
}

#[test]
fn an_empty_partition_avoids_a_full_disk_but_is_never_refused_for_it() {
    let mut snapshot = cluster("---", vec![]);
    broker_mut(&mut snapshot, 1).log_dirs = vec![disk(100 * GB, GB)];
    assert_eq!(replicas_per_broker(&applied(&snapshot, &[demand("t", 4, 2)])), [0, 4, 4]);
    assert_eq!(replicas_per_broker(&applied(&snapshot, &[demand("t", 4, 3)])), [4, 4, 4]);
}

#[test]
fn absurd_sizes_do_not_overflow() {
    let snapshot = cluster("ab", vec![sized(u64::MAX, topic("t", &[&[1], &[1], &[2]]))]);
    assert_eq!(replicas_per_broker(&applied(&snapshot, &[demand("t", 3, 2)])), [3, 3]);
}
