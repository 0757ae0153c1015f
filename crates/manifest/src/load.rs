//! Joins the files of one run into one manifest, with its environment applied.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use itertools::Itertools;
use retopic_model::codes::input;
use retopic_model::{
    Baseline, ClusterSpec, Document as _, Finding, Manifest, NamePiece, PatternSpec, Plan, Policy, Snapshot,
    SourceFile, Span, Spanned, TopicSpec, few, nearest,
};

use crate::fields::document::{Document, SINGLE, Sections, environment_flaw};
use crate::fields::policy::{InOwnFile, PolicyEntry};
use crate::fields::topic::TopicEntry;
use crate::reader::Reader;
use crate::record::Fields;
use crate::schema;
use crate::shape::Shape;
use crate::source::{Origin, Source, identity, is_yaml_or_json, read_all, read_text};
use crate::yaml::{self, Node, Value};

const MAX_TOPICS: usize = 1_000_000;
const MAX_PATTERNS: usize = 10_000;

#[derive(Debug)]
pub struct Loaded {
    pub manifest: Manifest,
    pub warnings: Vec<Finding>,
}

/// Reads files, folders and `-` as one manifest. The error holds every mistake found, and the warnings too.
pub fn load(paths: &[PathBuf], env: Option<&str>) -> Result<Loaded, Vec<Finding>> {
    from_sources(read_all(paths), env)
}

/// As [`load`], for one file's text. `policy.file` is looked for beside `name`.
pub fn from_text(name: &str, text: &str, env: Option<&str>) -> Result<Loaded, Vec<Finding>> {
    let file = Arc::new(SourceFile { name: name.into(), text: text.into() });
    from_sources(vec![Ok(Source { path: name.into(), origin: Origin::Argument, file })], env)
}

fn from_sources(sources: Vec<Result<Source, Finding>>, env: Option<&str>) -> Result<Loaded, Vec<Finding>> {
    let mut reader = Reader::default();
    let sources = sources.into_iter().filter_map(|source| source.map_err(|error| reader.report(|| error)).ok());
    let sources = sources.collect_vec();
    let documents = manifest_documents(&mut reader, &sources, env);
    let declared = documents.iter().find_map(|document| document.get("environments")).cloned();
    let declared = declared.filter(|environments| !environments.entries().is_empty());
    reader.environment = choose_environment(&mut reader, declared.as_ref(), env);

    let mut base = joined(&mut reader, documents);
    for sections in base.environments.values().chain([&base]) {
        refuse_repeated_names(&mut reader, &sections.topics);
    }
    let mut chosen = None;
    for (name, mut sections) in std::mem::take(&mut base.environments) {
        let policy = sections.policy.take().map(|entry| with_file(&mut reader, entry));
        if reader.environment.as_ref() == Some(&name) {
            chosen = Some((sections, policy));
        }
    }
    let (chosen, policy) = chosen.unwrap_or_default();
    let policies = policy.into_iter().chain(base.policy.take().map(|entry| with_file(&mut reader, entry)));
    let manifest = Manifest {
        policy: policies.reduce(Policy::over),
        environment: reader.environment.clone(),
        ..overlaid(base, chosen)
    };

    if declared.is_none() {
        check_undeclared_environment(&mut reader, &manifest);
    }
    check_size(&mut reader, &manifest, &sources);
    reader.finish().map(|warnings| Loaded { manifest, warnings })
}

