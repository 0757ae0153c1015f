use fastrand::Rng;
use itertools::Itertools;
use retopic_model::codes::{placement as code, plan};
use retopic_model::{BrokerId, Code, Move, Partition, PlanStatus, Size, Snapshot, Topic};
use retopic_planner::placement::{Goal, Limits, Rebalanced, rebalance};
use retopic_planner::{Options, Planner, Unfinished};

use crate::clusters::*;
use crate::placement_bounds::{Bounds, fewest_bytes, spread};

pub(crate) const EVEN: Goal = Goal::Even { max_bytes: None, band_percent: 10 };

pub(crate) struct Outcome {
    pub after: Snapshot,
    pub moves: Vec<Move>,
    pub codes: Vec<Code>,
}

pub(crate) fn run(snapshot: &Snapshot, goal: &Goal) -> Outcome {
    outcome(snapshot, rebalance(snapshot, &Limits::default(), goal, &|_| true))
}

fn outcome(snapshot: &Snapshot, result: Rebalanced) -> Outcome {
    let codes = result.findings.into_iter().map(|finding| finding.code).collect();
    let mut outcome = Outcome { after: snapshot.clone(), moves: Vec::new(), codes };
    for (topic, moves) in result.topics {
        let moves = moves.expect("no refusal");
        replay(&mut outcome.after, &topic, &moves);
        outcome.moves.extend(moves);
    }
    outcome
}

pub(crate) fn drain(brokers: &[i32]) -> Goal {
    Goal::Drain(ids(brokers).into_iter().collect())
}

fn nine_to_twelve(seed: u64) -> Snapshot {
    Recipe { racks: "abcabcabcabc", filled: 9, partitions: 1000, factors: &[2, 3, 3], careless: 0.0 }
        .draw(&mut Rng::with_seed(seed))
}

#[test]
fn any_cluster_ends_spread_over_racks_and_a_second_run_moves_nothing() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let racks = any_racks(rng);
        let (filled, partitions) = (rng.usize(4..=racks.len()), rng.usize(1..120));
        let mut snapshot =
            Recipe { racks: &racks, filled, partitions, factors: &[1, 2, 3, 4], careless: 0.2 }.draw(rng);
        if seed % 4 == 0 {
            snapshot.topics.iter_mut().flat_map(|it| &mut it.partitions).for_each(|it| it.size_bytes = None);
        }
        let Outcome { after, moves, codes } = run(&snapshot, &EVEN);
        let bounds = Bounds { snapshot: &snapshot, barred: &[] };
        assert!(moves.iter().all(|it| it.to.len() == it.from.len()), "seed {seed}");
        assert!(
            after.topics.iter().flat_map(|it| &it.partitions).all(|it| bounds.is_legal(&it.replicas)),
            "seed {seed}"
        );
        if seed % 4 != 0 {
            let is_uneven = fewest_bytes(&bytes_per_broker(&after)) > 1.0;
            assert_eq!(codes.contains(&code::STILL_UNEVEN), is_uneven, "seed {seed}");
        }
        assert_eq!(run(&after, &EVEN).moves, [], "seed {seed}");
    }
}

#[test]
fn three_new_brokers_are_filled_for_little_more_than_the_lower_bound() {
    for seed in 0..8 {
        let snapshot = nine_to_twelve(seed);
        let Outcome { after, moves, codes } = run(&snapshot, &EVEN);
        assert_eq!((codes, fewest_bytes(&bytes_per_broker(&after))), (vec![], 0.0), "seed {seed}");
        assert!(bytes_copied(&moves) as f64 <= 1.1 * fewest_bytes(&bytes_per_broker(&snapshot)), "seed {seed}");
        let replicas = replicas_per_broker(&after);
        let mean = replicas.iter().sum::<u64>() / 12;
        assert!(replicas[9..].iter().all(|count| count.abs_diff(mean) < mean / 3), "seed {seed}: {replicas:?}");
        assert!(spread(&leaders_per_broker(&after)) <= 1, "seed {seed}");
    }
}

#[test]
fn a_little_growth_after_a_rebalance_does_not_call_for_another() {
    let mut after = run(&nine_to_twelve(0), &EVEN).after;
    let mut rng = Rng::with_seed(0);
    for partition in after.topics.iter_mut().flat_map(|topic| &mut topic.partitions) {
        partition.size_bytes = partition.size_bytes.map(|size| Size(size.0 + rng.u64(..=size.0 / 200)));
    }
    assert_eq!(run(&after, &EVEN).moves, []);
}

#[test]
fn a_budget_is_kept_and_all_of_it_helps() {
    let snapshot = nine_to_twelve(1);
    let needed = fewest_bytes(&bytes_per_broker(&snapshot));
    let budget = needed as u64 / 3;
    let Outcome { after, moves, codes } =
        run(&snapshot, &Goal::Even { max_bytes: Some(Size(budget)), band_percent: 10 });
    assert!(bytes_copied(&moves) <= budget);
    assert!(needed - fewest_bytes(&bytes_per_broker(&after)) > 0.99 * budget as f64);
    assert_eq!(codes, [code::BUDGET_SPENT]);
}

