//! Kafka's config providers: `${env:NAME}`, `${file:PATH:KEY}` and `${dir:PATH:FILE}`.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use super::{ConfigSources, Setting, read_properties, read_text, shown};

/// Keeps a chain of references to large files from filling the memory.
const MAX_VALUE_BYTES: usize = 4 << 20;

pub(super) struct Providers<'a> {
    /// Class names by the name that references use.
    classes: HashMap<String, String>,
    files: HashMap<String, BTreeMap<String, String>>,
    sources: &'a ConfigSources,
}

impl<'a> Providers<'a> {
    /// The usual names work without being declared.
    pub(super) fn new(typed: &[Setting], sources: &'a ConfigSources) -> Self {
        let usual =
            [("env", "EnvVarConfigProvider"), ("file", "FileConfigProvider"), ("dir", "DirectoryConfigProvider")];
        let declared = typed.iter().filter_map(|setting| {
            let name = setting.name.strip_prefix("config.providers.")?.strip_suffix(".class")?;
            Some((name, setting.class_name().trim()))
        });
        let classes = usual.into_iter().chain(declared).map(|(name, class)| (name.to_owned(), class.to_owned()));
        Self { classes: classes.collect(), files: HashMap::new(), sources }
    }

    /// Replaces each reference once. Text that names no provider stays, since a password may look like one.
    pub(super) fn resolve(&mut self, value: &str) -> Result<String, String> {
        let mut resolved = String::new();
        let mut rest = value;
        while let Some((before, (reference, after))) =
            rest.split_once("${").and_then(|(before, tail)| Some((before, tail.split_once('}')?)))
        {
            resolved.push_str(before);
            resolved.push_str(&self.look_up(reference)?.unwrap_or_else(|| format!("${{{reference}}}")));
            if resolved.len() > MAX_VALUE_BYTES {
                return Err(format!("grows beyond the limit of {} MiB", MAX_VALUE_BYTES >> 20));
            }
            rest = after;
        }
        Ok(resolved + rest)
    }

    fn look_up(&mut self, reference: &str) -> Result<Option<String>, String> {
        let Some((name, target)) = reference.split_once(':') else { return Ok(None) };
        let Some(class) = self.classes.get(name) else { return Ok(None) };
        let (path, key) = target.rsplit_once(':').unwrap_or(("", target));
        let unreadable = |error| format!("refers to a file that cannot be used: {error}");
        let value = match class.as_str() {
            "EnvVarConfigProvider" => {
                let value = self.sources.variable(key).map(str::to_owned);
                value.ok_or_else(|| format!("refers to the variable {}, which is not set or is empty", shown(key)))?
            }
            "FileConfigProvider" | "DirectoryConfigProvider" if path.is_empty() => {
                return Err(format!("has a reference that is not of the form ${{{name}:PATH:KEY}}"));
            }
            "FileConfigProvider" => {
                let file = match self.files.entry(path.to_owned()) {
                    Entry::Occupied(file) => file.into_mut(),
                    Entry::Vacant(slot) => slot.insert(read_properties(Path::new(path)).map_err(unreadable)?),
                };
                file.get(key)
                    .cloned()
                    .ok_or_else(|| format!("refers to `{}`, which {} lacks", shown(key), shown(path)))?
            }
            "DirectoryConfigProvider" => {
                read_text(&Path::new(path).join(key)).map_err(unreadable)?.trim_end().to_owned()
            }
            other => {
                return Err(format!("needs the Java class `{}`; only env, file and dir can be used", shown(other)));
            }
        };
        Ok(Some(value))
    }
}
