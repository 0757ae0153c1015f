//! Reads the JSON files that users hand in: snapshots, saved plans, baselines and Kafka's reassignment files.

use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;
use retopic_model::codes::input::BAD_DOCUMENT;
use retopic_model::{
    Baseline, Document, Finding, PartitionId, Plan, Replicas, Snapshot, SourceFile, Span, TopicName, TopicPartition,
};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::as_typed::AsTyped;
use crate::{Error, Result};

/// What a file was handed in as, and where to get one.
struct Kind {
    noun: &'static str,
    origin: &'static str,
}

const SNAPSHOT: Kind = Kind { noun: "a snapshot", origin: "`retopic snapshot` prints one." };
const PLAN: Kind = Kind { noun: "a saved plan", origin: "`retopic plan MANIFEST --out FILE` saves one." };
const BASELINE: Kind = Kind { noun: "a baseline", origin: "`retopic lint MANIFEST --write-baseline FILE` writes one." };
const REASSIGNMENT: Kind = Kind {
    noun: "a reassignment file",
    origin: r#"It looks like `{"version": 1, "partitions": [{"topic": "orders", "partition": 0, "replicas": [1, 2]}]}`."#,
};

pub fn snapshot(file: SourceFile) -> Result<Snapshot> {
    let file = Arc::new(file);
    let mut snapshot: Snapshot = document(&file, &SNAPSHOT)?;
    snapshot.sort();
    refuse(&file, retopic_planner::contradictions(&snapshot))?;
    Ok(snapshot)
}

pub fn plan(file: SourceFile) -> Result<Plan> {
    let file = Arc::new(file);
    let plan: Plan = document(&file, &PLAN)?;
    let names = || plan.topics.iter().map(|topic| &topic.name);
    let repeated = names().duplicates().map(|name| format!("topic {name} is listed twice"));
    refuse(&file, repeated.chain(names().filter_map(TopicName::flaw)).collect())?;
    Ok(plan)
}

pub fn baseline(file: SourceFile) -> Result<Baseline> {
    document(&Arc::new(file), &BASELINE)
}

/// The file that `kafka-reassign-partitions.sh` reads.
pub fn reassignment(file: SourceFile) -> Result<Vec<(TopicPartition, Replicas)>> {
    #[derive(Deserialize)]
    struct Reassignment {
        version: Option<u32>,
        partitions: Vec<Target>,
    }
    #[derive(Deserialize)]
    struct Target {
        topic: TopicName,
        partition: PartitionId,
        replicas: Replicas,
        #[serde(default)]
        log_dirs: Vec<String>,
    }

    let file = Arc::new(file);
    let Reassignment { version, partitions } = parse(&file, &REASSIGNMENT)?;
    let mut flaws = Vec::new();
    flaws.extend(
        version.filter(|&version| version != 1).map(|version| format!("version {version} is unknown; Kafka writes 1")),
    );
    flaws.extend(partitions.is_empty().then(|| "it lists no partitions".to_owned()));
    let (mut seen, mut targets) = (HashSet::new(), Vec::new());
    for target in partitions {
        let at = TopicPartition { topic: target.topic, partition: target.partition };
        if !seen.insert(at.clone()) {
            flaws.push(format!("{at} is listed twice"));
        } else if target.replicas.is_empty() || !target.replicas.iter().all_unique() {
            flaws.push(format!("{at}: `replicas` must name one or more different brokers"));
        } else if target.log_dirs.iter().any(|dir| dir != "any") {
            flaws.push(format!("{at}: retopic does not choose log directories; write \"any\" or leave `log_dirs` out"));
        }
        targets.push((at, target.replicas));
    }
    refuse(&file, flaws)?;
    Ok(targets)
}

fn document<T: Document + DeserializeOwned>(file: &Arc<SourceFile>, kind: &Kind) -> Result<T> {
    #[derive(Deserialize)]
    struct Envelope {
        format: String,
        version: u32,
    }

    let Envelope { format, version } = parse(file, kind)?;
    if !format.eq_ignore_ascii_case(T::FORMAT) {
        refuse(file, vec![format!("its format is `{format}`, where `{}` is needed", T::FORMAT)])?;
    } else if version > T::VERSION {
        refuse(
            file,
            vec![format!("it has version {version}, and this retopic reads up to {}: upgrade it", T::VERSION)],
        )?;
    }
    parse(file, kind)
}

fn parse<T: DeserializeOwned>(file: &Arc<SourceFile>, kind: &Kind) -> Result<T> {
    let not_one = |cause: &str| {
        Finding::error(BAD_DOCUMENT, format!("{} cannot be read as {}: {cause}", file.name, kind.noun))
            .next(kind.origin)
    };
    // No line is quoted: this may be a properties file with a password, handed in by mistake.
    match file.text.trim_start().chars().next() {
        Some('{') => {}
        Some(_) => return Err(Error::Input(vec![not_one("it does not start with `{`, as its JSON would")])),
        None => return Err(Error::Input(vec![not_one("it is empty")])),
    }
    let mut json = serde_json::Deserializer::from_str(&file.text);
    T::deserialize(AsTyped(&mut json)).and_then(|value| json.end().map(|()| value)).map_err(|error| {
        let (line, column) = (error.line().max(1), error.column().max(1));
        let line_start: usize = file.text.split_inclusive('\n').take(line - 1).map(str::len).sum();
        let span =
            Span { file: file.clone(), line: line as u32, column: column as u32, offset: line_start + column - 1 };
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(message.as_str(), |(cause, _)| cause);
        Error::Input(vec![not_one(message).at(&span)])
    })
}

fn refuse(file: &SourceFile, flaws: Vec<String>) -> Result<()> {
    let findings = flaws.into_iter().map(|flaw| Finding::error(BAD_DOCUMENT, format!("{}: {flaw}", file.name)));
    let findings: Vec<_> = findings.collect();
    if findings.is_empty() { Ok(()) } else { Err(Error::Input(findings)) }
}
