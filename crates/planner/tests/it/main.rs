//! The planner, judged through its public functions.

mod clusters;
mod convergence;
mod health;
mod placement;
mod placement_bounds;
mod rebalance;
mod rebalance_optimum;
mod rules;
mod state_topic;
