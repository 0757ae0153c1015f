//! The binary, as a user runs it, judged by Kafka's own Java client.

mod adoption;
mod docs;
mod faults;
mod formats;
mod health;
mod impact;
mod install;
mod lifecycle;
mod long_runs;
mod main_job;
mod notify;
mod offline;
mod pipeline;
mod rebalance;
mod repartition;
mod repartition_faults;
mod repartition_fences;
mod repartition_limits;
mod rights;
mod secure;
mod snapshots;
mod support;
mod unreadable;
mod verify;
mod web_server;
