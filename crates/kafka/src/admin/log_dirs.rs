//! Brokers' disks and the sizes of the replicas on them.

use std::ops::RangeInclusive;

use kafka_protocol::ResponseError;
use kafka_protocol::messages::describe_log_dirs_request::DescribableLogDirTopic;
use kafka_protocol::messages::{DescribeLogDirsRequest, DescribeLogDirsResponse};
use retopic_model::{BrokerId, LogDir, Size, TopicPartition};

use crate::driver::{Answers, Call, Route, check};
use crate::{Client, Error, wire};

/// One broker's working log directories.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LogDirs {
    pub dirs: Vec<LogDir>,
    /// The replicas that the broker holds, leaving out copies under way between its own disks.
    pub sizes: Vec<(TopicPartition, Size)>,
}

impl Client {
    /// Asks each broker about the listed partitions, or about all that it holds.
    pub async fn log_dirs(
        &self,
        brokers: &[BrokerId],
        partitions: Option<&[TopicPartition]>,
    ) -> Vec<Result<LogDirs, Error>> {
        self.ask(&DescribeLogDirs(partitions), brokers).await
    }
}

struct DescribeLogDirs<'a>(Option<&'a [TopicPartition]>);

impl Call for DescribeLogDirs<'_> {
    type Item = BrokerId;
    type Key = ();
    type Answer = LogDirs;
    type Request = DescribeLogDirsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=5;

    fn key(_: &BrokerId) {}

    fn route<'a>(&self, broker: &'a BrokerId) -> Route<'a> {
        Route::Broker(*broker)
    }

    fn needs(&self, _: &BrokerId) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&BrokerId], _: i16, _: i32) -> DescribeLogDirsRequest {
        DescribeLogDirsRequest::default().with_topics(self.0.map(|partitions| {
            wire::by_topic(partitions.iter().map(|at| (at, at.partition.0)), |name, partitions| {
                DescribableLogDirTopic::default().with_topic(name).with_partitions(partitions)
            })
        }))
    }

    fn answers(&self, _: &[&BrokerId], response: DescribeLogDirsResponse, version: i16) -> Answers<Self> {
        check(response.error_code, None)?;
        // Every broker has a directory, and before version 3 listing none is its only way to refuse.
        if version < 3 && response.results.is_empty() {
            return Err(ResponseError::ClusterAuthorizationFailed.into());
        }
        let size = |bytes: i64| bytes.try_into().ok().map(Size);
        let mut found = LogDirs::default();
        for dir in response.results.iter().filter(|dir| dir.error_code == 0) {
            found.dirs.push(LogDir {
                path: dir.log_dir.to_string(),
                total_bytes: size(dir.total_bytes),
                usable_bytes: size(dir.usable_bytes),
                cordoned: dir.is_cordoned,
            });
            for topic in &dir.topics {
                let at = wire::partitions_of(&topic.name);
                let current = topic.partitions.iter().filter(|replica| !replica.is_future_key);
                found.sizes.extend(
                    current.filter_map(|replica| Some((at(replica.partition_index), size(replica.partition_size)?))),
                );
            }
        }
        Ok(vec![((), Ok(found))])
    }
}
