//! The local record of each apply: the snapshot from before, the plan and the report.

use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use retopic_model::{Plan, Report, Snapshot};

use crate::{Error, Result, files};

const KEPT: usize = 20;
const NAME: &str = "%Y%m%dT%H%M%S%.3fZ";

pub(crate) struct RunFolder(pub PathBuf);

impl RunFolder {
    pub(crate) fn create(state_dir: &Path, started_at: Timestamp, snapshot: &Snapshot, plan: &Plan) -> Result<Self> {
        let runs = state_dir.join("runs");
        let folder = runs.join(started_at.strftime(NAME).to_string());
        fs::create_dir_all(&folder).map_err(Error::in_file(&folder))?;
        files::save(&folder.join("snapshot.json"), snapshot)?;
        files::save(&folder.join("plan.json"), plan)?;
        prune(&runs, &folder).map_err(Error::in_file(&runs))?;
        Ok(Self(folder))
    }

    pub(crate) fn save_report(&self, report: &Report) -> Result<()> {
        files::save(&self.0.join("report.json"), report)
    }
}

/// Only folders named as ours are counted or removed, and never the new one, whatever the clock says.
fn prune(runs: &Path, new: &Path) -> std::io::Result<()> {
    let is_run = |path: &PathBuf| {
        let name = path.file_name().and_then(|name| name.to_str());
        path != new && path.is_dir() && name.is_some_and(|name| jiff::civil::DateTime::strptime(NAME, name).is_ok())
    };
    let mut earlier: Vec<_> = fs::read_dir(runs)?.filter_map(|entry| Some(entry.ok()?.path())).filter(is_run).collect();
    earlier.sort();
    earlier.iter().rev().skip(KEPT - 1).try_for_each(|old| match fs::remove_dir_all(old) {
        // Another run is pruning too.
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => Ok(()),
        result => result,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_the_newest_twenty_and_whatever_is_not_ours() {
        let runs = tempfile::tempdir().unwrap();
        let folder = |second: i64| runs.path().join(Timestamp::from_second(second).unwrap().strftime(NAME).to_string());
        for path in (0..25).map(folder).chain([runs.path().join("0-notes")]) {
            fs::create_dir(path).unwrap();
        }
        prune(runs.path(), &folder(24)).unwrap();
        assert_eq!(fs::read_dir(runs.path()).unwrap().count(), 21);
        assert!(!folder(4).exists() && folder(5).exists() && runs.path().join("0-notes").exists());
    }
}
