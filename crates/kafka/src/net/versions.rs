//! The API versions that one broker speaks.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use kafka_protocol::messages::{ApiKey, ApiVersionsResponse};
use kafka_protocol::protocol::Request;

use crate::{Error, ErrorKind};

#[derive(Debug, Default)]
pub(crate) struct Versions(HashMap<i16, RangeInclusive<i16>>);

impl Versions {
    pub(crate) fn of(response: &ApiVersionsResponse) -> Self {
        Self(response.api_keys.iter().map(|api| (api.api_key, api.min_version..=api.max_version)).collect())
    }

    /// The newest version of `R` that both sides speak.
    pub(crate) fn pick<R: Request>(&self, ours: RangeInclusive<i16>) -> Result<i16, Error> {
        let unsupported = |message| Error::new(ErrorKind::Unsupported, message);
        let Some(theirs) = self.0.get(&R::KEY) else {
            return Err(unsupported(format!("the cluster does not offer the {} API", api_name::<R>())));
        };
        ours.clone().rev().find(|version| theirs.contains(version)).ok_or_else(|| {
            unsupported(format!(
                "the cluster offers the {} API in versions {} to {}, and this needs one of {} to {}",
                api_name::<R>(),
                theirs.start(),
                theirs.end(),
                ours.start(),
                ours.end()
            ))
        })
    }
}

pub(crate) fn api_name<R: Request>() -> String {
    ApiKey::try_from(R::KEY).map_or_else(|_| R::KEY.to_string(), |key| format!("{key:?}"))
}