#[test]
fn a_budget_copies_nothing_of_unknown_size() {
    let snapshot = cluster("--", vec![topic("t", &[&[1], &[1]])]);
    let Outcome { moves, codes, .. } = run(&snapshot, &Goal::Even { max_bytes: Some(Size(GB)), band_percent: 10 });
    assert!(moves.is_empty() && codes.contains(&code::UNKNOWN_SIZES));
}

#[test]
fn without_sizes_replicas_are_evened_topic_by_topic() {
    let topics = ["x", "y", "z"].map(|name| topic(name, &[&[1], &[2], &[1], &[2], &[1], &[2]]));
    let Outcome { after, moves, codes } = run(&cluster("---", topics.into()), &EVEN);
    assert_eq!((moves.len(), codes), (6, vec![code::EVENED_BY_COUNT]));
    for topic in after.topics {
        assert_eq!(replicas_per_broker(&cluster("---", vec![topic])), [2, 2, 2]);
    }
}

#[test]
fn a_swap_is_found_where_no_single_move_helps() {
    let snapshot =
        cluster("--", vec![sized(60 * GB, topic("x", &[&[1], &[1]])), sized(40 * GB, topic("y", &[&[2], &[2]]))]);
    assert_eq!(bytes_per_broker(&run(&snapshot, &EVEN).after), [100 * GB; 2]);
}

#[test]
fn with_a_lone_broker_in_a_rack_the_other_racks_are_still_evened() {
    let recipe = Recipe { racks: "abcabab", filled: 5, partitions: 300, factors: &[3], careless: 0.0 };
    let Outcome { after, codes, .. } = run(&recipe.draw(&mut Rng::with_seed(3)), &EVEN);
    let mut bytes = bytes_per_broker(&after);
    bytes.remove(2);
    assert!(spread(&bytes) < bytes[0] / 6, "{bytes:?}");
    assert_eq!(codes, [code::STILL_UNEVEN]);
}

#[test]
fn excluded_cordoned_and_full_brokers_receive_nothing_and_fixed_topics_stay() {
    let recipe = Recipe { racks: "--------", filled: 4, partitions: 200, factors: &[2], careless: 0.0 };
    let mut snapshot = recipe.draw(&mut Rng::with_seed(4));
    cordon(&mut snapshot, 5);
    broker_mut(&mut snapshot, 6).log_dirs = vec![disk(100 * GB, 15 * GB)];
    let limits = Limits { excluded: [BrokerId(7)].into(), ..Limits::default() };
    let Outcome { after, .. } = outcome(&snapshot, rebalance(&snapshot, &limits, &EVEN, &|it| &*it.name != "topic-1"));
    let replicas = replicas_per_broker(&after);
    assert!(replicas[4..7] == [0, 0, 0] && replicas[7] > 0, "{replicas:?}");
    assert_eq!(after.topic("topic-1"), snapshot.topic("topic-1"));
}

#[test]
fn leaders_are_evened_through_a_chain_without_a_copy() {
    let snapshot = cluster("---", vec![topic("t", &[&[1, 2], &[1, 2], &[2, 3]])]);
    let Outcome { after, moves, .. } = run(&snapshot, &Goal::LeadersOnly);
    assert_eq!(leaders_per_broker(&after), [1, 1, 1]);
    assert!(moves.len() == 2 && moves.iter().all(|it| it.added().is_empty() && it.elect));
}

#[test]
fn a_leader_that_is_not_the_preferred_one_gets_an_election_alone() {
    let mut snapshot = cluster("--", vec![topic("t", &[&[1, 2], &[2, 1]])]);
    snapshot.topics[0].partitions[0].leader = Some(BrokerId(2));
    let election = Move::of(&snapshot.topics[0].partitions[0], ids(&[1, 2]));
    assert_eq!(run(&snapshot, &Goal::LeadersOnly).moves, [election]);
}

#[test]
fn a_drain_copies_the_lower_bound_and_touches_no_other_partition() {
    let mut drained = 0;
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let racks = any_racks(rng);
        let recipe = Recipe { racks: &racks, filled: racks.len(), partitions: 60, factors: &[1, 2, 3], careless: 0.2 };
        let snapshot = recipe.draw(rng);
        let leaving = &[1, 2][..rng.usize(1..=2)];
        let bounds = Bounds { snapshot: &snapshot, barred: &ids(leaving) };
        let loses_a_rack = racks[..leaving.len()].chars().any(|rack| !racks[leaving.len()..].contains(rack));
        for (name, moves) in rebalance(&snapshot, &Limits::default(), &drain(leaving), &|_| true).topics {
            let Ok(moves) = moves.inspect_err(|it| assert!(loses_a_rack && it.code == plan::FEWER_RACKS)) else {
                continue;
            };
            let partitions = &snapshot.topic(&name).expect("the topic").partitions;
            let held = partitions.iter().filter(|it| it.replicas.iter().any(|broker| bounds.barred.contains(broker)));
            assert!(held.map(|it| it.id).eq(moves.iter().map(|it| it.partition)), "seed {seed}");
            moves.iter().for_each(|change| bounds.assert_optimal(change, change.from.len(), seed));
            drained += moves.len();
        }
    }
    assert!(drained > 2000, "{drained}");
}

