use std::path::PathBuf;

use retopic_engine::{Error, Result};

use super::export::print_manifest;
use crate::args::Shared;
use crate::exit::Exit;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, folders, or - for stdin
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
}

impl Args {
    pub(super) fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.refuse_formats("a YAML manifest")?;
        print_manifest(&retopic_manifest::import(&self.files).map_err(Error::Input)?, shared)
    }
}
