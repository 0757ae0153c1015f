//! A throttled copy of gigabytes: does it use the throttle, and keep to it?

use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use bytesize::ByteSize;
use retopic_testkit::{BrokerId, NewTopic, Oracle, Records};

use super::{THREE_BROKERS, topics};
use crate::bench::measure::ratio;
use crate::bench::report::Limit::AtMost;
use crate::bench::report::Section;
use crate::bench::{Bench, files};

const TOPIC: &str = "bulk";
const PARTITIONS: usize = 24;
const TOTAL_BYTES: usize = 3_000_000_000;
const THROTTLE_MB: u64 = 20;
const WINDOW_MS: usize = 30_000;
const SAMPLE_INTERVAL: Duration = Duration::from_millis(500);
const BROKERS: usize = THREE_BROKERS.len();

/// The bytes that each broker has taken in and sent out so far. Broker 1 comes first.
struct Progress {
    at: Duration,
    received: [u64; BROKERS],
    sent: [u64; BROKERS],
}

pub(super) fn run(bench: &Bench) -> Result<Section> {
    let cluster = bench.cluster(THREE_BROKERS).start()?;
    let (oracle, address) = (cluster.oracle(), &cluster.address(1)?);
    let apply = bench.retopic(&["apply", "retopic.yaml", "-b", address, "--yes"]);
    let apply = apply.args(&["--throttle", &format!("{THROTTLE_MB}MB/s")]);
    // Untimed: has retopic create its state topic.
    bench.write("retopic.yaml", &files::retopic(&topics(1, 1, 1)))?;
    apply.run()?;

    seed(oracle, bench.scaled(TOTAL_BYTES))?;
    let wanted = [NewTopic::new(TOPIC, PARTITIONS, 3)];
    bench.write("retopic.yaml", &files::retopic(&wanted))?;
    let started = Instant::now();
    let mut history = vec![progress(oracle, started)?];
    let time = thread::scope(|threads| {
        let run =
            threads.spawn(|| apply.run().and_then(|_| oracle.wait_for_shapes(&wanted)).map(|()| started.elapsed()));
        while !run.is_finished() {
            thread::sleep(SAMPLE_INTERVAL);
            history.push(progress(oracle, started)?);
        }
        run.join().map_err(|_| anyhow!("the thread that ran retopic panicked"))?
    })?;

    let received = progress(oracle, started)?.received;
    let throttle = ByteSize::mb(THROTTLE_MB).as_u64() as f64;
    let window = Duration::from_millis(bench.scaled(WINDOW_MS) as u64);
    let ideal_seconds = received.into_iter().max().unwrap_or_default() as f64 / throttle;
    let peaks = [
        ("into", highest_rate(&history, window, |at| at.received)),
        ("out of", highest_rate(&history, window, |at| at.sent)),
    ];

    let total = ByteSize(received.iter().sum()).display().si();
    let mut section = Section::new(
        format!(
            "{total} in {PARTITIONS} partitions of very unequal size go from factor 2 to 3, on 3 brokers, with \
             `--throttle {THROTTLE_MB}MB/s`. One run."
        ),
        &[&["Quantity", "Value"]],
    );
    section.row("Time", &[&[format!("{time:.1?}")]]);
    section.row("Bytes into the busiest broker ÷ throttle", &[&[format!("{ideal_seconds:.1}s")]]);
    section.target("Time ÷ (bytes ÷ throttle)", Some(time.as_secs_f64() / ideal_seconds), AtMost(1.15));
    for (direction, peak) in peaks {
        let measure = format!("Highest rate {direction} a broker over {window:?}");
        section.row(&measure, &[&[peak.map(|rate| format!("{:.1} MB/s", rate / 1e6)).unwrap_or_default()]]);
        section.target(&format!("{measure} ÷ throttle"), ratio(peak, Some(throttle)), AtMost(1.1));
    }
    Ok(section)
}

/// The brokers form a ring. A partition starts on its leader and the next broker, and gains the one after that.
fn broker_index(partition: usize, steps_from_leader: usize) -> usize {
    (partition + steps_from_leader) % BROKERS
}

/// Partition `n` is 1/(n + 1) the size of the first.
fn seed(oracle: &Oracle, total_bytes: usize) -> Result<()> {
    let replicas = |partition| [0, 1].map(|steps| broker_index(partition, steps) as BrokerId + 1);
    oracle.create_topics(&[NewTopic::assigned(TOPIC, &Vec::from_iter((0..PARTITIONS).map(replicas)))])?;
    let weights = (1..=PARTITIONS).map(|rank| 1.0 / rank as f64);
    let largest = total_bytes as f64 / weights.clone().sum::<f64>();
    for (partition, weight) in weights.enumerate() {
        oracle.produce(TOPIC, Records::bytes((largest * weight) as u64).in_partition(partition))?;
    }
    Ok(())
}

fn progress(oracle: &Oracle, started: Instant) -> Result<Progress> {
    let sizes = oracle.replica_sizes()?;
    let mut progress = Progress { at: started.elapsed(), received: [0; BROKERS], sent: [0; BROKERS] };
    for replica in sizes.iter().filter(|replica| replica.topic == TOPIC) {
        let destination = broker_index(replica.partition, 2);
        if replica.broker == destination as BrokerId + 1 {
            progress.received[destination] += replica.bytes;
            progress.sent[broker_index(replica.partition, 0)] += replica.bytes;
        }
    }
    Ok(progress)
}

/// In bytes a second, over all brokers and all spans that just cover `window`.
fn highest_rate(history: &[Progress], window: Duration, bytes: fn(&Progress) -> [u64; BROKERS]) -> Option<f64> {
    let rates = history.iter().filter_map(|start| {
        let end = history.iter().find(|end| end.at >= start.at + window)?;
        let most = bytes(end).into_iter().zip(bytes(start)).map(|(end, start)| end.saturating_sub(start)).max()?;
        Some(most as f64 / (end.at - start.at).as_secs_f64())
    });
    rates.reduce(f64::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_counts_at_its_average_over_the_window() {
        let history: Vec<_> = (0..)
            .zip([0, 10, 20, 70, 80])
            .map(|(second, bytes)| Progress { at: Duration::from_secs(second), received: [0, bytes, 5], sent: [0; 3] })
            .collect();
        let over = |seconds| highest_rate(&history, Duration::from_secs(seconds), |at| at.received);
        assert_eq!([over(1), over(2), over(5)], [Some(50.0), Some(30.0), None]);
    }
}
