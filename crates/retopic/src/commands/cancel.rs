use std::time::Duration;

use retopic_engine::{Request, Result, Source};
use retopic_planner::Options;

use crate::args::{Shared, WriteArgs};
use crate::exit::Exit;
use crate::output::PLAN_FORMATS;
use crate::{console, run};

/// A run that was asked to stop first takes back what it no longer needs.
const TIME_TO_LET_GO: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    write: WriteArgs,
}

impl Args {
    pub(super) async fn run(mut self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(PLAN_FORMATS, &[])?;
        let (client, location) = (shared.connection.connect().await?, self.write.state.location());
        let holders = retopic_engine::holders(&client, &location).await?;
        holders.iter().for_each(|holder| console::say(&format!("The lock is held by {holder}.")));
        if !holders.is_empty() {
            console::confirm("Stop it, and cancel the moves that it is running?", self.write.yes)?;
            retopic_engine::ask_to_stop(&client, &location).await?;
            self.write.yes = true;
            self.write.lock_wait = self.write.lock_wait.max(TIME_TO_LET_GO);
        }
        let options = Options { state_topic: self.write.state.state_topic.clone(), ..Options::default() };
        run::apply(&client, &Request { source: Source::Cancel, options }, &self.write, shared).await
    }
}
