use anyhow::Result;
use retopic_testkit::Jit;
use retopic_testkit::java::{self, Classpath};

use crate::cargo;

/// The last line of releases that runs on Java 17.
const CHECKSTYLE: &str = "com.puppycrawl.tools:checkstyle:10.26.1";

pub(crate) fn check() -> Result<()> {
    java::compile_strictly()?;
    let mut checkstyle = Classpath::from_maven(&[CHECKSTYLE])?.java(Jit::Quick)?;
    checkstyle.args(["com.puppycrawl.tools.checkstyle.Main", "-c"]);
    java::run(checkstyle.arg(cargo::workspace_root().join(".ci/checkstyle.xml")).arg(java::programs_folder())).map(drop)
}
