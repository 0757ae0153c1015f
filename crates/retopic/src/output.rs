//! Writes a command's result: to stdout, and to each `--report` file.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::UNIX_EPOCH;

use clap::ValueEnum;
use itertools::Itertools;
use retopic_engine::{Error, Result, files};
use retopic_model::Document;
use retopic_render::reassignment::{self, Layout};
use retopic_render::terminal::{self, Look};
use retopic_render::{Detail, Present, Problems, annotations, html, markdown};

use self::Format::{Github, Gitlab, Html, Json, Markdown, Prometheus, Reassignment, Text};
use crate::console;
use crate::notify::Notify;

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    /// For a merge request's comment
    Markdown,
    /// One file that needs no network
    Html,
    /// Gauges of a plan, a run or `health`
    Prometheus,
    /// The JSON that kafka-reassign-partitions.sh reads
    Reassignment,
    /// The findings of `lint` as annotations for GitHub Actions
    Github,
    /// The findings of `lint` as a Code Quality report for GitLab
    Gitlab,
}

/// The formats that every result has.
pub(crate) const PAGE_FORMATS: &[Format] = &[Text, Json, Markdown, Html];
pub(crate) const PLAN_FORMATS: &[Format] = &[Text, Json, Markdown, Html, Prometheus, Reassignment];
pub(crate) const SNAPSHOT_FORMATS: &[Format] = &[Text, Json, Markdown, Html, Reassignment];
pub(crate) const HEALTH_FORMATS: &[Format] = &[Text, Json, Markdown, Html, Prometheus];
pub(crate) const LINT_FORMATS: &[Format] = &[Text, Json, Markdown, Html, Github, Gitlab];

impl Format {
    fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }
}

fn names(formats: &[Format]) -> String {
    formats.iter().map(|format| format.name()).join(", ")
}

#[derive(Clone, Debug)]
struct ReportFile {
    format: Format,
    path: PathBuf,
}

impl FromStr for ReportFile {
    type Err = String;

    fn from_str(text: &str) -> std::result::Result<Self, String> {
        let (format, path) = text
            .split_once('=')
            .filter(|(_, path)| !path.is_empty())
            .ok_or("write FORMAT=FILE, such as json=plan.json")?;
        let format = ValueEnum::from_str(format.trim(), true)
            .map_err(|_| format!("`{format}` is not one of the formats {}", names(Format::value_variants())))?;
        Ok(Self { format, path: path.into() })
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct Output {
    /// What stdout gets [default: text]
    #[arg(long, global = true, ignore_case = true)]
    format: Option<Format>,
    /// Also write the result to a file; repeatable
    #[arg(long = "report", global = true, value_name = "FORMAT=FILE")]
    reports: Vec<ReportFile>,
    /// List every topic, move and finding
    #[arg(short, long, global = true)]
    verbose: bool,
    #[command(flatten)]
    pub notify: Notify,
}

impl Output {
    pub(crate) fn detail(&self) -> Detail {
        if self.verbose { Detail::Full } else { Detail::Brief }
    }

    /// For a command that prints one thing, such as "a YAML manifest".
    pub(crate) fn refuse_formats(&self, printed: &str) -> Result<()> {
        if self.format.is_none() && self.reports.is_empty() {
            return Ok(());
        }
        Err(Error::Usage(format!(
            "this command always prints {printed}, so it takes no `--format` or `--report`; save it with `> FILE`"
        )))
    }

    /// Refuses, before any work, a format that the command lacks and a file that cannot or must not be written.
    pub(crate) fn prepare(&self, offered: &[Format], inputs: &[&Path]) -> Result<()> {
        self.prepare_with(None, offered, inputs)
    }

    /// The same, for a command that also writes the file `out`.
    pub(crate) fn prepare_with(&self, out: Option<&Path>, offered: &[Format], inputs: &[&Path]) -> Result<()> {
        let mut asked = self.format.iter().chain(self.reports.iter().map(|report| &report.format));
        if let Some(format) = asked.find(|format| !offered.contains(format)) {
            let message = format!("this command has no format `{}`; it has {}", format.name(), names(offered));
            return Err(Error::Usage(message));
        }
        let outputs = || self.reports.iter().map(|report| report.path.as_path()).chain(out);
        let mut paths = outputs().filter_map(|path| std::path::absolute(path).ok()).duplicates();
        if let Some(path) = paths.find(|path| path.is_file() || !path.exists()) {
            return Err(Error::Usage(format!("two reports would be written to {}", path.display())));
        }
        outputs().try_for_each(|path| require_writable(path, inputs))
    }

    /// `layout` is what the `reassignment` format shows.
    pub(crate) fn emit(&self, result: &(impl Document + Present), layout: Option<&dyn Layout>) -> Result<()> {
        self.emit_as(Text, result, layout)
    }

    /// A file that fails does not keep the result from stdout or the other files.
    pub(crate) fn emit_as(
        &self,
        default: Format,
        result: &(impl Document + Present),
        layout: Option<&dyn Layout>,
    ) -> Result<()> {
        self.notify.remember(result);
        let write = |format: Format, look, output: &mut dyn Write| {
            let lacking = || io::Error::other(format!("this result has no format `{}`", format.name()));
            let text = match format {
                Json => return result.write_json(output),
                Reassignment => return reassignment::write(layout.ok_or_else(lacking)?, output),
                Github => return annotations::github(&result.page(Detail::Full), output),
                Gitlab => return annotations::gitlab(&result.page(Detail::Full), output),
                Text => terminal::draw(&result.page(self.detail()), look),
                Markdown => markdown::draw(result, self.detail()),
                Html => html::draw(&result.page(Detail::Full)),
                Prometheus => result.metrics().ok_or_else(lacking)?.text(UNIX_EPOCH.elapsed().unwrap_or_default())?,
            };
            output.write_all(text.as_bytes())
        };
        let printed = print(|stdout| write(self.format.unwrap_or(default), console::look_of(&io::stdout()), stdout));
        let saved = self
            .reports
            .iter()
            .map(|report| files::replace(&report.path, |file| write(report.format, Look::default(), file)));
        saved.fold(printed, Result::and)
    }

    /// Marks the mistakes that kept a command from running. Report files stay as they are: one may be an input.
    pub(crate) fn annotate(&self, error: &Error) {
        let Error::Input(findings) = error else { return };
        let draw = match self.format {
            Some(Github) => annotations::github,
            Some(Gitlab) => annotations::gitlab,
            _ => return,
        };
        // The mistakes also go to stderr, and matter more than a failure to print them twice.
        let _ = print(|stdout| draw(&Problems(findings).page(Detail::Full), stdout));
    }
}

/// A reader that has seen enough, such as `head`, is no error.
pub(crate) fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut stdout = io::stdout().lock();
    match write(&mut stdout).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::in_file("stdout".as_ref())(error)),
        _ => Ok(()),
    }
}

fn require_writable(path: &Path, inputs: &[&Path]) -> Result<()> {
    if let Ok(target) = path.canonicalize()
        && target.is_file()
        && inputs.iter().any(|input| input.canonicalize().is_ok_and(|input| input == target))
    {
        return Err(Error::Usage(format!("{} is an input of this command, and would be overwritten", path.display())));
    }
    files::probe(path)
}
