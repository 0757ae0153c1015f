//! What we may do to a group.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use futures::{StreamExt, stream};
use kafka_protocol::ResponseError;
use kafka_protocol::messages::{
    ConsumerGroupDescribeRequest, ConsumerGroupDescribeResponse, DescribeGroupsRequest, DescribeGroupsResponse,
};
use retopic_model::{GroupId, Operation};

use super::{Coordinated, Question};
use crate::admin::operations;
use crate::driver::{Effect, Failure, check};
use crate::{Client, wire};

const GROUPS_AT_ONCE: usize = 32;

impl Client {
    /// What the authorizer lets us do to each group. A group is absent where its coordinator does not say.
    pub async fn group_rights(&self, groups: &[GroupId]) -> BTreeMap<GroupId, Vec<Operation>> {
        let reads: Vec<_> = groups.iter().map(|group| self.rights_on(group)).collect();
        let rights: Vec<_> = stream::iter(reads).buffered(GROUPS_AT_ONCE).collect().await;
        groups.iter().zip(rights).filter_map(|(group, rights)| Some((group.clone(), rights?))).collect()
    }

    async fn rights_on(&self, group: &GroupId) -> Option<Vec<Operation>> {
        let (of, mut coordinator) = (Coordinated::Group(group), None);
        match self.ask_coordinator(of, &mut coordinator, &Classic(group)).await {
            Ok(Some(granted)) => Some(granted),
            Ok(None) => self.ask_coordinator(of, &mut coordinator, &Consumer(group)).await.ok()?,
            // Every other right implies Describe.
            Err(failure) => failure.is(ResponseError::GroupAuthorizationFailed).then(Vec::new),
        }
    }
}

struct Classic<'a>(&'a GroupId);

impl Question for Classic<'_> {
    type Request = DescribeGroupsRequest;
    type Answer = Option<Vec<Operation>>;
    /// Up to version 5, a group of another kind is no error.
    const VERSIONS: RangeInclusive<i16> = 3..=5;
    const EFFECT: Effect = Effect::Repeatable;

    fn request(&self) -> DescribeGroupsRequest {
        let groups = vec![wire::text(self.0).into()];
        DescribeGroupsRequest::default().with_groups(groups).with_include_authorized_operations(true)
    }

    fn answer(&self, response: DescribeGroupsResponse) -> Result<Self::Answer, Failure> {
        let Some(group) = response.groups.first() else { return Ok(None) };
        check(group.error_code, None).map(|()| operations(group.authorized_operations))
    }
}

struct Consumer<'a>(&'a GroupId);

impl Question for Consumer<'_> {
    type Request = ConsumerGroupDescribeRequest;
    type Answer = Option<Vec<Operation>>;
    const VERSIONS: RangeInclusive<i16> = 0..=1;
    const EFFECT: Effect = Effect::Repeatable;

    fn request(&self) -> ConsumerGroupDescribeRequest {
        let groups = vec![wire::text(self.0).into()];
        ConsumerGroupDescribeRequest::default().with_group_ids(groups).with_include_authorized_operations(true)
    }

    fn answer(&self, response: ConsumerGroupDescribeResponse) -> Result<Self::Answer, Failure> {
        let Some(group) = response.groups.first() else { return Ok(None) };
        check(group.error_code, None).map(|()| operations(group.authorized_operations))
    }
}