/// Leaves out what a folder may hold besides manifests: policy files, and what retopic itself has written.
fn manifest_documents(reader: &mut Reader, sources: &[Source], env: Option<&str>) -> Vec<Node> {
    let parsed = sources.iter().map(|source| (source, yaml::documents(reader, &source.file))).collect_vec();
    let mut policy_files = HashSet::new();
    for document in parsed.iter().flat_map(|(_, documents)| documents) {
        let environments = document.get("environments").map_or(&[][..], Node::entries);
        let mut note = |sections: &Node, environment: &str| {
            if let Some((file, path)) = sections.at("policy/file").and_then(|file| Some((file, file.text()?))) {
                policy_files.insert(identity(&beside(&file.span, &path.replace("${env}", environment))));
            }
        };
        note(document, env.unwrap_or_default());
        for environment in environments {
            note(document, &environment.key);
            note(&environment.node, &environment.key);
        }
    }
    let mut manifests = Vec::new();
    for (source, documents) in parsed {
        if !policy_files.is_empty() && policy_files.contains(&identity(&source.path)) {
            continue;
        }
        for document in documents {
            if document.text().is_some() {
                // Not quoted: a properties file, handed in by mistake, reads as one long text with its passwords.
                let message = format!("{} is plain text, not a manifest with `topics:`", source.file.name);
                reader.report(|| Finding::error(input::BAD_VALUE, message));
                continue;
            }
            let text = |key| document.text_at(key);
            let format = text("format").filter(|format| format.starts_with("retopic."));
            match format.or((text("title") == Some(schema::TITLE)).then_some("JSON Schema")) {
                None if matches!(document.value, Value::List(_)) => {
                    reader.wrong_type(&document, "a map with `topics:`")
                }
                None => manifests.push(document),
                Some(_) if source.origin == Origin::Folder => {}
                Some(format) => {
                    let usage = match format {
                        Plan::FORMAT => "; `apply --plan` takes it",
                        Snapshot::FORMAT => "; `--snapshot` takes it",
                        Baseline::FORMAT => "; `lint --baseline` takes it",
                        _ => "",
                    };
                    reader.bad_value(&document.span, format_args!("this is a {format} file, not a manifest{usage}"))
                }
            }
        }
    }
    manifests
}

fn beside(manifest: &Span, path: &str) -> PathBuf {
    // The leading `.` keeps a file named `-` from meaning standard input.
    let folder = Path::new(&manifest.file.name).parent().filter(|folder| !folder.as_os_str().is_empty());
    folder.unwrap_or(Path::new(".")).join(path)
}

/// The value of `${env}`. After a mistake it is a stand-in, so that the rest can still be checked.
fn choose_environment(reader: &mut Reader, declared: Option<&Node>, wanted: Option<&str>) -> Option<String> {
    let Some(declared) = declared else {
        let Some(flaw) = environment_flaw(wanted?) else { return wanted.map(Into::into) };
        reader.report(|| Finding::error(input::ENVIRONMENT, format!("--env: {flaw}")));
        return Some("env".into());
    };
    if let Some(found) = wanted.and_then(|wanted| declared.entry(wanted)) {
        return Some(found.key.to_string());
    }
    let names = || declared.entries().iter().map(|entry| &*entry.key);
    let message = match wanted {
        Some(wanted) => format!("the manifest has no environment `{wanted}`"),
        // Going on without one would skip the environment's `cluster.id` and its stricter settings.
        None => "the manifest has `environments`, and `--env` is missing".into(),
    };
    let next = match wanted.and_then(|wanted| nearest(wanted, names())) {
        Some(near) => format!("did you mean `--env {near}`?"),
        None => format!("pass `--env` with one of {}", few(names())),
    };
    reader.report(|| Finding::error(input::ENVIRONMENT, message).at(&declared.span).next(next));
    names().next().map(Into::into)
}

/// Without `environments`, `--env` is wanted exactly where something uses it.
fn check_undeclared_environment(reader: &mut Reader, manifest: &Manifest) {
    let naming = manifest.policy.as_ref().and_then(|policy| policy.naming.as_ref());
    let is_in_names = naming.is_some_and(|naming| naming.pieces.contains(&NamePiece::Environment));
    match (&manifest.environment, reader.first_variable.take()) {
        (None, Some(span)) => reader
            .report(|| Finding::error(input::ENVIRONMENT, "`${env}` has no value").at(&span).next("pass `--env NAME`")),
        (Some(name), None) if !is_in_names && reader.errors() == 0 => reader.report(|| {
            let message = format!("`--env {name}` is unknown: the manifest has no `environments` and no `${{env}}`");
            Finding::error(input::ENVIRONMENT, message)
        }),
        _ => {}
    }
}

fn check_size(reader: &mut Reader, manifest: &Manifest, sources: &[Source]) {
    let entries = manifest.topics.len() + manifest.patterns.len();
    // A manifest with only a `cluster` serves the commands that take `--manifest`.
    let has_cluster = manifest.cluster.id.is_some() || !manifest.cluster.exclude_brokers.is_empty();
    if manifest.topics.len() > MAX_TOPICS || manifest.patterns.len() > MAX_PATTERNS {
        let message =
            format!("a manifest holds at most {MAX_TOPICS} `name` entries and {MAX_PATTERNS} `match` entries");
        reader.report(|| Finding::error(input::TOO_LARGE, message));
    } else if entries == 0 && !has_cluster && reader.errors() == 0 {
        let message =
            format!("the manifest is empty: no topics in {}", few(sources.iter().map(|source| &source.file.name)));
        reader.report(|| Finding::error(input::EMPTY_MANIFEST, message).next("list them under `topics:`"));
    }
}

