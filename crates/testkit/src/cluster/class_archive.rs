//! An archive of Kafka's classes, parsed and verified once, which every later JVM maps in place of reading jars.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::{Cluster, KafkaVersion};
use crate::{Jit, NewTopic, Records, cache, java};

const ARCHIVE: &str = "classes.jsa";

/// The archive for the default version of Kafka. A JVM whose class path does not start with those jars ignores it.
pub(super) fn ensure() -> Result<PathBuf> {
    let classpath = KafkaVersion::default().classpath()?;
    let jvm = java::run(Command::new("java").arg("--version"))?;
    let folder = cache::folder("class-archive", (&classpath, jvm), |folder| {
        let list = folder.join("classes.txt");
        fs::write(&list, classes_in_use()?)?;
        let mut dump = classpath.java(Jit::Quick)?;
        dump.arg("-Xshare:dump").arg(format!("-XX:SharedClassListFile={}", list.display()));
        java::run(dump.arg(option(&folder.join(ARCHIVE)))).map(drop)
    })?;
    Ok(folder.join(ARCHIVE))
}

pub(super) fn option(archive: &Path) -> String {
    format!("-XX:SharedArchiveFile={}", archive.display())
}

/// What a controller, a broker and the oracle load in a short life.
fn classes_in_use() -> Result<String> {
    let lists = tempfile::tempdir()?;
    let record = format!("-XX:DumpLoadedClassList={}/%p", lists.path().display());
    let cluster = Cluster::start(Cluster::builder().brokers(1).authorizer().jvm_option(record), None)?;
    cluster.oracle().create_topics(&[NewTopic::new("sample", 1, 1)])?;
    cluster.oracle().produce("sample", Records::count(1))?;
    drop(cluster);

    let mut seen = HashSet::new();
    let mut merged = String::new();
    for list in fs::read_dir(lists.path())? {
        let list = fs::read_to_string(list?.path())?;
        // A killed JVM can leave half a line. Ids clash between lists, and classes in jars need none.
        for line in list.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n')) {
            let entry = line.split_once(" id: ").map_or(line, |(class, _)| class);
            if seen.insert(entry.to_owned()) {
                merged.extend([entry, "\n"]);
            }
        }
    }
    Ok(merged)
}
