use super::*;

const MARGINS: Margins = Margins { brokers: Some(6), headroom_percent: 50, partition_throughput: Rate(10_000_000) };

fn payments() -> Demand {
    let workload = Workload {
        messages_per_day: Some(200_000_000),
        message_size: Some(Size(1000)),
        peak_throughput: Some(Rate(50_000_000)),
        consumer_throughput: Some(Rate(8_000_000)),
    };
    Demand { workload, retention_ms: Some(3 * 86_400_000), ..Demand::default() }
}

#[test]
fn shows_each_step_from_workload_to_partitions_and_disk() {
    let sizing = size(&"payments".into(), &payments(), MARGINS).unwrap();
    assert_eq!((sizing.consumers, sizing.partitions, sizing.disk_bytes), (Some(7), 12, Some(Size(1_800_000_000_000))));
    let results: Vec<&str> = sizing.steps.iter().map(|step| step.result.as_str()).collect();
    assert_eq!(results, ["7", "5", "7", "11", "12", "200.0 GB", "1.8 TB", "300.0 GB"]);
}

#[test]
fn the_entry_is_a_manifest_that_states_the_same_demand() {
    let mut demand = Demand { replication_factor: Some(3), ..payments() };
    demand.workload.peak_throughput = Some(Rate(50_000_001));
    let text = format!("topics:\n{}", size(&"null".into(), &demand, MARGINS).unwrap().entry);
    let manifest = retopic_manifest::from_text("t.yaml", &text, None).unwrap().manifest;
    assert_eq!(format!("{:?}", Demand::of(&manifest.topics[0].settings)), format!("{demand:?}"));
}

#[test]
fn instances_set_a_floor_and_endless_retention_has_no_disk_figure() {
    let sizing =
        size(&"a".into(), &Demand { instances: Some(20), retention_ms: Some(-1), ..payments() }, MARGINS).unwrap();
    assert_eq!((sizing.partitions, sizing.disk_bytes), (30, None));
}

#[test]
fn refuses_what_cannot_be_sized() {
    let workload = Workload { messages_per_day: Some(u64::MAX), message_size: Some(Size(9)), ..Workload::default() };
    for demand in
        [Demand::default(), Demand { replication_factor: Some(7), ..payments() }, Demand { workload, ..payments() }]
    {
        assert!(size(&"a".into(), &demand, MARGINS).is_err(), "{demand:?}");
    }
}
