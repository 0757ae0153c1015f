//! Writes files whole or not at all.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use atomic_write_file::AtomicWriteFile;
use retopic_model::Document;

use crate::{Error, Result};

pub fn replace(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let attempt = || {
        if is_special(path) {
            return write(&mut File::create(path)?);
        }
        let mut file = BufWriter::new(AtomicWriteFile::open(path)?);
        write(&mut file)?;
        file.into_inner()?.commit()
    };
    attempt().map_err(Error::in_file(path))
}

/// Finds out whether [`replace`] would work, and changes nothing.
pub fn probe(path: &Path) -> Result<()> {
    let attempt = || match () {
        () if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        () if is_special(path) => Ok(()),
        () => AtomicWriteFile::open(path)?.discard(),
    };
    attempt().map_err(Error::in_file(path))
}

/// A link, a pipe or a device such as `/dev/stdout` is written through, and never replaced.
fn is_special(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file())
}

pub fn save(path: &Path, document: &impl Document) -> Result<()> {
    replace(path, |file| document.write_json(file))
}