/// Each document's tree is dropped as soon as it is read.
fn joined(reader: &mut Reader, documents: Vec<Node>) -> Sections {
    let mut all = Sections::default();
    let mut stated: HashMap<&str, Span> = HashMap::new();
    for document in documents {
        for (section, entry) in SINGLE.into_iter().filter_map(|section| Some((section, document.entry(section)?))) {
            match stated.get(section) {
                Some(first) => reader.duplicate(format_args!("`{section}`"), first, &entry.key_span),
                None => drop(stated.insert(section, entry.key_span.clone())),
            }
        }
        let Some(sections) = Fields::<Document>::read(reader, &document) else { continue };
        all.cluster = all.cluster.or(sections.cluster);
        all.policy = all.policy.or(sections.policy);
        all.defaults = all.defaults.or(sections.defaults);
        all.environments.extend(sections.environments);
        all.topics.extend(sections.topics);
    }
    all
}

fn refuse_repeated_names(reader: &mut Reader, topics: &[TopicEntry]) {
    let mut first: HashMap<_, &Span> = HashMap::with_capacity(topics.len());
    for Spanned { value: name, span } in topics.iter().filter_map(|topic| topic.name.as_ref()) {
        match first.get(name) {
            Some(first) => reader.duplicate(format_args!("the topic `{name}`"), first, span),
            None => drop(first.insert(name, span)),
        }
    }
}

fn with_file(reader: &mut Reader, entry: PolicyEntry) -> Policy {
    let Some(path) = entry.file else { return entry.policy };
    // Errors quote the file, so a merge request must not be able to name a key or a properties file here.
    if !is_yaml_or_json(Path::new(&path.value)) {
        reader.bad_value(&path.span, "a policy file's name ends in .yaml, .yml or .json");
        return entry.policy;
    }
    let file = match read_text(&beside(&path.span, &path.value)) {
        Ok(file) => Arc::new(file),
        Err(error) => {
            reader.report(|| error.at(&path.span));
            return entry.policy;
        }
    };
    let errors = reader.errors();
    let documents = yaml::documents(reader, &file);
    let [document] = &documents[..] else {
        if reader.errors() == errors {
            reader.bad_value(&path.span, format_args!("{} must hold one policy, not {}", file.name, documents.len()));
        }
        return entry.policy;
    };
    // A policy that was cut out of a manifest may have kept its heading.
    let rules = document.get("policy").filter(|_| document.entries().len() == 1).unwrap_or(document);
    entry.policy.over(Fields::<InOwnFile>::read(reader, rules).unwrap_or_default().policy)
}

/// An environment changes the fields that it states. Its topics change the entries with the same `name` or `match`.
fn overlaid(base: Sections, environment: Sections) -> Manifest {
    let (own, under) = (environment.cluster.unwrap_or_default(), base.cluster.unwrap_or_default());
    let exclude_brokers = own.exclude_brokers.or(under.exclude_brokers).unwrap_or_default();
    let mut manifest =
        Manifest { cluster: ClusterSpec { id: own.id.or(under.id), exclude_brokers }, ..Manifest::default() };
    for defaults in [environment.defaults, base.defaults].into_iter().flatten() {
        manifest.defaults.fill_from(&defaults.settings);
    }

    let key =
        |entry: &TopicEntry| (entry.name.as_deref().cloned(), entry.glob.as_ref().map(|glob| glob.as_str().to_owned()));
    let mut entries = environment.topics;
    let overriding: HashMap<_, usize> = entries.iter().map(key).zip(0..).collect();
    for under in base.topics {
        match overriding.get(&key(&under)).map(|&index| &mut entries[index]) {
            Some(own) => {
                own.state = own.state.or(under.state);
                own.exclude = own.exclude.take().or(under.exclude);
                own.settings.fill_from(&under.settings);
            }
            None => entries.push(under),
        }
    }
    for TopicEntry { name, state, glob, exclude, settings } in entries {
        if let Some(Spanned { value: name, span }) = name {
            manifest.topics.push(TopicSpec { name, span, state: state.unwrap_or_default(), settings });
        } else if let Some(glob) = glob {
            manifest.patterns.push(PatternSpec { glob, exclude: exclude.unwrap_or_default(), settings });
        }
    }
    manifest
}
