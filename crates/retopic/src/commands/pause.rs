use retopic_engine::Result;

use crate::args::{Shared, StateArgs};
use crate::console;
use crate::exit::Exit;
use crate::output::PAGE_FORMATS;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Go ahead without asking
    #[arg(short, long)]
    yes: bool,
    #[command(flatten)]
    state: StateArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PAGE_FORMATS, &[])?;
        let (client, location) = (shared.connection.connect().await?, self.state.location());
        let holders = retopic_engine::holders(&client, &location).await?;
        holders.iter().for_each(|holder| console::say(&format!("The lock is held by {holder}.")));
        if !holders.is_empty() {
            console::confirm("Ask it to finish what runs and start nothing new?", self.yes)?;
            retopic_engine::ask_to_pause(&client, &location).await?;
            console::write("Asked to wind down. To go on later, run its command again.\n\n");
        }
        shared.output.emit(&retopic_engine::status(&client, &location).await?, None)?;
        Ok(Exit::Done)
    }
}
