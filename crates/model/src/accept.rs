//! An operator's consent to a blocking finding.

use std::str::FromStr;

use crate::codes::ACCEPTABLE;
use crate::{Code, TopicGlob, nearest};

/// `CODE[=VALUE][:GLOB]`.
#[derive(Clone, Debug)]
pub struct Acceptance {
    pub code: Code,
    /// The new value that was agreed to, so that consent never covers a later change.
    pub value: Option<String>,
    pub topics: Option<TopicGlob>,
}

impl FromStr for Acceptance {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (head, glob) = text.split_once(':').map_or((text, None), |(head, glob)| (head, Some(glob)));
        let (name, value) = head.split_once('=').map_or((head, None), |(name, value)| (name, Some(value.trim())));
        let name = name.trim();
        let names = || ACCEPTABLE.iter().map(|(code, _)| code.as_str());
        let Some((code, names_value)) = ACCEPTABLE.iter().find(|(code, _)| code.as_str().eq_ignore_ascii_case(name))
        else {
            return Err(match nearest(name, names()) {
                Some(near) => format!("`{name}` is not a finding that can be accepted; did you mean `{near}`?"),
                None => format!("`{name}` cannot be accepted; these can: {}", itertools::join(names(), ", ")),
            });
        };
        match (names_value, value) {
            (Some(what), None | Some("")) => {
                Err(format!("`{code}` must name {what}, as the plan prints it: `{code}=…`"))
            }
            (None, Some(_)) => Err(format!("`{code}` takes no value")),
            _ => {
                Ok(Self { code: code.clone(), value: value.map(Into::into), topics: glob.map(str::parse).transpose()? })
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_code_value_and_glob() {
        let acceptance: Acceptance = "Drops-Records=3d:logs.*".parse().unwrap();
        assert_eq!(acceptance.code.as_str(), "drops-records");
        assert_eq!(acceptance.value.as_deref(), Some("3d"));
        assert!(acceptance.topics.unwrap().matches("logs.app"));
    }

    #[test]
    fn refuses_what_is_never_acceptable_and_consent_without_its_value() {
        for text in ["shrink", "drops-records", "drops-records=", "mixed-replication=3", "mixed-replication:"] {
            assert!(text.parse::<Acceptance>().is_err(), "{text}");
        }
    }
}
