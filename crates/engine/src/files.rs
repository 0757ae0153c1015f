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
    try_writing(path).map_err(|error| {
        let cause = match error.kind() {
            io::ErrorKind::NotFound => "its folder does not exist".into(),
            _ => error.to_string(),
        };
        Error::in_file(path)(io::Error::new(error.kind(), format!("cannot be written: {cause}")))
    })
}

fn try_writing(path: &Path) -> io::Result<()> {
    if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    if !is_special(path) {
        return AtomicWriteFile::open(path)?.discard();
    }
    match path.metadata() {
        Ok(target) if target.is_file() => File::options().write(true).open(path).map(drop),
        // Opening a pipe would wait for its reader, and closing it would end that reader's input.
        Ok(_) => Ok(()),
        Err(error) if error.kind() == io::ErrorKind::NotFound => try_writing(&path.with_file_name(path.read_link()?)),
        Err(error) => Err(error),
    }
}

/// A link, a pipe or a device such as `/dev/stdout` is written through, and never replaced.
fn is_special(path: &Path) -> bool {
    path.symlink_metadata().is_ok_and(|found| !found.is_file())
}

pub fn save(path: &Path, document: &impl Document) -> Result<()> {
    replace(path, |file| document.write_json(file))
}
