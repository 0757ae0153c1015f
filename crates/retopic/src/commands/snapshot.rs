use retopic_engine::{Result, observe};
use retopic_model::{Selection, TopicGlob};

use crate::args::Shared;
use crate::console;
use crate::exit::Exit;
use crate::output::{Format, SNAPSHOT_FORMATS};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Keep only these topics; repeatable
    #[arg(long = "topic", value_name = "GLOB")]
    topics: Vec<TopicGlob>,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.prepare(SNAPSHOT_FORMATS, &[])?;
        let mut snapshot = observe::everything(&shared.connection.connect().await?).await?;
        let selection = Selection(self.topics);
        let unmatched =
            retopic_planner::unmatched_patterns(&selection, snapshot.topics.iter().map(|topic| &topic.name));
        unmatched.iter().for_each(|finding| console::say(&format!("warning: {}", finding.message)));
        snapshot.topics.retain(|topic| selection.includes(&topic.name));
        shared.output.emit_as(Format::Json, &snapshot, Some(&snapshot))?;
        Ok(Exit::Done)
    }
}
