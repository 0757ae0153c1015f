//! Each kind of fault once, and the main job on the oldest and newest Kafka.

use anyhow::{Context, Result};
use retopic_testkit::soak::{Kind, Mishap, Moment, Soak, require_no_throttle};
use retopic_testkit::{ApiKey, KafkaVersion, NewTopic, Records, wait_for};

use crate::seeding;
use crate::support::{BINARY, Operator, verdict};

fn survive(soak: &Soak, mishaps: &[Mishap]) -> Result<()> {
    for (number, mishap) in (0..).zip(mishaps) {
        assert!(soak.round(number, mishap)?.struck, "{mishap:?} never struck");
    }
    Ok(())
}

#[test]
fn a_run_survives_faults_of_its_own_process_and_network() -> Result<()> {
    let mishaps = [
        Mishap::in_mid_move(Kind::Race),
        Mishap::in_mid_move(Kind::Kill),
        Mishap::at(Kind::Kill, ApiKey::IncrementalAlterConfigs, 3),
        Mishap { moment: Moment::BeforeRequest, ..Mishap::at(Kind::Suspend, ApiKey::IncrementalAlterConfigs, 2) },
        Mishap::at(Kind::LoseReply, ApiKey::CreatePartitions, 1),
        Mishap::in_mid_move(Kind::DropRequest),
        Mishap::at(Kind::DeliverLate, ApiKey::IncrementalAlterConfigs, 6),
        Mishap::in_mid_move(Kind::DeleteTopic),
        Mishap::in_mid_move(Kind::ForeignMove),
    ];
    survive(&Soak::start(BINARY, KafkaVersion::default())?, &mishaps)
}

#[test]
fn a_run_survives_faults_of_the_cluster() -> Result<()> {
    let soak = Soak::start(BINARY, KafkaVersion::default())?;
    survive(&soak, &[Kind::KillSource, Kind::KillDestination, Kind::KillController].map(Mishap::in_mid_move))?;
    a_dead_broker_holds_the_run_and_blocks_later_ones(&Operator::on(&soak.cluster))
}

fn a_dead_broker_holds_the_run_and_blocks_later_ones(operator: &Operator) -> Result<()> {
    let (cluster, oracle) = (operator.cluster, operator.oracle);
    oracle.create_topics(&[NewTopic::assigned("stalls", &[[1, 2], [2, 1]]), NewTopic::assigned("limps", &[[3, 1]])])?;
    oracle.produce("stalls", Records::bytes(24_000_000))?;
    let widen = "topics: [{name: stalls, replicationFactor: 3}]";
    let running = operator.retopic("apply - --yes --throttle 20kB/s --max-moves 1").stdin(widen).spawn()?;
    wait_for("a move to start", || Ok(oracle.reassignments()?.pop()))?;
    cluster.kill_broker(3)?;
    running.wait_for_stderr("starting nothing new: waiting for broker 3 to come back")?;
    running.wait_for_stderr("broker 3 is down, which stalls stalls-")?;
    let cancelled = operator.write(operator.retopic("cancel"), 0)?;
    assert!(cancelled.to_string().contains("throttle rates stay on broker 3"), "{cancelled:#}");
    running.wait()?.exited(4)?;

    let cut = "topics: [{name: limps, replicationFactor: 1}]";
    assert_eq!(verdict(&operator.apply(cut, "", 4)?, "limps")?, "blocked no-spare-replica unhealthy-replicas");
    operator.apply(cut, "--accept no-spare-replica=1 --accept unhealthy-replicas:limps", 0)?;
    assert_eq!(oracle.topic("limps")?.assignment(), [[1]], "the offline replica goes, though it was the first");

    cluster.restart_broker(3)?;
    oracle.wait_until_in_sync(&[&operator.state_topic])?;
    operator.apply(cut, "", 0)?;
    require_no_throttle(oracle, &["stalls"])
}

/// `KAFKA_VERSIONS` lists the versions, separated by commas.
#[test]
fn older_kafka_takes_the_main_job_with_throttles_the_lock_resuming_and_seeding() -> Result<()> {
    let versions = std::env::var("KAFKA_VERSIONS").unwrap_or(KafkaVersion::V2_4.to_string());
    for version in versions.split(',') {
        let soak = Soak::start(BINARY, version.parse()?)?;
        survive(&soak, &[Mishap::in_mid_move(Kind::Kill), Mishap::in_mid_move(Kind::Race)])?;
        seeding::prove(&Operator::on(&soak.cluster)).with_context(|| format!("on Kafka {version}"))?;
    }
    Ok(())
}
