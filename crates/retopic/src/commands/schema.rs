use retopic_engine::Result;

use crate::args::Shared;
use crate::exit::Exit;
use crate::output;

pub(super) fn run(shared: &Shared) -> Result<Exit> {
    shared.output.refuse_formats("a JSON Schema")?;
    output::print(|stdout| writeln!(stdout, "{:#}", retopic_manifest::schema()))?;
    Ok(Exit::Done)
}
