//! Flags of the commands that read a topic's keys.

use clap::builder::{PossibleValuesParser, RangedU64ValueParser, TypedValueParser};
use retopic_keys::KeyText;
use retopic_model::{MAX_PARTITIONS, Partitioner, Size, TopicName};
use strum::VariantNames;

use super::values::any_topic_name;

const SAMPLE_SIZES: std::ops::RangeInclusive<Size> = Size(100_000)..=Size(4 << 30);

#[derive(clap::Args)]
pub(crate) struct KeyArgs {
    /// The topic
    #[arg(value_parser = any_topic_name)]
    pub topic: TopicName,
    /// The producers' hash, for when the records cannot show it
    #[arg(long, value_name = "NAME", ignore_case = true, value_parser = partitioner())]
    pub partitioner: Option<Partitioner>,
    /// Print the text of keys, which may be personal data
    #[arg(long)]
    show_keys: bool,
}

impl KeyArgs {
    pub(crate) fn key_text(&self) -> KeyText {
        if self.show_keys { KeyText::Shown } else { KeyText::Hidden }
    }
}

pub(crate) fn partitioner() -> impl TypedValueParser<Value = Partitioner> {
    PossibleValuesParser::new(Partitioner::VARIANTS).try_map(|name| name.parse::<Partitioner>())
}

pub(crate) fn partition_count() -> RangedU64ValueParser<usize> {
    (1..=MAX_PARTITIONS as u64).into()
}

pub(crate) fn sample_size(text: &str) -> Result<Size, String> {
    let size = Some(text.parse()?).filter(|size| SAMPLE_SIZES.contains(size));
    size.ok_or_else(|| "a sample is held in memory, and must be from 100kB to 4GiB".into())
}
