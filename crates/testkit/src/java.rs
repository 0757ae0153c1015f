//! Jars from Maven, and the Java programs in this crate's `java` folder.
//!
//! A program is a folder of sources with an `artifacts.txt`, which lists one `group:artifact:version` a line.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, bail, ensure};

use crate::cache;

const INSTALL: &str = "The tests need a JDK (17 or newer) and Maven on PATH. On Debian or Ubuntu: \
                       `apt-get install default-jdk-headless maven`. On macOS: `brew install openjdk maven`";

/// How hard a JVM works at compiling.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Jit {
    /// Starts sooner and runs slower: for tests.
    #[default]
    Quick,
    /// As in production: for benchmarks.
    Full,
}

#[derive(Clone, Debug, Hash)]
pub struct Classpath(Vec<PathBuf>);

impl Classpath {
    /// The jars of `artifacts` (`group:artifact:version`) and of all that they need at run time.
    pub fn from_maven(artifacts: &[&str]) -> Result<Self> {
        let pom = pom(artifacts)?;
        let folder = cache::folder("jars", &pom, |folder| {
            fs::write(folder.join("pom.xml"), &pom)?;
            let mut maven = Command::new("mvn");
            maven.current_dir(folder).args(["--quiet", "--batch-mode", "dependency:copy-dependencies"]);
            maven.args(["-DincludeScope=runtime", "-DoutputDirectory=."]);
            // They would compete with slf4j-simple, which needs no configuration file.
            run(maven.arg("-DexcludeArtifactIds=slf4j-reload4j,slf4j-log4j12")).map(drop)
        })?;
        Ok(Self(files_in(&folder, "jar")?))
    }

    /// The program in `java/<name>`, compiled, after the jars that it needs.
    pub fn of_program(name: &str) -> Result<Self> {
        let program = Program::named(name)?;
        let texts = program.sources.iter().map(fs::read).collect::<io::Result<Vec<_>>>()?;
        let classes = cache::folder(name, (texts, &program.jars), |folder| program.compile(folder, &[]))?;
        let Self(mut entries) = program.jars;
        entries.push(classes);
        Ok(Self(entries))
    }

    /// `java` with this class path. The caller adds any more options, then the main class.
    pub fn java(&self, jit: Jit) -> Result<Command> {
        let mut java = Command::new("java");
        // Without UsePerfData, a killed JVM leaves no file in /tmp/hsperfdata.
        java.args(["-Xmx2g", "-XX:-UsePerfData", "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn"]);
        if jit == Jit::Quick {
            java.args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xms256m"]);
        }
        java.arg("-cp").arg(self.joined()?);
        Ok(java)
    }

    /// The first entry that holds a class wins, so `others` cannot replace one of these.
    pub(crate) fn followed_by(&self, others: &[Self]) -> Self {
        Self(std::iter::once(self).chain(others).flat_map(|part| part.0.clone()).collect())
    }

    fn joined(&self) -> Result<OsString> {
        Ok(env::join_paths(&self.0)?)
    }
}

/// The folder that holds every program.
pub fn programs_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("java")
}

/// Compiles every program, with each of the compiler's warnings as an error.
pub fn compile_strictly() -> Result<()> {
    for entry in fs::read_dir(programs_folder())? {
        let program = Program::named(&entry?.file_name().to_string_lossy())?;
        // `path` and `classfile` find fault with other people's jars.
        program.compile(tempfile::tempdir()?.path(), &["-Xlint:all,-path,-classfile", "-Werror"])?;
    }
    Ok(())
}

/// Runs `java`, `javac`, `keytool` or `mvn` to its end and returns its standard output. Failure is an error.
pub fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| start_error(command, &error))?;
    let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "`{program}` failed ({}):\n{stdout}{stderr}", output.status);
    Ok(stdout)
}

pub(crate) fn start_error(command: &Command, error: &io::Error) -> anyhow::Error {
    anyhow::anyhow!("cannot start `{}`: {error}. {INSTALL}", command.get_program().display())
}

struct Program {
    sources: Vec<PathBuf>,
    jars: Classpath,
}

impl Program {
    fn named(name: &str) -> Result<Self> {
        let folder = programs_folder().join(name);
        let list = folder.join("artifacts.txt");
        let artifacts = fs::read_to_string(&list).with_context(|| format!("cannot read {}", list.display()))?;
        let jars = Classpath::from_maven(&artifacts.split_whitespace().collect::<Vec<_>>())?;
        Ok(Self { sources: files_in(&folder, "java")?, jars })
    }

    fn compile(&self, into: &Path, options: &[&str]) -> Result<()> {
        let mut javac = Command::new("javac");
        javac.args(["-J-XX:TieredStopAtLevel=1", "--release", "17", "-proc:none", "-encoding", "UTF-8"]).args(options);
        run(javac.arg("-cp").arg(self.jars.joined()?).arg("-d").arg(into).args(&self.sources)).map(drop)
    }
}

fn pom(artifacts: &[&str]) -> Result<String> {
    let mut dependencies = String::new();
    for artifact in artifacts {
        let [group, name, version] = artifact.split(':').collect::<Vec<_>>()[..] else {
            bail!("`{artifact}` is not of the form group:artifact:version");
        };
        dependencies += &format!(
            "<dependency><groupId>{group}</groupId><artifactId>{name}</artifactId>\
             <version>{version}</version></dependency>"
        );
    }
    Ok(format!(
        "<project><modelVersion>4.0.0</modelVersion><groupId>retopic</groupId><artifactId>jars</artifactId>\
         <version>1</version><dependencies>{dependencies}</dependencies></project>"
    ))
}

fn files_in(folder: &Path, extension: &str) -> Result<Vec<PathBuf>> {
    let mut files = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|found| found == extension));
    files.sort();
    Ok(files)
}
