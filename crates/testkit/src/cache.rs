//! Folders that are slow to make, kept outside the checkout and shared by concurrent processes.

use std::env;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

pub(crate) fn root() -> Result<PathBuf> {
    let caches = env::var_os("XDG_CACHE_HOME")
        .filter(|folder| !folder.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
        .context("there is nowhere to cache Kafka's jars: set HOME or XDG_CACHE_HOME")?;
    let root = caches.join("retopic");
    fs::create_dir_all(&root).with_context(|| format!("cannot create {}", root.display()))?;
    Ok(root)
}

/// The folder that `fill` makes from `inputs`. One process fills it while the others wait.
pub(crate) fn folder(name: &str, inputs: impl Hash, fill: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let entry = format!("{name}-{:016x}", hasher.finish());
    let root = root()?;
    let folder = root.join(&entry);
    let complete = folder.join("complete");

    let lock = File::create(root.join(format!("{entry}.lock")))?;
    lock.lock()?;
    if !complete.exists() {
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        fs::create_dir(&folder)?;
        fill(&folder)?;
        File::create(complete)?;
    }
    Ok(folder)
}
