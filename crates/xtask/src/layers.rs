//! Keeps imports between the crates running one way.

use anyhow::{Result, ensure};

use crate::cargo::{self, Package};

/// What each crate may depend on, outside its tests. Names leave out `retopic-`.
const ALLOWED: &[(&str, &[&str])] = &[
    ("model", &[]),
    ("manifest", &["model"]),
    ("planner", &["model"]),
    ("kafka", &["model"]),
    ("engine", &["model", "planner", "kafka"]),
    ("keys", &["model", "kafka", "engine"]),
    ("render", &["model"]),
    ("retopic", &["model", "manifest", "planner", "kafka", "engine", "keys", "render"]),
    // It judges the product, so it may not lean on it.
    ("testkit", &[]),
    ("xtask", &["testkit"]),
];

/// Crates that do no I/O, and so have no use for a runtime.
const PURE: &[&str] = &["model", "planner", "render"];

pub(crate) fn check() -> Result<()> {
    let violations = violations(&cargo::metadata()?.packages);
    ensure!(violations.is_empty(), "imports break the layers in {}:\n{}", file!(), violations.join("\n"));
    Ok(())
}

fn violations(packages: &[Package]) -> Vec<String> {
    let mut violations = Vec::new();
    for package in packages {
        let name = short(&package.name);
        let Some((_, allowed)) = ALLOWED.iter().find(|(listed, _)| *listed == name) else {
            violations.push(format!("{} has no place in the layers", package.name));
            continue;
        };
        for dependency in package.dependencies.iter().filter(|used| used.kind.as_deref() != Some("dev")) {
            let is_ours = packages.iter().any(|ours| ours.name == dependency.name);
            let points_up = is_ours && !allowed.contains(&short(&dependency.name));
            if points_up || (PURE.contains(&name) && dependency.name == "tokio") {
                violations.push(format!("{} may not use {}", package.name, dependency.name));
            }
        }
    }
    violations
}

fn short(package: &str) -> &str {
    package.strip_prefix("retopic-").unwrap_or(package)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_tests_may_reach_up() {
        let packages: Vec<Package> = serde_json::from_value(json!([
            {"name": "retopic-model", "dependencies": [{"name": "retopic-kafka"}, {"name": "tokio"}, {"name": "serde"}]},
            {"name": "retopic-kafka", "dependencies": [{"name": "retopic-model"}, {"name": "stray", "kind": "dev"}]},
            {"name": "stray", "dependencies": []},
        ]))
        .unwrap();
        assert_eq!(
            violations(&packages),
            [
                "retopic-model may not use retopic-kafka",
                "retopic-model may not use tokio",
                "stray has no place in the layers"
            ]
        );
    }
}
