//! What each of the newest runs set out to do, for rollbacks, and how each topic has grown.

use retopic_model::{Growth, Plan, RunId, Topic};
use retopic_planner::TopicHistory;

use super::{Edit, Log, RunRecord, State, decode, encode, run_key};
use crate::{Error, Result};

const RUNS_KEPT: usize = 20;
/// Well below the size limit of a record.
const CHUNK: usize = 500_000;

fn chunk_key(run: &RunId, index: usize) -> String {
    format!("steps/{run}/{index}")
}

/// Stores the plan's steps and drops those of the oldest runs. Returns the number of chunks, and the edits that take
/// those runs off the journal lane's list.
pub(crate) async fn store(journal_lane: &Log, state: &State, run: &RunId, plan: &Plan) -> Result<(usize, Vec<Edit>)> {
    let topics = plan.changes().map(|topic| TopicHistory {
        name: topic.name.clone(),
        topic_id: topic.topic_id.clone(),
        steps: topic.steps.clone(),
    });
    let text = encode(&topics.collect::<Vec<_>>());
    let (mut edits, mut rest) = (Vec::new(), text.as_str());
    while !rest.is_empty() {
        let (chunk, tail) = rest.split_at(rest.floor_char_boundary(CHUNK));
        edits.push((chunk_key(run, edits.len()), Some(chunk.to_owned())));
        rest = tail;
    }
    let chunks = edits.len();
    let expired = state.runs.iter().rev().skip(RUNS_KEPT - 1).filter(|old| !state.claims.contains_key(&old.info.id));
    edits.extend(expired.clone().flat_map(erasure));
    journal_lane.history().append(&edits).await?;
    Ok((chunks, expired.map(|old| (run_key(&old.info.id), None)).collect()))
}

pub(crate) fn erasure(run: &RunRecord) -> impl Iterator<Item = Edit> {
    (0..run.chunks).map(|index| (chunk_key(&run.info.id, index), None))
}

/// `lane` is the history lane, already read.
pub(crate) fn steps_of(lane: &Log, run: &RunRecord) -> Result<Vec<TopicHistory>> {
    let id = &run.info.id;
    let unreadable = |flaw: &str| Error::State(format!("the history of run {id} in {} {flaw}", lane.place()));
    let chunks = (0..run.chunks)
        .map(|index| lane.contents.records.get(&chunk_key(id, index)).map(|stored| stored.value.as_str()));
    let text = chunks.collect::<Option<String>>().ok_or_else(|| unreadable("is incomplete"))?;
    decode(&text).map_err(|flaw| unreadable(&flaw))
}

/// A growth's record outlives its run: `verify` and `repartition` need it for as long as the old records exist.
pub(crate) async fn store_growths(lane: &Log, growths: &[Growth]) -> Result<()> {
    let edit = |growth: &Growth| (format!("growth/{}/{}", growth.topic, growth.from), Some(encode(growth)));
    lane.append(&growths.iter().map(edit).collect::<Vec<_>>()).await
}

/// Oldest first. A record is written before its growth, so those that the topic does not bear out are left out.
pub(crate) fn growths_of(lane: &Log, topic: &Topic) -> Result<Vec<Growth>> {
    let prefix = format!("growth/{}/", topic.name);
    let mut growths = Vec::new();
    for (key, stored) in lane.contents.records.range(prefix.clone()..).take_while(|(key, _)| key.starts_with(&prefix)) {
        let growth: Growth = decode(&stored.value)
            .map_err(|flaw| Error::State(format!("the record {key:?} in {} {flaw}", lane.place())))?;
        if growth.topic_id == topic.id && growth.to <= topic.partitions.len() {
            growths.push(growth);
        }
    }
    growths.sort_by_key(|growth| growth.from);
    Ok(growths)
}
