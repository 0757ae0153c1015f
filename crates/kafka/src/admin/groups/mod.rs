//! Groups of every kind, with their members and commits.
//!
//! A broker lists only the groups that it coordinates, so the listing also says where to ask for the rest.

mod commits;
mod members;

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use kafka_protocol::messages::{self, ListGroupsRequest};
use retopic_model::{BrokerId, Group, GroupId, GroupKind};

use self::members::Described;
use crate::driver::{Answers, Call, Response, Route, check};
use crate::{Client, Error, ErrorKind, wire};

/// A group and its coordinator.
#[derive(Clone)]
struct Listed {
    id: GroupId,
    kind: GroupKind,
    coordinator: BrokerId,
}

impl Listed {
    fn wire_id(&self) -> messages::GroupId {
        messages::GroupId(wire::text(&self.id))
    }

    fn needs(&self) -> String {
        format!("Describe on group `{}` and on its topics", self.id)
    }
}

type ByGroup<T> = HashMap<GroupId, Result<T, Error>>;

impl Client {
    /// All groups, sorted by id. Where some may be missing, that is an error.
    pub async fn groups(&self) -> Result<Vec<Group>, Error> {
        let read_all = async || self.read_groups().await?.into_iter().collect::<Result<Vec<_>, _>>();
        let (denied, groups) = futures::join!(self.may_not_describe_cluster(), read_all());
        match groups {
            // Brokers do answer then, and leave out the groups that we may not see.
            _ if denied => Err(Error::new(ErrorKind::Denied, "not authorized: needs Describe on the cluster")),
            // A coordinator that moved in the meantime shows in a new listing.
            Err(error) if error.kind == ErrorKind::Unavailable => read_all().await,
            groups => groups,
        }
    }

    /// The groups that can be read, for when [`Client::groups`] fails. There may be any number of others.
    pub async fn visible_groups(&self) -> Vec<Group> {
        self.read_groups().await.into_iter().flatten().flatten().collect()
    }

    async fn read_groups(&self) -> Result<Vec<Result<Group, Error>>, Error> {
        let listed = self.list_groups().await?;
        let (mut described, mut commits) = futures::join!(self.members(&listed), self.commits(&listed));
        let groups = listed.into_iter().filter_map(|Listed { id, kind, .. }| {
            let (described, commits) = (described.remove(&id)?.transpose()?, commits.remove(&id)?);
            Some(
                described
                    .and_then(|Described { state, members }| Ok(Group { id, kind, state, members, commits: commits? })),
            )
        });
        Ok(groups.collect())
    }

    async fn list_groups(&self) -> Result<Vec<Listed>, Error> {
        let metadata = self.metadata(Some(&["__consumer_offsets".into()])).await?;
        if metadata.topics.iter().flat_map(|topic| &topic.partitions).any(|partition| partition.leader.is_none()) {
            let message = "some groups have no coordinator: a partition of `__consumer_offsets` has no leader";
            return Err(Error::new(ErrorKind::Unavailable, message));
        }
        let brokers: Vec<_> = metadata.brokers.iter().map(|broker| broker.id).collect();
        let mut listed = Vec::new();
        for groups in self.ask(&ListGroups, &brokers).await {
            listed.extend(groups?);
        }
        let mut seen = HashSet::new();
        listed.retain(|group| seen.insert(group.id.clone()));
        listed.sort_unstable_by(|a, b| a.id.cmp(&b.id));
        Ok(listed)
    }

    /// Runs `call` on the groups of the given kinds.
    async fn ask_groups<C: Call<Item = Listed>>(
        &self,
        call: &C,
        groups: &[Listed],
        kinds: &[GroupKind],
    ) -> ByGroup<C::Answer> {
        let groups: Vec<_> = groups.iter().filter(|group| kinds.contains(&group.kind)).cloned().collect();
        let answers = self.ask(call, &groups).await.into_iter().zip(groups);
        answers.map(|(answer, group)| (group.id, answer)).collect()
    }
}

struct ListGroups;

impl Call for ListGroups {
    type Item = BrokerId;
    type Key = ();
    type Answer = Vec<Listed>;
    type Request = ListGroupsRequest;
    const VERSIONS: RangeInclusive<i16> = 0..=5;

    fn key(_: &BrokerId) {}

    fn route<'a>(&self, broker: &'a BrokerId) -> Route<'a> {
        Route::Broker(*broker)
    }

    fn needs(&self, _: &BrokerId) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&BrokerId], _: i16, _: i32) -> ListGroupsRequest {
        ListGroupsRequest::default()
    }

    fn answers(&self, brokers: &[&BrokerId], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, None)?;
        let groups = response.groups.iter().map(|group| Listed {
            id: group.group_id.as_str().into(),
            kind: match group.group_type.to_ascii_lowercase().as_str() {
                "consumer" => GroupKind::Consumer,
                "share" => GroupKind::Share,
                "streams" => GroupKind::Streams,
                _ => GroupKind::Classic,
            },
            coordinator: *brokers[0],
        });
        Ok(vec![((), Ok(groups.collect()))])
    }
}

/// The parts that every call about groups shares.
macro_rules! group_call {
    ($answer:ty, $request:ty, $versions:expr) => {
        type Item = Listed;
        type Key = GroupId;
        type Answer = $answer;
        type Request = $request;
        const VERSIONS: std::ops::RangeInclusive<i16> = $versions;

        fn key(group: &Listed) -> GroupId {
            group.id.clone()
        }

        fn route<'a>(&self, group: &'a Listed) -> crate::driver::Route<'a> {
            crate::driver::Route::Broker(group.coordinator)
        }

        fn needs(&self, group: &Listed) -> String {
            group.needs()
        }
    };
}
use group_call;
