//! Values that several flags take.

use std::time::Duration;

use jiff::{Span, SpanRelativeTo};
use retopic_model::TopicName;

pub(super) fn any_topic_name(text: &str) -> Result<TopicName, String> {
    let name = TopicName::from(text);
    name.flaw().map_or(Ok(name), Err)
}

/// Of a topic that is not internal.
pub(crate) fn topic_name(text: &str) -> Result<TopicName, String> {
    Some(any_topic_name(text)?).filter(|name| !name.is_internal()).ok_or_else(|| "that topic is Kafka's own".into())
}

pub(crate) fn duration(text: &str) -> Result<Duration, String> {
    let text = text.trim().to_lowercase();
    match text.parse::<f64>() {
        Ok(0.0) => return Ok(Duration::ZERO),
        Ok(_) => return Err(format!("it has no unit; write one, such as `{text}s` or `{text}m`")),
        Err(_) => {}
    }
    let span = text.parse::<Span>().ok().and_then(|span| span.to_duration(SpanRelativeTo::days_are_24_hours()).ok());
    span.and_then(|time| time.try_into().ok())
        .ok_or_else(|| "write a duration such as `90s`, `30m`, `2h` or `1d`".into())
}
