//! Every source's settings in one table, each with the place that it came from.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::keys::{self, Key};
use super::providers::Providers;
use super::{ConfigSources, properties};
use crate::Error;
use crate::error::one_line;

const VARIABLE_PREFIX: &str = "RETOPIC_";

/// Later ones win.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Layer {
    JaasFile,
    File,
    Environment,
    Flag,
}

#[derive(Clone)]
pub(crate) struct Setting {
    pub value: String,
    /// The key as it was typed.
    pub(super) name: String,
    pub(super) place: String,
    pub(super) layer: Layer,
}

/// By Java's keys. The options of a login module are filed under keys too.
#[derive(Default)]
pub(crate) struct Settings(BTreeMap<&'static str, Setting>);

impl Settings {
    pub(super) fn gather(sources: &ConfigSources) -> Result<Self, Error> {
        let typed = typed_settings(sources)?;
        let mut providers = Providers::new(&typed, sources);
        let mut settings = Self::default();
        for setting in typed {
            match keys::classify(&setting.name) {
                Key::Used(key) => drop(settings.0.insert(key, setting)),
                Key::Ignored => {}
                Key::Refused { nearest } => refuse(&setting, nearest)?,
            }
        }
        for setting in settings.0.values_mut() {
            setting.value = providers.resolve(&setting.value).map_err(|why| setting.error(why))?.trim().to_owned();
            if setting.value.contains(char::REPLACEMENT_CHARACTER) {
                return Err(setting.error("is not UTF-8; save the file as UTF-8, or write escapes such as `\\u00e9`"));
            }
        }
        Ok(settings)
    }

    /// Sets `key`, unless the same or a later source has set it.
    pub(super) fn offer(&mut self, key: &'static str, setting: Setting) {
        if self.get(key).is_none_or(|present| present.layer < setting.layer) {
            self.0.insert(key, setting);
        }
    }

    /// An empty value counts as unset.
    pub(crate) fn get(&self, key: &str) -> Option<&Setting> {
        self.get_even_empty(key).filter(|setting| !setting.value.is_empty())
    }

    pub(crate) fn get_even_empty(&self, key: &str) -> Option<&Setting> {
        self.0.get(key)
    }

    pub(crate) fn text(&self, key: &str) -> Option<&str> {
        self.get(key).map(|setting| setting.value.as_str())
    }

    pub(crate) fn flag(&self, key: &str) -> Result<Option<bool>, Error> {
        self.get(key).map(|setting| setting.one_of(&[("true", true), ("false", false)])).transpose()
    }
}

fn typed_settings(sources: &ConfigSources) -> Result<Vec<Setting>, Error> {
    let mut typed = Vec::new();
    let mut add = |layer, place: &str, name: &str, value: &str| {
        typed.push(Setting { value: value.into(), name: name.trim().into(), place: place.into(), layer });
    };
    let file = sources.command_config.as_deref().or_else(|| sources.variable("RETOPIC_COMMAND_CONFIG").map(Path::new));
    if let Some(file) = file {
        for property in properties::read(file)? {
            add(Layer::File, &format!("{}:{}", file.display(), property.line), &property.key, &property.value);
        }
    }
    for (variable, value) in sources.env.iter().filter(|(_, value)| !value.is_empty()) {
        if let Some(name) = variable.strip_prefix(VARIABLE_PREFIX) {
            add(Layer::Environment, variable, &name.to_lowercase().replace('_', "."), value);
        }
    }
    for (number, text) in (1..).zip(&sources.overrides) {
        let (name, value) = text
            .split_once('=')
            .ok_or_else(|| Error::config(format!("`-X` takes key=value, and number {number} has no `=`")))?;
        add(Layer::Flag, "-X", name, value);
    }
    if let Some(addresses) = &sources.bootstrap {
        add(Layer::Flag, "--bootstrap-server", "bootstrap.servers", addresses);
    }
    Ok(typed)
}

fn refuse(setting: &Setting, nearest: Option<&str>) -> Result<(), Error> {
    let advice = nearest.map_or("remove it if it is not needed".into(), |key| format!("did you mean `{key}`?"));
    let what = format!("is not a security setting that retopic knows; {advice}");
    // With no value, the separator may be what is missing, and the key may then end in a secret.
    Err(if setting.value.is_empty() {
        Error::config(format!("this key {what}")).at(&setting.place)
    } else {
        setting.error(what)
    })
}

impl Setting {
    /// `what` completes a sentence that starts with the setting's name.
    pub(crate) fn error(&self, what: impl fmt::Display) -> Error {
        Error::config(format!("{}: `{}` {what}", self.place, shown(&self.name)))
    }

    /// Java keeps quotes, but in a word, a number, a path or a list they can mean nothing else.
    fn unquoted(&self) -> &str {
        self.value.trim_matches(['"', '\''])
    }

    pub(crate) fn path(&self) -> &Path {
        Path::new(self.unquoted())
    }

    pub(crate) fn list(&self) -> impl Iterator<Item = &str> {
        self.unquoted().split(|c: char| c == ',' || c.is_whitespace()).filter(|item| !item.is_empty())
    }

    /// A Java class without its package, which shading changes.
    pub(crate) fn class_name(&self) -> &str {
        self.value.rsplit('.').next().unwrap_or_default()
    }

    pub(crate) fn one_of<T: Copy>(&self, choices: &[(&str, T)]) -> Result<T, Error> {
        let plain = |text: &str| text.to_lowercase().replace('-', "_");
        let chosen = choices.iter().find(|(name, _)| plain(name) == plain(self.unquoted()));
        chosen.map(|(_, choice)| *choice).ok_or_else(|| {
            let names = choices.iter().map(|(name, _)| name).join(", ");
            self.error(format!("is `{}`, and must be one of {names}", shown(&self.value)))
        })
    }

    pub(super) fn duration(&self) -> Result<Duration, Error> {
        let milliseconds = self.unquoted().parse::<i32>().ok().filter(|&number| number > 0);
        milliseconds.map(|number| Duration::from_millis(number.unsigned_abs().into())).ok_or_else(|| {
            self.error(format!(
                "is `{}`, and must be a number of milliseconds from 1 to {}",
                shown(&self.value),
                i32::MAX
            ))
        })
    }
}

/// A value that is not meant to be secret, cut where a secret may have run into it: a stray `\` joins the next
/// line on, and a key gets pasted where its path belongs.
pub(crate) fn shown(value: &str) -> String {
    match [value.find(['=', '\n']), value.find("-----")].into_iter().flatten().min() {
        Some(cut) => format!("{}…", one_line(&value[..cut])),
        None => one_line(value),
    }
}
