//! Why one attempt at one item failed, and what that means for the caller.

use kafka_protocol::ResponseError;
use kafka_protocol::protocol::StrBytes;

use crate::error::one_line;
use crate::net::Broken;
use crate::{Error, ErrorKind};

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    Refused { code: ResponseError, message: Option<String> },
    Broken(Broken),
}

/// Turns a reply's error code into a result.
pub(crate) fn check(code: i16, message: Option<&StrBytes>) -> Result<(), Failure> {
    match ResponseError::try_from_code(code) {
        None => Ok(()),
        Some(code) => Err(Failure::Refused { code, message: message.map(|text| one_line(text)) }),
    }
}

impl From<ResponseError> for Failure {
    fn from(code: ResponseError) -> Self {
        Self::Refused { code, message: None }
    }
}

impl Failure {
    pub(crate) fn not_sent(error: Error) -> Self {
        Self::Broken(Broken::NotSent(error))
    }

    pub(crate) fn corrupt(message: String) -> Self {
        Self::Broken(Broken::Lost(Error::new(ErrorKind::Corrupt, message)))
    }

    pub(crate) fn is(&self, wanted: ResponseError) -> bool {
        matches!(self, Self::Refused { code, .. } if *code == wanted)
    }

    /// Whether a write that failed this way may have happened all the same.
    pub(crate) fn may_have_landed(&self) -> bool {
        use ResponseError::{NetworkException, RequestTimedOut, UnknownServerError};
        matches!(
            self,
            Self::Broken(Broken::Lost(_))
                | Self::Refused { code: RequestTimedOut | NetworkException | UnknownServerError, .. }
        )
    }

    /// `needs` names the ACL that would lift a denial.
    pub(crate) fn into_error(self, needs: impl FnOnce() -> String) -> Error {
        let (code, message) = match self {
            Self::Broken(broken) => return broken.into(),
            Self::Refused { code, message } => (code, message),
        };
        let kind = kind_of(code);
        let message = match message.filter(|message| !message.is_empty()) {
            _ if kind == ErrorKind::Denied => format!("not authorized: needs {}", needs()),
            _ if code == ResponseError::SecurityDisabled => "the cluster has no authorizer (SECURITY_DISABLED)".into(),
            Some(message) => format!("{message} ({})", name_of(code)),
            None => format!("the broker answered {}", name_of(code)),
        };
        Error::new(kind, message)
    }
}

pub(super) fn kind_of(code: ResponseError) -> ErrorKind {
    use ResponseError as Code;
    match code {
        Code::TopicAuthorizationFailed
        | Code::GroupAuthorizationFailed
        | Code::ClusterAuthorizationFailed
        | Code::TransactionalIdAuthorizationFailed => ErrorKind::Denied,
        Code::UnsupportedVersion | Code::SecurityDisabled => ErrorKind::Unsupported,
        Code::UnknownTopicOrPartition | Code::UnknownTopicId => ErrorKind::UnknownTopic,
        Code::TopicAlreadyExists => ErrorKind::AlreadyExists,
        Code::NoReassignmentInProgress => ErrorKind::NoReassignment,
        Code::CorruptMessage => ErrorKind::Corrupt,
        Code::BrokerNotAvailable | Code::ReassignmentInProgress => ErrorKind::Unavailable,
        _ if code.is_retriable() => ErrorKind::Unavailable,
        _ => ErrorKind::Invalid,
    }
}

/// The code as Kafka's logs and documentation spell it.
fn name_of(code: ResponseError) -> String {
    if let ResponseError::Unknown(number) = code {
        return format!("error code {number}");
    }
    heck::ToShoutySnakeCase::to_shouty_snake_case(code.to_string().as_str())
}
