//! The time and memory of commands.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use bytesize::ByteSize;
use retopic_testkit::Run;

const DEADLINE: Duration = Duration::from_secs(900);
const USAGE_FILE: &str = "usage";
const EXIT_WITH_FINDINGS: i32 = 3;

/// A command that can be run many times.
pub(super) struct Invocation {
    program: PathBuf,
    folder: PathBuf,
    arguments: Vec<String>,
    variables: Vec<(&'static str, String)>,
    good_exits: Vec<i32>,
}

impl Invocation {
    pub(super) fn new(program: &Path, folder: &Path, arguments: &[&str]) -> Self {
        let arguments = arguments.iter().map(ToString::to_string).collect();
        // A peer reads and writes its settings under HOME, where they may name a real cluster.
        let variables = vec![("HOME", folder.display().to_string())];
        Self { program: program.into(), folder: folder.into(), arguments, variables, good_exits: vec![0] }
    }

    pub(super) fn args(mut self, arguments: &[&str]) -> Self {
        self.arguments.extend(arguments.iter().map(ToString::to_string));
        self
    }

    pub(super) fn env(mut self, name: &'static str, value: &str) -> Self {
        self.variables.push((name, value.into()));
        self
    }

    pub(super) fn may_have_findings(mut self) -> Self {
        self.good_exits.push(EXIT_WITH_FINDINGS);
        self
    }

    /// One run, and its standard output.
    ///
    /// GNU time stands in between because a child's peak memory starts from its parent's, and ours can be large.
    pub(super) fn run(&self) -> Result<(Sample, String)> {
        let time = Run::new("time").args(["--quiet", "--format=%M %U %S", "--output", USAGE_FILE]).deadline(DEADLINE);
        let run = self.variables.iter().fold(time, |run, (name, value)| run.env(name, value));
        let outcome = run.arg(&self.program).args(&self.arguments).current_dir(&self.folder).run()?;
        ensure!(
            outcome.code.is_some_and(|code| self.good_exits.contains(&code)),
            "`{} {}` ended with {outcome}",
            self.program.display(),
            self.arguments.join(" ")
        );
        let usage = fs::read_to_string(self.folder.join(USAGE_FILE))?;
        let usage: Vec<f64> = usage.split_whitespace().filter_map(|number| number.parse().ok()).collect();
        let [kib, user, system] = usage.try_into().ok().context("`time` is not GNU's")?;
        let (cpu, peak_memory) = (Duration::from_secs_f64(user + system), Some(ByteSize::kib(kib as u64)));
        Ok((Sample { time: outcome.elapsed, cpu, peak_memory }, outcome.stdout))
    }

    /// One untimed run, then `runs` timed ones.
    pub(super) fn measure(&self, runs: usize) -> Result<Samples> {
        self.run()?;
        (0..runs).map(|_| Ok(self.run()?.0)).collect::<Result<_>>().map(Samples)
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Sample {
    pub(super) time: Duration,
    pub(super) cpu: Duration,
    pub(super) peak_memory: Option<ByteSize>,
}

impl Sample {
    /// Two commands, one after the other.
    pub(super) fn then(self, next: Self) -> Self {
        let peak_memory = self.peak_memory.max(next.peak_memory);
        Self { time: self.time + next.time, cpu: self.cpu + next.cpu, peak_memory }
    }
}

#[derive(Default)]
pub(super) struct Samples(pub(super) Vec<Sample>);

impl Samples {
    pub(super) const HEADINGS: [&str; 4] = ["Median", "Range", "Runs", "Peak memory"];

    /// The median.
    pub(super) fn seconds(&self) -> Option<f64> {
        median(self.times())
    }

    /// The highest of all runs.
    pub(super) fn peak_mib(&self) -> Option<f64> {
        self.peak_memory().map(|peak| peak.as_mib())
    }

    pub(super) fn cells(&self) -> [String; 4] {
        let Some(median) = self.seconds() else { return Default::default() };
        let (fastest, slowest) = (self.times().fold(median, f64::min), self.times().fold(median, f64::max));
        [
            format!("{median:.3} s"),
            if self.0.len() > 1 { format!("{fastest:.3}–{slowest:.3}") } else { String::new() },
            self.0.len().to_string(),
            self.peak_memory().map(|peak| peak.to_string()).unwrap_or_default(),
        ]
    }

    fn times(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|sample| sample.time.as_secs_f64())
    }

    fn peak_memory(&self) -> Option<ByteSize> {
        self.0.iter().filter_map(|sample| sample.peak_memory).max()
    }
}

pub(super) fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    let upper = values.get(values.len() / 2)?;
    Some(upper.midpoint(values[(values.len() - 1) / 2]))
}

pub(super) fn ratio(numerator: Option<f64>, denominator: Option<f64>) -> Option<f64> {
    Some(numerator? / denominator?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_of_an_even_count_lies_between_the_middle_two() {
        assert_eq!([median([]), median([9.0, 1.0, 2.0]), median([9.0, 1.0, 2.0, 4.0])], [None, Some(2.0), Some(3.0)]);
    }
}
