//! A topic as the rules see it: what its entry states, over what the cluster has.

use retopic_model::{Finding, Snapshot, Span, Topic, TopicSpec};

pub(super) struct Subject<'a> {
    pub(super) spec: &'a TopicSpec,
    pub(super) basis: Basis<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Basis<'a> {
    /// A `name` entry with no topic behind it: offline, or where the brokers' defaults are unknown.
    Entry,
    /// A topic that is still to be created on this cluster.
    New(&'a Snapshot),
    /// A `match` entry. What it leaves open may be stated by another.
    Pattern,
    Live(&'a Snapshot, &'a Topic),
}

/// A value, and the place that states it if the manifest does.
#[derive(Clone, Copy)]
pub(super) struct Fact<'a, T> {
    pub(super) value: T,
    pub(super) span: Option<&'a Span>,
}

impl<T> Fact<'_, T> {
    pub(super) fn place(&self, finding: Finding) -> Finding {
        match self.span {
            Some(span) => finding.at(span),
            None => finding,
        }
    }
}

impl<'a> Subject<'a> {
    pub(super) fn live(&self) -> Option<&'a Topic> {
        if let Basis::Live(_, topic) = self.basis { Some(topic) } else { None }
    }

    pub(super) fn partitions(&self) -> Option<Fact<'a, i64>> {
        let stated = self.spec.settings.partitions.as_ref().map(|count| (count.value, Some(&count.span)));
        let (count, span) = stated.or_else(|| Some((self.live()?.partitions.len(), None)))?;
        Some(Fact { value: count as i64, span })
    }

    /// The lowest, where partitions differ.
    pub(super) fn factor(&self) -> Option<Fact<'a, i64>> {
        let stated = self.spec.settings.replication_factor.as_ref().map(|factor| (factor.value, Some(&factor.span)));
        let (factor, span) = stated.or_else(|| Some((self.live()?.factors().0, None)))?;
        Some(Fact { value: factor as i64, span })
    }

    /// Offline, an inherited value is unknown: the brokers need not have Kafka's default.
    pub(super) fn config(&self, key: &str) -> Option<Fact<'a, &'a str>> {
        let stated = self.spec.settings.config.get(key);
        let value = match (stated.map(|stated| stated.as_deref()), self.basis) {
            (Some(Some(value)), _) => value,
            (Some(None), Basis::Live(snapshot, _)) | (_, Basis::New(snapshot)) => snapshot.inherited(key)?,
            (None, Basis::Live(snapshot, topic)) => snapshot.effective(topic, key)?,
            (_, Basis::Entry | Basis::Pattern) => return None,
        };
        Some(Fact { value, span: stated.map(|stated| &stated.span) })
    }

    pub(super) fn number(&self, key: &str) -> Option<Fact<'a, i64>> {
        let Fact { value, span } = self.config(key)?;
        Some(Fact { value: value.trim().parse().ok()?, span })
    }
}
