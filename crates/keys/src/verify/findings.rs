//! What a scan's counts mean.

use jiff::Timestamp;
use retopic_model::codes::keys::{
    IDLE_PARTITIONS, NO_GROWTH_SEEN, PARTITIONER_UNKNOWN, SPLIT_KEYS, STALE_PRODUCER, VERSION_REGRESSION,
    VERSION_UNREADABLE,
};
use retopic_model::{Finding, Placing, SeenGrowth, Severity, VerifyReport, VersionCheck, named};

use super::scan::Tally;

/// Most clients refresh their metadata this often, so one that has been silent for longer has caught up or gone.
const METADATA_AGE_MS: i64 = 300_000;

pub(super) fn of(report: &VerifyReport, total: &Tally) -> Vec<Finding> {
    let mut findings = match &report.growth {
        Some(growth) => Vec::from_iter(idle(report, growth).into_iter().chain(stale(report, growth, total))),
        None => vec![
            Finding::info(NO_GROWTH_SEEN, "neither the journal nor the records show a growth")
                .next("If there was one, give the old count with `--from` to check producers and groups too."),
        ],
    };
    findings.extend(split(report));
    findings.extend(report.versions.iter().flat_map(versions));
    findings
}

fn idle(report: &VerifyReport, growth: &SeenGrowth) -> Option<Finding> {
    let new = report.partitions[growth.from..].iter();
    let idle = new.filter(|it| it.records == 0 && !report.read.unread_partitions.contains(&it.partition));
    let idle: Vec<_> = idle.map(|it| it.partition).collect();
    let message = format!("nothing has reached {}", named("new partition", &idle));
    let finding = Finding::warning(IDLE_PARTITIONS, message);
    (!idle.is_empty()).then(|| finding.next("Producers may be quiet, have few keys, or not know of them yet."))
}

fn stale(report: &VerifyReport, growth: &SeenGrowth, total: &Tally) -> Option<Finding> {
    if report.stale_records.is_none() && report.partitioner != Placing::RoundRobin && total.keyless < total.records {
        let message = format!("a producer on the old count would go unnoticed: {}", report.detection.evidence);
        return Some(Finding::warning(PARTITIONER_UNKNOWN, message).next("Name the hash with `--partitioner`."));
    }
    let last_ms = total.last_stale_ms?;
    let last = Timestamp::from_millisecond(last_ms).map_or("an unknown time".into(), |time| format!("{time:.0}"));
    let message =
        format!("{} records were placed by the old count of {}, the last at {last}", total.stale, growth.from);
    Some(if total.newest_ms?.saturating_sub(last_ms) <= METADATA_AGE_MS {
        Finding::error(STALE_PRODUCER, message)
            .next("Restart producers that have not refreshed their metadata, and look for a fixed count in their code.")
    } else {
        Finding::warning(STALE_PRODUCER, format!("{message}; it has stopped since"))
    })
}

fn split(report: &VerifyReport) -> Option<Finding> {
    let message = format!("{} of {} keys have records in more than one partition", report.split_keys, report.keys);
    let finding = match report.partitioner {
        Placing::RoundRobin => Finding::info(SPLIT_KEYS, format!("{message}, since producers ignore keys")),
        _ => Finding::warning(SPLIT_KEYS, message)
            .next("A consumer that is behind or replays can read them out of order. `retopic repartition` joins them."),
    };
    (report.split_keys > 0).then_some(finding)
}

fn versions(check: &VersionCheck) -> Vec<Finding> {
    let VersionCheck { field, checked_records, unreadable_records, regressed_keys, .. } = check;
    let mut findings = Vec::new();
    if *regressed_keys > 0 {
        let across = check.regressed_across_partitions;
        let message = format!(
            "`{field}` goes backwards for {}: {across} across partitions, {} only within one",
            retopic_model::count(*regressed_keys as usize, "key"),
            regressed_keys - across
        );
        let next =
            "Across partitions, look for a producer on the old count. Within one, look for retries or two writers.";
        findings.push(Finding::error(VERSION_REGRESSION, message).next(next));
    }
    if *unreadable_records > 0 {
        let severity = if *checked_records == 0 { Severity::Error } else { Severity::Warning };
        let total = checked_records + unreadable_records;
        let message =
            format!("{unreadable_records} of {total} records have no version at `{field}`, and were not checked");
        let next = "A version is a whole number or an RFC 3339 time, in a JSON value or a header.";
        findings.push(Finding::new(severity, VERSION_UNREADABLE, message).next(next));
    }
    findings
}
