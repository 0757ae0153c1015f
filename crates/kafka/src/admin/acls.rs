//! Lists, creates and deletes access control entries.

use std::ops::RangeInclusive;

use kafka_protocol::messages::create_acls_request::AclCreation;
use kafka_protocol::messages::delete_acls_request::DeleteAclsFilter;
use kafka_protocol::messages::describe_acls_response::{AclDescription, DescribeAclsResource};
use kafka_protocol::messages::{CreateAclsRequest, DeleteAclsRequest, DescribeAclsRequest};
use retopic_model::{Acl, Operation, PatternType, Permission, ResourceType};

use crate::driver::{Answers, Call, Effect, Response, Route, check};
use crate::{Client, Error, Outcome, wire};

/// In a filter, for any of the enumerated fields.
const ANY: i8 = 1;

impl Client {
    /// Every entry, sorted. Those about resources or operations that Kafka 4.4 does not have are left out.
    pub async fn acls(&self) -> Result<Vec<Acl>, Error> {
        self.ask_one(&ListAcls, ()).await
    }

    /// An entry that already exists counts as applied.
    pub async fn create_acls(&self, acls: &[Acl]) -> Vec<Outcome> {
        self.change(&CreateAcls, acls).await
    }

    /// Deletes exactly these entries. One that does not exist counts as applied.
    pub async fn delete_acls(&self, acls: &[Acl]) -> Vec<Outcome> {
        self.change(&DeleteAcls, acls).await
    }
}

struct ListAcls;

impl Call for ListAcls {
    type Item = ();
    type Key = ();
    type Answer = Vec<Acl>;
    type Request = DescribeAclsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=3;

    fn key((): &()) {}

    fn route<'a>(&self, (): &'a ()) -> Route<'a> {
        Route::Home
    }

    fn needs(&self, (): &()) -> String {
        "Describe on the cluster".into()
    }

    fn request(&self, _: &[&()], _: i16, _: i32) -> DescribeAclsRequest {
        DescribeAclsRequest::default()
            .with_resource_type_filter(ANY)
            .with_resource_name_filter(None)
            .with_pattern_type_filter(ANY)
            .with_principal_filter(None)
            .with_host_filter(None)
            .with_operation(ANY)
            .with_permission_type(ANY)
    }

    fn answers(&self, _: &[&()], response: Response<Self>, _: i16) -> Answers<Self> {
        check(response.error_code, response.error_message.as_ref())?;
        let mut acls = Vec::new();
        for resource in &response.resources {
            acls.extend(resource.acls.iter().filter_map(|entry| acl(resource, entry)));
        }
        acls.sort_unstable();
        Ok(vec![((), Ok(acls))])
    }
}

fn acl(resource: &DescribeAclsResource, entry: &AclDescription) -> Option<Acl> {
    Some(Acl {
        resource_type: ResourceType::from_repr(resource.resource_type)?,
        resource: resource.resource_name.to_string(),
        pattern: PatternType::from_repr(resource.pattern_type)?,
        principal: entry.principal.to_string(),
        host: entry.host.to_string(),
        operation: Operation::from_repr(entry.operation)?,
        permission: Permission::from_repr(entry.permission_type)?,
    })
}

pub(super) struct CreateAcls;

impl Call for CreateAcls {
    type Item = Acl;
    type Key = Acl;
    type Answer = ();
    type Request = CreateAclsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=3;
    const EFFECT: Effect = Effect::Once;

    fn key(acl: &Acl) -> Acl {
        acl.clone()
    }

    fn route<'a>(&self, _: &'a Acl) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, _: &Acl) -> String {
        "Alter on the cluster".into()
    }

    fn request(&self, acls: &[&Acl], _: i16, _: i32) -> CreateAclsRequest {
        let creations = acls.iter().map(|acl| {
            AclCreation::default()
                .with_resource_type(acl.resource_type as i8)
                .with_resource_name(wire::text(&acl.resource))
                .with_resource_pattern_type(acl.pattern as i8)
                .with_principal(wire::text(&acl.principal))
                .with_host(wire::text(&acl.host))
                .with_operation(acl.operation as i8)
                .with_permission_type(acl.permission as i8)
        });
        CreateAclsRequest::default().with_creations(creations.collect())
    }

    fn answers(&self, acls: &[&Acl], response: Response<Self>, _: i16) -> Answers<Self> {
        let results = response.results.iter().map(|result| check(result.error_code, result.error_message.as_ref()));
        Ok(acls.iter().copied().cloned().zip(results).collect())
    }
}

pub(super) struct DeleteAcls;

impl Call for DeleteAcls {
    type Item = Acl;
    type Key = Acl;
    type Answer = ();
    type Request = DeleteAclsRequest;
    const VERSIONS: RangeInclusive<i16> = 1..=3;
    const EFFECT: Effect = Effect::Once;

    fn key(acl: &Acl) -> Acl {
        acl.clone()
    }

    fn route<'a>(&self, _: &'a Acl) -> Route<'a> {
        Route::Controller
    }

    fn needs(&self, _: &Acl) -> String {
        "Alter on the cluster".into()
    }

    /// The controller scans all entries once per filter.
    fn weight(_: &Acl, _: i16) -> usize {
        10
    }

    fn request(&self, acls: &[&Acl], _: i16, _: i32) -> DeleteAclsRequest {
        let filters = acls.iter().map(|acl| {
            DeleteAclsFilter::default()
                .with_resource_type_filter(acl.resource_type as i8)
                .with_resource_name_filter(Some(wire::text(&acl.resource)))
                .with_pattern_type_filter(acl.pattern as i8)
                .with_principal_filter(Some(wire::text(&acl.principal)))
                .with_host_filter(Some(wire::text(&acl.host)))
                .with_operation(acl.operation as i8)
                .with_permission_type(acl.permission as i8)
        });
        DeleteAclsRequest::default().with_filters(filters.collect())
    }

    fn answers(&self, acls: &[&Acl], response: Response<Self>, _: i16) -> Answers<Self> {
        let results = response.filter_results.iter().map(|result| {
            check(result.error_code, result.error_message.as_ref())?;
            result.matching_acls.iter().try_for_each(|entry| check(entry.error_code, entry.error_message.as_ref()))
        });
        Ok(acls.iter().copied().cloned().zip(results).collect())
    }
}
