//! Properties of every plan, on seeded clusters and manifests.

use fastrand::Rng;
use retopic_model::{Plan, PlanStatus, Snapshot, Step};
use retopic_planner::{Options, Planner, TopicHistory, Unfinished, replay};
use serde_json::json;

use crate::clusters::{Recipe, any_racks};
use crate::rules::plan_with;

/// Calls `check` with a cluster, a manifest for it and their plan, for each seed.
fn for_each_case(check: impl Fn(&Snapshot, &str, &Plan, &mut Rng)) {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let racks = any_racks(&mut rng);
        let snapshot =
            Recipe { racks: &racks, filled: racks.len() - 1, partitions: 60, factors: &[1, 2, 3], careless: 0.2 }
                .draw(&mut rng);
        let mut entries =
            vec![json!({"name": "new", "partitions": rng.usize(1..9), "replicationFactor": 3, "allowCreate": true})];
        for topic in &snapshot.topics {
            let factor = rng.usize(2..=4);
            entries.push(json!({
                "name": topic.name,
                "partitions": topic.partitions.len() + rng.usize(..3),
                "replicationFactor": factor,
                "config": {"min.insync.replicas": rng.usize(1..factor)},
            }));
        }
        let manifest = json!({"defaults": {"allowPartitionIncrease": true}, "topics": entries}).to_string();
        let plan = plan(&snapshot, &manifest);
        assert!(plan.has_changes() && !plan.is_blocked(), "seed {seed}: {plan:#?}");
        check(&snapshot, &manifest, &plan, &mut rng);
    }
}

fn plan(snapshot: &Snapshot, manifest: &str) -> Plan {
    plan_with(snapshot, manifest, &Options::default(), &Unfinished::default()).expect("a valid manifest")
}

#[test]
fn replaying_a_plan_leaves_nothing_to_plan() {
    for_each_case(|snapshot, manifest, first, _| {
        let second = plan(&replay(snapshot, first), manifest);
        assert!(second.topics.iter().all(|topic| topic.status == PlanStatus::Unchanged), "{second:#?}");
        assert!(first.brokers.iter().zip(&second.brokers).all(|(first, second)| first.after == second.before));
    });
}

#[test]
fn a_saved_plan_resumes_from_any_point_to_the_same_end() {
    for_each_case(|snapshot, _, whole, rng| {
        let mut half: Plan = serde_json::from_str(&serde_json::to_string(whole).unwrap()).unwrap();
        assert_eq!(half, *whole);
        for topic in &mut half.topics {
            topic.steps.truncate(rng.usize(..=topic.steps.len()));
            if let Some(Step::Reassign { moves, .. }) = topic.steps.last_mut() {
                moves.retain(|_| rng.bool());
            }
        }
        let halfway = replay(snapshot, &half);
        let rest = Planner::new(&halfway, &Options::default(), &Unfinished::default()).saved(whole).unwrap();
        assert_eq!(replay(&halfway, &rest), replay(snapshot, whole));
    });
}

#[test]
fn a_rollback_restores_every_old_partition_and_config() {
    for_each_case(|before, _, made, _| {
        let after = replay(before, made);
        let history = made.changes().map(|topic| TopicHistory {
            name: topic.name.clone(),
            topic_id: None,
            steps: topic.steps.clone(),
        });
        let options = Options { accept: vec!["no-spare-replica=1".parse().unwrap()], ..Options::default() };
        let rollback = Planner::new(&after, &options, &Unfinished::default()).rollback(&history.collect::<Vec<_>>());
        let undone = replay(&after, &rollback);
        for planned in &rollback.topics {
            // Going back to a careless layout would give up racks.
            let blockers: Vec<_> = planned
                .findings
                .iter()
                .filter(|finding| finding.is_error())
                .map(|finding| finding.code.as_str())
                .collect();
            assert!(blockers.iter().all(|code| *code == "fewer-racks"), "{planned:#?}");
            let (Some(old), Some(now), []) = (before.topic(&planned.name), undone.topic(&planned.name), &blockers[..])
            else {
                continue;
            };
            assert_eq!((&old.config, old.factors()), (&now.config, now.factors()));
            assert!(old.partitions.iter().zip(&now.partitions).all(|(old, now)| old.replicas == now.replicas));
        }
    });
}
