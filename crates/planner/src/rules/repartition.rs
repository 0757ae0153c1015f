//! Nobody else changes the two topics of a repartition.

use retopic_model::codes::repartition::REPARTITIONING;
use retopic_model::{Finding, TopicPlan};

use crate::Planner;

pub(crate) fn keep_out(planner: &Planner, topic: &mut TopicPlan) {
    let repartitions = planner.unfinished.repartitions.iter();
    let mut others = repartitions.filter(|(source, _)| planner.options.repartition.as_ref() != Some(source));
    if !topic.steps.is_empty()
        && let Some((source, target)) = others.find(|(source, target)| [*source, *target].contains(&&topic.name))
    {
        let (state, finish) = if source == target {
            ("grown in place".into(), "the same `retopic repartition start --in-place`".into())
        } else {
            (format!("repartitioned into `{target}`"), format!("`retopic repartition cutover {source}`"))
        };
        let finding = Finding::error(REPARTITIONING, format!("`{source}` is being {state}")).on(&topic.name);
        topic.block(finding.next(format!("Finish with {finish}, or `retopic repartition abort {source}`.")));
    }
}
