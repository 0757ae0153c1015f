//! Every finding code.

use retopic_model::codes::{self, ACCEPTABLE, Code};

use super::{table, title};

const GROUPS: &[(&str, &[(Code, &str)])] = &[
    ("Mistakes in the input", codes::input::ALL),
    ("House rules", codes::lint::ALL),
    ("Plans", codes::plan::ALL),
    ("Placement", codes::placement::ALL),
    ("Runs", codes::run::ALL),
    ("Impact and verification", codes::keys::ALL),
    ("Repartitioning", codes::repartition::ALL),
    ("Health", codes::health::ALL),
];

const ACCEPTING: &str = "
## Findings that can be accepted

An error in a plan blocks its topic. These errors, and no others, can be taken on: for one run with
`--accept CODE[=VALUE][:GLOB]`, or for one topic with `accept: [CODE[=VALUE]]` in the manifest. A value ties the consent to
one change, so that it never covers a later one. The plan prints the line to paste.
";

pub(crate) fn markdown() -> String {
    let mut page = title("Findings");
    page += "\nEvery finding has a stable code and a severity: `error`, `warning` or `info`.\n";
    page += ACCEPTING;
    let acceptable = ACCEPTABLE.iter().map(|(code, value)| [format!("`{code}`"), value.unwrap_or("none").into()]);
    page += &table(["Code", "Value"], acceptable);
    for (heading, codes) in GROUPS {
        page += &format!("\n## {heading}\n");
        page +=
            &table(["Code", "Meaning"], codes.iter().map(|(code, meaning)| [format!("`{code}`"), (*meaning).into()]));
    }
    page
}
