//! Why a workflow could not run. With each of these, nothing was changed.

use std::path::{Path, PathBuf};

use retopic_model::Finding;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Kafka(#[from] retopic_kafka::Error),
    #[error("{}: {source}", path.display())]
    File { path: PathBuf, source: std::io::Error },
    /// The lock and journal cannot be read or written.
    #[error("{0}")]
    State(String),
    #[error("{0}")]
    Usage(String),
    #[error("the input has mistakes")]
    Input(Vec<Finding>),
    #[error("the cluster has changed since the plan was made")]
    Stale(Vec<Finding>),
    #[error("{0}")]
    Locked(String),
    #[error("not applied")]
    Declined,
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    pub fn in_file(path: &Path) -> impl FnOnce(std::io::Error) -> Self {
        move |source| Self::File { path: path.into(), source }
    }
}
