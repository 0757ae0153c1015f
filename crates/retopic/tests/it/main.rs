//! The binary, as a user runs it, judged by Kafka's own Java client.

mod support;
mod faults;
mod health;
mod lifecycle;
mod long_runs;
mod main_job;
mod rebalance;
