use clap::CommandFactory;
use clap_complete::Shell;
use retopic_engine::Result;

use crate::args::{Cli, Shared};
use crate::exit::Exit;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The shell to write for
    #[arg(ignore_case = true)]
    shell: Shell,
}

impl Args {
    pub(super) fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.refuse_formats("a shell script")?;
        // The generator panics on a closed pipe.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "retopic", &mut script);
        output::print(|stdout| stdout.write_all(&script))?;
        Ok(Exit::Done)
    }
}
