use std::path::PathBuf;

use retopic_engine::observe::{self, Details};
use retopic_engine::{Error, Result, documents};
use retopic_kafka::Client;
use retopic_manifest::Written;
use retopic_model::{Selection, Snapshot, TopicGlob};
use retopic_render::Page;

use crate::args::{Shared, StateArgs};
use crate::exit::Exit;
use crate::{console, input, output};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Export only these topics; repeatable
    #[arg(long = "topic", value_name = "GLOB")]
    topics: Vec<TopicGlob>,
    /// Export a snapshot, with no cluster
    #[arg(long, value_name = "FILE")]
    snapshot: Option<PathBuf>,
    #[command(flatten)]
    state: StateArgs,
}

impl Args {
    pub(super) async fn run(self, shared: &Shared) -> Result<Exit> {
        shared.output.refuse_formats("a YAML manifest")?;
        let selection = Selection(self.topics);
        let snapshot = match &self.snapshot {
            Some(path) => documents::snapshot(input::text(path)?)?,
            None => read(&shared.connection.connect().await?, &selection).await?,
        };
        let unmatched =
            retopic_planner::unmatched_patterns(&selection, snapshot.topics.iter().map(|topic| &topic.name));
        if !unmatched.is_empty() {
            return Err(Error::Input(unmatched));
        }
        print_manifest(&retopic_manifest::export(&snapshot, &selection, &[self.state.state_topic]), shared)
    }
}

async fn read(client: &Client, selection: &Selection) -> Result<Snapshot> {
    let mut snapshot = observe::layout(client, &[]).await?;
    let selected = snapshot.topics.iter().map(|topic| &topic.name).filter(|name| selection.includes(name));
    let details = Details { acls: true, ..Details::default() }.with_configs(selected);
    observe::add_details(client, &mut snapshot, &details).await?;
    // Groups serve only to pair the ACLs on groups with those on topics.
    if snapshot.access.as_ref().is_some_and(|access| !access.acls.is_empty()) {
        observe::add_details(client, &mut snapshot, &Details { groups: true, ..Details::default() }).await?;
    }
    Ok(snapshot)
}

pub(super) fn print_manifest(written: &Written, shared: &Shared) -> Result<Exit> {
    output::print(|stdout| stdout.write_all(written.text.as_bytes()))?;
    let mut losses = Page::default();
    losses.findings("", &written.findings, shared.output.detail());
    console::show(&losses);
    Ok(Exit::Done)
}
