//! Talks to the operator, on stderr. A closed stderr never stops a run.

use std::io::{self, IsTerminal, Write};

use retopic_engine::{Error, Result};
use retopic_render::Page;
use retopic_render::terminal::{self, Look};

use crate::signals;

pub(crate) fn look_of(stream: &impl IsTerminal) -> Look {
    let is_terminal = stream.is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb");
    Look { colour: is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty()), bars: is_terminal }
}

pub(crate) fn write(text: &str) {
    let _ = io::stderr().write_all(text.as_bytes());
}

pub(crate) fn say(line: &str) {
    write(&format!("{}\n", terminal::harmless(line)));
}

/// The likely next command, for a person at a terminal.
pub(crate) fn hint(line: &str) {
    if io::stderr().is_terminal() {
        say(line);
    }
}

pub(crate) fn draw(page: &Page) -> String {
    terminal::draw(page, look_of(&io::stderr()))
}

pub(crate) fn show(page: &Page) {
    write(&draw(page));
}

/// Gets the operator's consent to a write: from `--yes`, or else from a terminal.
pub(crate) fn confirm(question: &str, yes: bool) -> Result<()> {
    if yes {
        return Ok(());
    }
    if !io::stdin().is_terminal() {
        return Err(Error::Usage(
            "nothing was changed: there is no terminal to ask on, so pass `--yes` to go ahead".into(),
        ));
    }
    write(&format!("\n{question} [y/N] "));
    let mut answer = String::new();
    let read = signals::exit_at_once_during(|| io::stdin().read_line(&mut answer));
    let agrees = read.is_ok() && ["y", "yes"].iter().any(|word| answer.trim().eq_ignore_ascii_case(word));
    if agrees { Ok(()) } else { Err(Error::Declined) }
}
