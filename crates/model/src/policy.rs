//! House rules, as a manifest states them. The planner's `lint` gives them their meaning.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use strum::{VariantArray, VariantNames};

use crate::{Code, Severity, config};

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub preset: Option<Preset>,
    pub naming: Option<NamingTemplate>,
    pub require: Option<Vec<Required>>,
    pub partitions: Bounds,
    pub replication_factor: Bounds,
    pub min_insync_replicas: Bounds,
    /// Of `retention.ms`.
    pub retention: Bounds,
    /// Of `max.message.bytes`.
    pub message_size: Bounds,
    /// `None` turns a rule off.
    pub severity: BTreeMap<Code, Option<Severity>>,
}

impl Policy {
    /// This policy, with whatever it leaves open taken from `under`.
    pub fn over(self, under: Self) -> Self {
        Self {
            preset: self.preset.or(under.preset),
            naming: self.naming.or(under.naming),
            require: self.require.or(under.require),
            partitions: self.partitions.over(under.partitions),
            replication_factor: self.replication_factor.over(under.replication_factor),
            min_insync_replicas: self.min_insync_replicas.over(under.min_insync_replicas),
            retention: self.retention.over(under.retention),
            message_size: self.message_size.over(under.message_size),
            severity: under.severity.into_iter().chain(self.severity).collect(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray, VariantNames)]
#[strum(serialize_all = "lowercase")]
pub enum Preset {
    Production,
    Test,
    Local,
}

/// Both ends are inclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl Bounds {
    pub fn over(self, under: Self) -> Self {
        Self { min: self.min.or(under.min), max: self.max.or(under.max) }
    }
}

/// Something that every topic must state.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Required {
    Field(RequiredField),
    Label(String),
    Config(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, VariantArray, VariantNames)]
#[strum(serialize_all = "camelCase")]
pub enum RequiredField {
    Owner,
    Description,
    Partitions,
    ReplicationFactor,
    KeyOrder,
    Partitioner,
    Sensitive,
    Deletable,
    ExternalAccess,
    Labels,
    Producers,
    Consumers,
    Workload,
}

impl FromStr for Required {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim().split_once('.') {
            Some(("labels", key)) if !key.is_empty() => Ok(Self::Label(key.into())),
            Some(("config", key)) if !key.is_empty() => Ok(Self::Config(key.into())),
            _ => config::choice(text, <RequiredField as VariantNames>::VARIANTS)
                .map(|index| Self::Field(<RequiredField as VariantArray>::VARIANTS[index])),
        }
    }
}

impl fmt::Display for Required {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field(field) => field.fmt(f),
            Self::Label(key) => write!(f, "labels.{key}"),
            Self::Config(key) => write!(f, "config.{key}"),
        }
    }
}

/// Such as `<domain>.<service>.<event>.<env>`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NamingTemplate {
    /// Two parts are never next to each other.
    pub pieces: Vec<NamePiece>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum NamePiece {
    Literal(String),
    Part(String),
    Environment,
}

impl FromStr for NamingTemplate {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        const EXAMPLE: &str = "as in `<domain>.<event>.<env>`";
        let mut pieces = Vec::new();
        let mut rest = text.trim();
        if !rest.contains('<') || rest.len() > 1000 {
            return Err(format!("a template has parts in angle brackets and at most 1000 characters, {EXAMPLE}"));
        }
        while !rest.is_empty() {
            if let Some(opened) = rest.strip_prefix('<') {
                let part = opened.split_once('>').filter(|(part, _)| !part.is_empty() && !part.contains('<'));
                let (part, after) = part.ok_or(format!("each `<` needs a name and a `>`, {EXAMPLE}"))?;
                if after.starts_with('<') {
                    return Err(format!("two parts need a separator between them, {EXAMPLE}"));
                }
                let is_environment = ["env", "environment"].iter().any(|word| word.eq_ignore_ascii_case(part));
                pieces.push(if is_environment { NamePiece::Environment } else { NamePiece::Part(part.into()) });
                rest = after;
            } else {
                let (literal, after) = rest.split_at(rest.find('<').unwrap_or(rest.len()));
                if let Some(flaw) = crate::TopicName::from(format!("x{literal}")).flaw() {
                    return Err(flaw);
                }
                pieces.push(NamePiece::Literal(literal.into()));
                rest = after;
            }
        }
        Ok(Self { pieces })
    }
}

impl fmt::Display for NamingTemplate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.pieces.iter().try_for_each(|piece| match piece {
            NamePiece::Literal(text) => f.write_str(text),
            NamePiece::Part(name) => write!(f, "<{name}>"),
            NamePiece::Environment => f.write_str("<env>"),
        })
    }
}
