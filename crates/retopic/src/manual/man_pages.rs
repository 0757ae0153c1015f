//! One man page for each command.

use std::fs;
use std::path::Path;

use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use retopic_engine::{Error, Result, files};
use strum::VariantArray;

use crate::exit::Exit;

pub(crate) fn write(folder: &Path) -> Result<()> {
    fs::create_dir_all(folder).map_err(Error::in_file(folder))?;
    let mut exits = Roff::new();
    exits.control("SH", ["EXIT STATUS"]);
    for exit in Exit::VARIANTS {
        exits.control("TP", []).text([roman((*exit as u8).to_string())]).text([roman(exit.meaning())]);
    }
    super::all_commands().into_iter().try_for_each(|command| {
        let page = Man::new(command).source(concat!("retopic ", env!("CARGO_PKG_VERSION")));
        files::replace(&folder.join(page.get_filename()), |file| page.render(file).and_then(|()| exits.to_writer(file)))
    })
}
