//! Small rebalances beside the optimum of an integer program.

use fastrand::Rng;
use itertools::Itertools;
use microlp::{ComparisonOp, OptimizationDirection, Problem};
use retopic_model::Snapshot;

use crate::clusters::*;
use crate::placement_bounds::{band, fewest_bytes};
use crate::rebalance::{EVEN, run};

/// The fewest bytes that bring every broker into the band with no two replicas in a rack, if any layout does.
fn optimum(snapshot: &Snapshot) -> Option<f64> {
    let unit = GB as f64;
    let mut problem = Problem::new(OptimizationDirection::Minimize);
    let mut loads = vec![Vec::new(); snapshot.brokers.len()];
    for partition in snapshot.topics.iter().flat_map(|topic| &topic.partitions) {
        let size = partition.size_bytes.unwrap_or_default().0 as f64 / unit;
        let mut holders = Vec::new();
        for (broker, load) in snapshot.brokers.iter().zip(&mut loads) {
            let holds = problem.add_binary_var(if partition.replicas.contains(&broker.id) { 0.0 } else { size });
            load.push((holds, size));
            holders.push((broker.rack.clone(), (holds, 1.0)));
        }
        problem.add_constraint(
            holders.iter().map(|(_, term)| *term),
            ComparisonOp::Eq,
            partition.replicas.len() as f64,
        );
        for (_, rack) in holders.into_iter().into_group_map().into_iter().sorted_by(|a, b| a.0.cmp(&b.0)) {
            problem.add_constraint(rack, ComparisonOp::Le, 1.0);
        }
    }
    let (low, high) = band(&bytes_per_broker(snapshot));
    for load in loads {
        problem.add_constraint(load.clone(), ComparisonOp::Ge, low / unit);
        problem.add_constraint(load, ComparisonOp::Le, high / unit);
    }
    match problem.solve() {
        Ok(outcome) => Some(outcome.solution().expect("no limit was set").objective() * unit),
        Err(microlp::Error::Infeasible) => None,
        Err(error) => panic!("{error}"),
    }
}

#[test]
fn small_cases_come_close_to_the_optimum() {
    let (mut ratios, mut missed) = (Vec::new(), 0);
    for seed in 0..40 {
        let recipe = Recipe { racks: "abca", filled: 3, partitions: 10, factors: &[1, 2], careless: 0.0 };
        let snapshot = recipe.draw(&mut Rng::with_seed(seed));
        let Some(optimum) = optimum(&snapshot) else { continue };
        let outcome = run(&snapshot, &EVEN);
        if fewest_bytes(&bytes_per_broker(&outcome.after)) > 0.0 {
            missed += 1;
        } else {
            ratios.push(bytes_copied(&outcome.moves) as f64 / optimum);
        }
    }
    let mean = ratios.iter().sum::<f64>() / ratios.len() as f64;

    println!("{} cases, {missed} missed, mean {mean:.2}: {ratios:.2?}", ratios.len());
    assert!(ratios.iter().all(|&ratio| ratio > 0.999), "nothing beats the optimum: {ratios:?}");
    assert!(ratios.len() >= 20 && missed * 10 <= ratios.len() && mean < 1.1, "{missed} missed; {ratios:.2?}");
}
