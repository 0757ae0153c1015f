//! Reads the files named on the command line.

use std::path::{Path, PathBuf};

use retopic_engine::{Error, Result};
use retopic_model::{Manifest, SourceFile};
use retopic_render::{Detail, Present, Problems};

use crate::console;

/// Loads a manifest, and shows its warnings.
pub(crate) fn manifest(paths: &[PathBuf], env: Option<&str>) -> Result<Manifest> {
    let loaded = retopic_manifest::load(paths, env).map_err(Error::Input)?;
    console::show(&Problems(&loaded.warnings).page(Detail::Full));
    Ok(loaded.manifest)
}

pub(crate) fn text(path: &Path) -> Result<SourceFile> {
    retopic_manifest::read_text(path).map_err(|finding| Error::Input(vec![finding]))
}
