use retopic_engine::Result;

use crate::args::{Shared, StateArgs};
use crate::exit::Exit;
use crate::output::PAGE_FORMATS;

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    state: StateArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PAGE_FORMATS, &[])?;
        let status = retopic_engine::status(&shared.connection.connect().await?, &self.state.location()).await?;
        shared.output.emit(&status, None)?;
        Ok(Exit::Done)
    }
}
