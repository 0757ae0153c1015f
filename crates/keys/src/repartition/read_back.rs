//! Reads the target, and holds it against what was written.

use retopic_kafka::batch::Record;
use retopic_model::codes::repartition::COPY_DIFFERS;
use retopic_model::{Finding, Rate};

use super::feed::Reading;
use super::job::Job;
use super::ledger::{Ledger, fingerprint};
use super::{Result, Session};

/// Adds to `before` what the target holds from its ends up to the given offsets, by partition.
pub(super) async fn read(
    session: &Session,
    job: &Job,
    rate: Option<Rate>,
    before: &[Ledger],
    until: &[(usize, i64)],
) -> Result<Vec<Ledger>> {
    let ranges = until.iter().map(|&(target, end)| (target, before[target].end..end));
    let feed = Reading { activity: "verifying", topic: &job.target.name, rate }.open(session, ranges).await?;
    let mut found = before.to_vec();
    let enter = |ledger: &mut Ledger, _, record: Record<'_>| ledger.enter(record.offset, fingerprint(&record));
    feed.fold(enter, |target, part| found[target].add(part)).await?;
    Ok(found)
}

/// Fails unless the target holds exactly what was written since it was last verified.
pub(super) async fn require(
    session: &Session,
    job: &Job,
    rate: Option<Rate>,
    (verified, written): (&[Ledger], &[Ledger]),
    until: Vec<(usize, i64)>,
) -> Result<()> {
    let found = read(session, job, rate, verified, &until).await?;
    let Some((target, end)) = until.into_iter().find(|&(target, _)| found[target] != written[target]) else {
        return Ok(());
    };
    let (name, before) = (&job.target.name, verified[target]);
    let (found, written) = (found[target].records - before.records, written[target].records - before.records);
    let what =
        if found == written { "other records than".into() } else { format!("{found} records, not the {written} that") };
    let message = format!("from offset {} to {end}, {name}-{target} holds {what} were copied there", before.end);
    let next = format!(
        "Stop whatever else writes to `{name}` or deletes from it. Then delete it, run `retopic repartition abort {}`, \
         and start anew.",
        job.source.name
    );
    Err(Finding::error(COPY_DIFFERS, message).on(name).next(next).into())
}
