//! Finds the files that users hand in, and reads them as text.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use retopic_model::codes::input;
use retopic_model::{Finding, SourceFile, Span};
use walkdir::{DirEntry, WalkDir};

const MAX_MEBIBYTES: u64 = 512;
const STDIN: &str = "-";

/// Reads a file, or standard input for `-`. It may be UTF-8, or UTF-16 with a byte order mark.
pub fn read_text(path: &Path) -> Result<SourceFile, Finding> {
    const MAX_BYTES: u64 = MAX_MEBIBYTES << 20;
    let name = if path == STDIN { "<stdin>".to_owned() } else { path.display().to_string() };
    let too_large = || Finding::error(input::TOO_LARGE, format!("{name} is larger than {MAX_MEBIBYTES} MiB"));
    let mut bytes = Vec::new();
    let read = if path == STDIN {
        io::stdin().lock().take(MAX_BYTES + 1).read_to_end(&mut bytes)
    } else if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(too_large());
    } else {
        File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
    };
    if read.map_err(|error| unreadable(&name, error))? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    let file = SourceFile { name, text: text.into_owned() };
    match if malformed { file.text.find(char::REPLACEMENT_CHARACTER) } else { file.text.find('\0') } {
        None => Ok(file),
        Some(offset) => {
            let message = format!("{} is not UTF-8 text, nor UTF-16 with a byte order mark", file.name);
            // The line itself is not shown: the file may hold credentials.
            let line = file.text[..offset].matches('\n').count() + 1;
            Err(Finding::error(input::SYNTAX, format!("{message} (line {line})")).next("save it as UTF-8"))
        }
    }
}

fn unreadable(name: impl Display, error: impl Display) -> Finding {
    Finding::error(input::UNREADABLE, format!("cannot read {name}: {error}"))
}

pub(crate) fn start_of(file: &Arc<SourceFile>) -> Span {
    Span { file: file.clone(), line: 1, column: 1, offset: 0 }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Argument,
    Folder,
}

pub(crate) struct Source {
    pub(crate) path: PathBuf,
    pub(crate) origin: Origin,
    pub(crate) file: Arc<SourceFile>,
}

/// One name for a file, however the path to it is spelled.
pub(crate) fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Reads each file once: those named, and the YAML and JSON files in and below each folder, in the order of their names.
pub(crate) fn read_all(paths: &[PathBuf]) -> Vec<Result<Source, Finding>> {
    let mut seen = HashSet::new();
    let found = paths.iter().flat_map(|path| {
        if path != Path::new(STDIN) && path.is_dir() {
            files_below(path)
        } else {
            vec![Ok((path.clone(), Origin::Argument))]
        }
    });
    found
        .filter(|found| found.as_ref().map_or(true, |(path, _)| seen.insert(identity(path))))
        .map(|found| found.and_then(|(path, origin)| Ok(Source { file: Arc::new(read_text(&path)?), path, origin })))
        .collect()
}

pub(crate) fn is_yaml_or_json(path: &Path) -> bool {
    path.extension().is_some_and(|found| ["yaml", "yml", "json"].iter().any(|ours| found.eq_ignore_ascii_case(ours)))
}

fn files_below(folder: &Path) -> Vec<Result<(PathBuf, Origin), Finding>> {
    let is_hidden = |path: &Path| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let visible = |entry: &DirEntry| entry.depth() == 0 || !is_hidden(entry.path());
    let entries = WalkDir::new(folder).follow_links(true).sort_by_file_name().into_iter().filter_entry(visible);
    let files: Vec<_> = entries
        .filter_map(|entry| match entry {
            Ok(entry) => (entry.file_type().is_file() && is_yaml_or_json(entry.path()))
                .then(|| Ok((entry.into_path(), Origin::Folder))),
            // An editor's lock file is a hidden link to nowhere, and a link to a parent adds no file.
            Err(error)
                if error.loop_ancestor().is_some() || error.depth() > 0 && error.path().is_some_and(is_hidden) =>
            {
                None
            }
            Err(error) => Some(Err(unreadable(folder.display(), error))),
        })
        .collect();
    if files.is_empty() {
        let message = format!("{} holds no .yaml, .yml or .json file", folder.display());
        return vec![Err(Finding::error(input::EMPTY_MANIFEST, message))];
    }
    files
}
