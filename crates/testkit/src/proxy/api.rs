//! The little of Kafka's protocol that the proxy reads, kept apart from the codec that is under test.

use std::collections::BTreeMap;
use std::io::{self, Read};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::FromRepr)]
#[repr(i16)]
pub enum ApiKey {
    /// Any key that is not listed here.
    Other = -1,
    Produce = 0,
    Fetch = 1,
    ListOffsets = 2,
    Metadata = 3,
    OffsetCommit = 8,
    OffsetFetch = 9,
    FindCoordinator = 10,
    DescribeGroups = 15,
    ListGroups = 16,
    SaslHandshake = 17,
    ApiVersions = 18,
    CreateTopics = 19,
    DeleteTopics = 20,
    InitProducerId = 22,
    AddPartitionsToTxn = 24,
    EndTxn = 26,
    DescribeAcls = 29,
    CreateAcls = 30,
    DeleteAcls = 31,
    DescribeConfigs = 32,
    AlterConfigs = 33,
    DescribeLogDirs = 35,
    SaslAuthenticate = 36,
    CreatePartitions = 37,
    ElectLeaders = 43,
    IncrementalAlterConfigs = 44,
    AlterPartitionReassignments = 45,
    ListPartitionReassignments = 46,
    DescribeCluster = 60,
    ConsumerGroupDescribe = 69,
    DescribeTopicPartitions = 75,
}

impl ApiKey {
    /// Whether the request can change the cluster or its records.
    pub fn writes(self) -> bool {
        matches!(
            self,
            Self::Produce
                | Self::OffsetCommit
                | Self::CreateTopics
                | Self::DeleteTopics
                | Self::InitProducerId
                | Self::AddPartitionsToTxn
                | Self::EndTxn
                | Self::CreateAcls
                | Self::DeleteAcls
                | Self::AlterConfigs
                | Self::CreatePartitions
                | Self::ElectLeaders
                | Self::IncrementalAlterConfigs
                | Self::AlterPartitionReassignments
        )
    }

    fn from_wire(key: [u8; 2]) -> Self {
        Self::from_repr(i16::from_be_bytes(key)).unwrap_or(Self::Other)
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Support {
    Hidden,
    UpTo(i16),
}

impl Support {
    pub(super) fn allows(self, version: i16) -> bool {
        matches!(self, Self::UpTo(newest) if version <= newest)
    }
}

#[derive(Clone, Copy)]
pub(super) struct RequestHeader {
    pub(super) api: ApiKey,
    pub(super) version: i16,
    pub(super) correlation_id: i32,
}

impl RequestHeader {
    pub(super) fn of(request: &[u8]) -> Option<Self> {
        Some(Self {
            api: ApiKey::from_wire(*request.first_chunk()?),
            version: i16::from_be_bytes(*request.get(2..)?.first_chunk()?),
            correlation_id: i32::from_be_bytes(*request.get(4..)?.first_chunk()?),
        })
    }
}

pub(super) fn correlation_id(reply: &[u8]) -> Option<i32> {
    reply.first_chunk().copied().map(i32::from_be_bytes)
}

/// One message, without its length. The buffer grows as bytes come, so a false length costs nothing.
pub(super) fn read_frame(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut length = [0; 4];
    stream.read_exact(&mut length)?;
    let length = u64::from(u32::from_be_bytes(length));
    let mut message = Vec::new();
    if stream.take(length).read_to_end(&mut message)? as u64 == length {
        Ok(message)
    } else {
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

pub(super) fn frame(message: &[u8]) -> Vec<u8> {
    [&(message.len() as u32).to_be_bytes(), message].concat()
}

/// An ApiVersions reply that offers only what `limits` allows. `None` for a reply that holds an error.
pub(super) fn limit_api_versions(reply: &[u8], version: i16, limits: &BTreeMap<ApiKey, Support>) -> Option<Vec<u8>> {
    const FIRST_FLEXIBLE_VERSION: i16 = 3;
    let (head, rest) = reply.split_first_chunk::<6>()?;
    if head[4..] != [0, 0] {
        return None;
    }
    // A flexible count is a varint of the length plus one, which is one byte while Kafka has under 127 APIs. Each
    // flexible entry ends in an empty set of tags.
    let (count_bytes, bias, entry_bytes) = if version >= FIRST_FLEXIBLE_VERSION { (1, 1, 7) } else { (4, 0, 6) };
    let (count, rest) = rest.split_at_checked(count_bytes)?;
    let (entries, tail) = rest.split_at_checked(usize::from(count.last()?.checked_sub(bias)?) * entry_bytes)?;

    let mut kept = Vec::new();
    for entry in entries.chunks(entry_bytes) {
        let mut entry = entry.to_vec();
        let (oldest, newest) = (i16::from_be_bytes([entry[2], entry[3]]), i16::from_be_bytes([entry[4], entry[5]]));
        match limits.get(&ApiKey::from_wire([entry[0], entry[1]])) {
            None => {}
            Some(&Support::UpTo(cap)) if cap >= oldest => entry[4..6].copy_from_slice(&cap.min(newest).to_be_bytes()),
            Some(_) => continue,
        }
        kept.push(entry);
    }
    let count = (kept.len() as u32 + u32::from(bias)).to_be_bytes();
    Some([head, &count[4 - count_bytes..], &kept.concat(), tail].concat())
}
