//! The log as one file per lane and cluster, rewritten whole under a file lock.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use retopic_model::ClusterId;

use super::log::{Contents, Lane};
use super::{Edit, decode, encode};
use crate::{Error, Result, files};

#[derive(Clone)]
pub(super) struct LocalStore {
    folder: PathBuf,
}

impl LocalStore {
    pub(super) fn new(state_dir: &Path, cluster: &ClusterId) -> Self {
        // The id comes from the brokers, and must not name another folder.
        let name = cluster.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
        Self { folder: state_dir.join("state").join(name) }
    }

    pub(super) fn create(&self) -> Result<()> {
        fs::create_dir_all(&self.folder).map_err(Error::in_file(&self.folder))
    }

    pub(super) fn file(&self, lane: Lane) -> PathBuf {
        self.folder.join(match lane {
            Lane::Journal => "journal.json",
            Lane::History => "history.json",
        })
    }

    pub(super) fn read(&self, lane: Lane) -> Result<Contents> {
        let path = self.file(lane);
        match fs::read_to_string(&path) {
            Ok(text) => decode(&text).map_err(|flaw| Error::State(format!("{} {flaw}", path.display()))),
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(Contents::default()),
            Err(error) => Err(Error::in_file(&path)(error)),
        }
    }

    pub(super) fn append(&self, lane: Lane, edits: &[Edit]) -> Result<()> {
        let guard_path = self.folder.join("writing.lock");
        let guard = File::create(&guard_path).map_err(Error::in_file(&guard_path))?;
        guard.lock().map_err(Error::in_file(&guard_path))?;
        let mut contents = self.read(lane)?;
        for edit in edits {
            contents.put(contents.end, edit.clone());
            contents.end += 1;
        }
        files::replace(&self.file(lane), |file| file.write_all(encode(&contents).as_bytes()))
    }
}
