use std::path::PathBuf;

use retopic_engine::Result;

use crate::args::Shared;
use crate::exit::Exit;
use crate::{manual, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    part: Part,
}

#[derive(clap::Subcommand)]
enum Part {
    /// Print every command, flag and exit code as Markdown
    Commands,
    /// Print every finding code as Markdown
    Findings,
    /// Write the man pages
    Pages {
        /// The folder for them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
}

impl Args {
    pub(super) fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.refuse_formats("the manual")?;
        let print = |text: String| output::print(|stdout| stdout.write_all(text.as_bytes()));
        match self.part {
            Part::Commands => print(manual::commands::markdown()),
            Part::Findings => print(manual::findings::markdown()),
            Part::Pages { folder } => manual::man_pages::write(&folder),
        }?;
        Ok(Exit::Done)
    }
}
