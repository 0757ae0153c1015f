//! One write on its way: sent, then applied, rejected or unknown, and at last seen in a reading.

use std::time::{Duration, Instant};

use retopic_kafka::{ErrorKind, Outcome};
use retopic_model::Finding;
use retopic_model::codes::run::REJECTED;

/// How long a write that may or may not have landed is looked for before it is sent again.
const RESEND_UNKNOWN: Duration = Duration::from_secs(3);
const RESEND_REFUSED: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) enum Attempt {
    #[default]
    NotSent,
    /// Turned away for now, and surely not applied.
    Refused(Instant),
    Unknown(Instant),
    Applied(Instant),
}

impl Attempt {
    pub(super) fn may_send(self) -> bool {
        match self {
            Self::NotSent => true,
            Self::Refused(at) => at.elapsed() > RESEND_REFUSED,
            Self::Unknown(at) => at.elapsed() > RESEND_UNKNOWN,
            Self::Applied(_) => false,
        }
    }

    pub(super) fn may_have_landed(self) -> bool {
        matches!(self, Self::Unknown(_) | Self::Applied(_))
    }

    /// Applied so long ago that a reading without its result is no longer just late.
    pub(super) fn is_overdue(self, trailing: Duration) -> bool {
        matches!(self, Self::Applied(at) if at.elapsed() > trailing)
    }

    /// Marks the write as sent, before its reply, and returns the attempt before it.
    pub(super) fn send(&mut self) -> Self {
        std::mem::replace(self, Self::Unknown(Instant::now()))
    }

    /// An error is a refusal that sending again will not cure.
    pub(super) fn settle(&mut self, earlier: Self, outcome: Outcome) -> Result<(), Finding> {
        let now = Instant::now();
        *self = match outcome {
            Outcome::Applied => Self::Applied(now),
            Outcome::Unknown(_) => Self::Unknown(now),
            Outcome::Rejected(error) if is_passing(&error) && earlier.may_have_landed() => Self::Unknown(now),
            Outcome::Rejected(error) if is_passing(&error) => Self::Refused(now),
            // The repeat of a write that did land is refused, and so is a cancel of a move that has just ended.
            Outcome::Rejected(error) if earlier.may_have_landed() || error.kind == ErrorKind::NoReassignment => {
                Self::Applied(now)
            }
            Outcome::Rejected(error) => {
                *self = Self::Refused(now);
                return Err(Finding::error(REJECTED, error.message));
            }
        };
        Ok(())
    }
}

pub(super) fn is_passing(error: &retopic_kafka::Error) -> bool {
    matches!(error.kind, ErrorKind::Unavailable | ErrorKind::Unreachable)
}

/// Why a supporting write, such as a throttle, did not go through.
#[derive(Clone)]
pub(super) enum Setback {
    /// The next tick tries again.
    Passing(String),
    Lasting(String),
}

impl Setback {
    pub(super) fn of_error(error: retopic_kafka::Error) -> Self {
        if is_passing(&error) || error.kind == ErrorKind::UnknownTopic {
            Self::Passing(error.message)
        } else {
            Self::Lasting(error.message)
        }
    }

    pub(super) fn of(outcome: Outcome) -> Option<Self> {
        match outcome {
            Outcome::Applied => None,
            Outcome::Unknown(error) => Some(Self::Passing(error.message)),
            Outcome::Rejected(error) => Some(Self::of_error(error)),
        }
    }
}
