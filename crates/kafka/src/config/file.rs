//! Reads the files that settings name.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::shown;
use crate::Error;

/// A bundle of every public CA takes a quarter of a megabyte.
const MAX_BYTES: u64 = 4 << 20;

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>, Error> {
    let failed = |why: String| Error::config(format!("cannot read {}: {why}", shown(&path.to_string_lossy())));
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| failed(error.to_string()))? as u64 > MAX_BYTES {
        return Err(failed(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
    }
    Ok(bytes)
}

/// UTF-8, or what a byte order mark says. Other bytes become U+FFFD, which matters only in a value that is used.
pub(crate) fn read_text(path: &Path) -> Result<String, Error> {
    Ok(encoding_rs::UTF_8.decode(&read_bytes(path)?).0.into_owned())
}
