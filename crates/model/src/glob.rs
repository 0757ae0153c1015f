//! Patterns over topic names.

use std::cmp::Reverse;
use std::str::FromStr;

use aho_corasick::AhoCorasick;
use globset::{Glob, GlobMatcher};
use itertools::Itertools;

/// A pattern over topic names, with `*`, `?`, `[…]` and `{a,b}`.
#[derive(Clone, Debug)]
pub struct TopicGlob(GlobMatcher);

impl TopicGlob {
    pub fn matches(&self, topic: &str) -> bool {
        self.0.is_match(topic)
    }

    pub fn as_str(&self) -> &str {
        self.0.glob().glob()
    }

    /// Texts that every matching name holds. What lies between the first and the last bracket is passed over.
    fn literals(&self) -> impl Iterator<Item = &str> {
        let text = self.as_str();
        let (head, tail) = (text.split(['[', '{', '\\']).next(), text.rsplit([']', '}', '\\']).next());
        head.into_iter().chain(tail).flat_map(|part| part.split(['*', '?', '/'])).filter(|part| !part.is_empty())
    }
}

impl FromStr for TopicGlob {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Far above any topic name, and low enough that the pattern always compiles.
        const MAX_LENGTH: usize = 1000;
        let text = text.trim();
        // An unset shell variable must not come to mean "every topic" or "no topic".
        if text.is_empty() {
            return Err("a topic pattern cannot be empty".into());
        }
        if text.len() > MAX_LENGTH || text.matches('{').count() > 50 {
            return Err(format!("a topic pattern takes at most {MAX_LENGTH} characters and 50 `{{…}}` groups"));
        }
        let glob = Glob::new(text).map_err(|error| format!("`{text}` is not a topic pattern: {}", error.kind()))?;
        Ok(Self(glob.compile_matcher()))
    }
}

/// The topics that `--topic` picks. No pattern picks every topic.
#[derive(Clone, Debug, Default)]
pub struct Selection(pub Vec<TopicGlob>);

impl Selection {
    pub fn includes(&self, topic: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|glob| glob.matches(topic))
    }
}

/// Narrows thousands of patterns to the few that a name could match. A `GlobSet` would make them one huge expression.
pub(crate) struct GlobIndex {
    literals: AhoCorasick,
    /// For each literal, the positions of the patterns that it stands for.
    patterns: Vec<Vec<usize>>,
}

impl GlobIndex {
    /// Each pattern is filed under its rarest literal, or under the empty one.
    pub(crate) fn new<'a>(globs: impl Iterator<Item = &'a TopicGlob> + Clone) -> Self {
        let uses = globs.clone().flat_map(|glob| glob.literals().unique()).counts();
        let rarest = |glob: &'a TopicGlob| glob.literals().min_by_key(|text| (uses[text], Reverse(text.len())));
        let filed = globs.map(|glob| rarest(glob).unwrap_or_default()).zip(0..).into_group_map();
        let (literals, patterns): (Vec<_>, _) = filed.into_iter().unzip();
        Self { literals: AhoCorasick::new(literals).expect("patterns are limited in length and number"), patterns }
    }

    /// In rising order.
    pub(crate) fn candidates(&self, topic: &str) -> impl Iterator<Item = usize> {
        let found = self.literals.find_overlapping_iter(topic).map(|found| found.pattern().as_usize());
        found.sorted_unstable().dedup().flat_map(|literal| &self.patterns[literal]).copied().sorted_unstable()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_index_misses_no_match() {
        let pieces = ["", "a", "b.", "*", "?", "[ab]", "[!*]", "[]a]", "{a,b.}", "{b*,a[ab]}", "\\a", "**/"];
        let texts = itertools::iproduct!(pieces, pieces, pieces).map(|(a, b, c)| [a, b, c].concat());
        let globs: Vec<TopicGlob> = texts.filter_map(|text| text.parse().ok()).collect();
        assert!(globs.len() > 1500);
        let index = GlobIndex::new(globs.iter());
        for name in ["a", "b.", "aa", "ab.", "b.a", "aab", "b.b.b.", "abab.a", "x"] {
            let matches = |position: &usize| globs[*position].matches(name);
            let all = (0..globs.len()).filter(matches).collect_vec();
            assert_eq!(index.candidates(name).filter(matches).collect_vec(), all, "{name}");
        }
    }

    #[test]
    fn a_name_meets_only_its_own_pattern_wherever_that_differs() {
        for shape in ["team-#.*.created-events", "*.service-#.*", "production-events.*.#x"] {
            let glob = |number: usize| shape.replace('#', &format!("{number:04}"));
            let globs: Vec<TopicGlob> = (0..1000).map(|number| glob(number).parse().unwrap()).collect();
            assert_eq!(GlobIndex::new(globs.iter()).candidates(&glob(7).replace('*', "x")).collect_vec(), [7]);
        }
    }
}