#[test]
fn a_dead_broker_of_unknown_rack_is_drained_into_the_rack_that_is_missing() {
    let mut snapshot = cluster("abcabc", vec![topic("t", &[&[3, 1, 2], &[4, 5, 3], &[4, 5, 6]])]);
    stop(&mut snapshot, 3);
    let Outcome { after, moves, .. } = run(&snapshot, &drain(&[3]));
    assert_eq!(moves.iter().map(Move::added).collect_vec(), [ids(&[6]), ids(&[6])]);
    assert_eq!(run(&after, &drain(&[3])).moves, []);
}

#[test]
fn a_drain_that_cannot_be_done_names_the_partitions_and_the_constraint() {
    let refusal = |snapshot: &Snapshot| {
        rebalance(snapshot, &Limits::default(), &drain(&[3]), &|_| true).topics.remove(0).1.unwrap_err().message
    };
    let topics = || vec![sized(10 * GB, topic("t", &[&[1, 2], &[1, 2, 3]]))];
    assert_eq!(
        refusal(&cluster("---", topics())),
        "no broker is left to take a replica of partition 1: the cluster has 2 usable brokers; being drained: 3"
    );
    assert_eq!(
        refusal(&cluster("abca", topics())),
        "partition 1 would be left on fewer racks: no other broker in rack c can take a replica"
    );
    let mut tight = cluster("abcc", topics());
    broker_mut(&mut tight, 4).log_dirs = vec![disk(100 * GB, 10 * GB)];
    assert_eq!(refusal(&tight), "copying partition 1 would pass the disk limit of 85% by 15.0 GB on broker 4");
}

#[test]
fn mixed_racks_stop_copies_unless_the_rackless_broker_is_the_one_drained() {
    let snapshot = cluster("ab-", vec![topic("t", &[&[3, 1], &[3, 1]])]);
    let refused = run(&snapshot, &EVEN);
    assert_eq!((refused.moves, refused.codes), (vec![], vec![code::MIXED_RACKS]));
    assert_eq!(run(&snapshot, &Goal::LeadersOnly).moves.len(), 1);
    assert_eq!(replicas_per_broker(&run(&snapshot, &drain(&[3])).after), [2, 2, 0]);
}

/// The planner's checker shares no code with placement, and has the last word on every plan.
#[test]
fn the_checker_passes_whatever_is_placed_on_an_awkward_cluster() {
    let mut changed = 0;
    for seed in 0..120 {
        let rng = &mut Rng::with_seed(seed);
        let racks = any_racks(rng);
        let recipe =
            Recipe { racks: &racks, filled: racks.len() - 1, partitions: 50, factors: &[2, 3, 4], careless: 0.2 };
        let mut snapshot = recipe.draw(rng);
        for broker in &mut snapshot.brokers {
            broker.log_dirs = (0..rng.usize(..3)).map(|_| disk(1000 * GB, rng.u64(140 * GB..200 * GB))).collect();
        }
        let mut any_broker = || rng.i32(1..=racks.len() as i32);
        let (stopped, cordoned, excluded) = (any_broker(), any_broker(), any_broker());
        match seed % 3 {
            0 => stop(&mut snapshot, stopped),
            1 => cordon(&mut snapshot, cordoned),
            _ => {}
        }
        let limits = Limits { excluded: [BrokerId(excluded)].into(), ..Limits::default() };
        let options = Options { limits, ..Options::default() };
        for goal in [EVEN, Goal::LeadersOnly, drain(&[stopped])] {
            let plan = Planner::new(&snapshot, &options, &Unfinished::default()).rebalance(&goal).expect("a plan");
            let movable = |topic: &Topic| topic.partitions.iter().all(Partition::is_healthy) || goal != EVEN;
            let placed = rebalance(&snapshot, &options.limits, &goal, &movable);
            for topic in plan.with_status(PlanStatus::Blocked) {
                let is_refused = placed.topics.iter().any(|(name, moves)| *name == topic.name && moves.is_err());
                assert!(is_refused, "seed {seed}, {goal:?}: {:?}", topic.findings);
            }
            changed += plan.changes().count();
        }
    }
    assert!(changed > 1000, "{changed}");
}

#[test]
fn an_empty_cluster_needs_nothing() {
    for (racks, goal) in ["", "a"].into_iter().cartesian_product([EVEN, Goal::LeadersOnly, drain(&[1])]) {
        assert_eq!(run(&cluster(racks, vec![]), &goal).moves, []);
    }
}
