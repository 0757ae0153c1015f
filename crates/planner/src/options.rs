//! What the operator chose for this run, beside the manifest.

use retopic_model::{Acceptance, Selection, Throttle, TopicName};

use crate::placement::Limits;

pub const DEFAULT_STATE_TOPIC: &str = "_retopic_state";

#[derive(Clone, Debug)]
pub struct Options {
    pub selection: Selection,
    pub accept: Vec<Acceptance>,
    pub allow_delete: bool,
    pub limits: Limits,
    pub throttle: Throttle,
    /// Set where `throttle` is only the default.
    pub defers_to_slower_throttle: bool,
    pub state_topic: TopicName,
    /// The source of the repartition that this run is a step of, and so is not blocked by.
    pub repartition: Option<TopicName>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            selection: Selection::default(),
            accept: Vec::new(),
            allow_delete: false,
            limits: Limits::default(),
            throttle: Throttle::default(),
            defers_to_slower_throttle: false,
            state_topic: DEFAULT_STATE_TOPIC.into(),
            repartition: None,
        }
    }
}
