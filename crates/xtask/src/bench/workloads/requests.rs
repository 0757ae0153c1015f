//! Workloads that count what crosses the proxy.

use std::time::Duration;

use anyhow::Result;
use retopic_testkit::NewTopic;
use retopic_testkit::secure::Pki;

use super::{THREE_BROKERS, retained, topics};
use crate::bench::measure::{Samples, median};
use crate::bench::report::Limit::AtMost;
use crate::bench::report::{Section, figure};
use crate::bench::{Bench, files};

const ROUND_TRIP: Duration = Duration::from_millis(50);
const SCRAM: &str = "SCRAM";
const TOPICS_PER_GROUP: usize = 10;

/// As light as topics get, so that one machine's brokers hold ten thousand.
fn light_topics(count: usize) -> Vec<NewTopic> {
    retained(1, topics(count, 1, 1))
}

pub(super) fn round_trips(bench: &Bench) -> Result<Section> {
    let pki = Pki::new()?;
    let cluster = bench.cluster(THREE_BROKERS).listener(pki.scram_listener(SCRAM).behind_proxy()).start()?;
    let (scram, properties) = (cluster.listener_bootstrap(SCRAM), pki.scram_client(&cluster)?.display().to_string());
    let proxy = cluster.proxy();
    proxy.set_round_trip(ROUND_TRIP);
    let connections = [
        ("plaintext", vec!["-b", first_address(proxy.bootstrap())], 6.0),
        ("SASL_SSL with SCRAM", vec!["-b", first_address(&scram), "--command-config", &properties], 12.0),
    ];
    let (few, many) = (bench.scaled(1_000), bench.scaled(10_000));
    let topics = light_topics(many);
    let mut section = Section::new(
        format!("A plan with no change, {ROUND_TRIP:?} away from 3 brokers. Opening a connection is a round trip."),
        &[&["Case", "Round trips", "Connections"], &Samples::HEADINGS],
    );

    let mut trips_for_few = Vec::new();
    for (existing, count) in [(0, few), (few, many)] {
        cluster.oracle().create_topics(&topics[existing..count])?;
        bench.write("retopic.yaml", &files::retopic(&topics[..count]))?;
        for (index, (security, connection, limit)) in connections.iter().enumerate() {
            let plan = bench.retopic(&["plan", "retopic.yaml", "--check"]).args(connection);
            plan.run()?;
            let (mut samples, mut traffic) = (Samples::default(), Vec::new());
            for _ in 0..bench.runs() {
                proxy.take_traffic();
                samples.0.push(plan.run()?.0);
                traffic.push(proxy.take_traffic());
            }
            let trips = median(traffic.iter().map(|run| run.round_trips as f64));
            let opened = median(traffic.iter().map(|run| run.connections as f64));
            section.row(format!("{count} topics, {security}"), &[&[figure(trips), figure(opened)], &samples.cells()]);
            if existing == 0 {
                trips_for_few.push(trips);
                section.target(&format!("Round trips for {few} topics, {security}"), trips, AtMost(*limit));
            } else {
                let added = trips.zip(trips_for_few[index]).map(|(for_many, for_few)| for_many - for_few);
                section.target(&format!("More round trips for {many} topics, {security}"), added, AtMost(4.0));
            }
        }
    }
    Ok(section)
}

pub(super) fn audit(bench: &Bench) -> Result<Section> {
    let cluster = bench.cluster(THREE_BROKERS).start()?;
    let proxy = cluster.proxy();
    let (few, many) = (bench.scaled(100), bench.scaled(10_000));
    let topics = light_topics(many);
    let mut section = Section::new(
        format!(
            "Topics are created, reconfigured, exported and audited on 3 brokers, with a consumer group for \
             every {TOPICS_PER_GROUP}."
        ),
        &[&["Case", "Requests"], &Samples::HEADINGS],
    );

    let mut requests_for_few = Vec::new();
    for (existing, count) in [(0, few), (few, many)] {
        let added = &topics[existing..count];
        for (change, days) in [("creates", 1), ("reconfigures", 2)] {
            bench.write("retopic.yaml", &files::retopic(&retained(days, added.to_vec())))?;
            let apply = bench.retopic(&["apply", "retopic.yaml", "--yes", "-b", &cluster.address(1)?]);
            let once = Samples(vec![apply.run()?.0]);
            section.row(format!("`apply` {change} {} topics", added.len()), &[&[String::new()], &once.cells()]);
            cluster.oracle().wait_for_metadata()?;
        }
        for NewTopic { name, .. } in added.iter().step_by(TOPICS_PER_GROUP) {
            cluster.oracle().commit_offsets(&format!("readers-of-{name}"), name, &[0])?;
        }
        for (index, command) in ["export", "health"].into_iter().enumerate() {
            let at = |address: &str| bench.retopic(&[command, "-b", address]).may_have_findings();
            let samples = at(&cluster.address(1)?).measure(bench.runs())?;
            at(first_address(proxy.bootstrap())).run()?;
            let requests = proxy.take_traffic().requests.len() as f64;
            section.row(format!("`{command}`, {count} topics"), &[&[figure(Some(requests))], &samples.cells()]);
            if existing == 0 {
                requests_for_few.push(requests);
            } else {
                // A request for each topic or group would give 100 or 10. Chunks give a fraction.
                let growth = (requests - requests_for_few[index]) * 100.0 / added.len() as f64;
                section.target(
                    &format!("More requests for each 100 more topics, `{command}`"),
                    Some(growth),
                    AtMost(1.0),
                );
            }
        }
    }
    Ok(section)
}

fn first_address(bootstrap: &str) -> &str {
    bootstrap.split_once(',').map_or(bootstrap, |(first, _)| first)
}
