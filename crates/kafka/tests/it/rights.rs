//! A denial is never taken for absence, and names the ACL to grant.

use retopic_kafka::{Error, ErrorKind, NewPartitions, OffsetKind, Outcome};
use retopic_model::{Acl, BrokerId, Operation, ResourceType};
use retopic_testkit::{NewTopic, Result};

use crate::admin::new_topic;
use crate::matrix::{GUEST_LISTENER, clusters};
use crate::{at, connect, on};

fn rejection(mut outcomes: Vec<Outcome>) -> Error {
    match outcomes.remove(0) {
        Outcome::Rejected(error) => error,
        other => panic!("{other:?}"),
    }
}

#[tokio::test]
async fn every_denied_call_names_its_acl() -> Result<()> {
    for cluster in clusters() {
        cluster.oracle().create_topics(&[NewTopic::new("private", 1, 1)])?;
        let login =
            ["security.protocol=SASL_PLAINTEXT", "sasl.mechanism=PLAIN", "sasl.username=guest", "sasl.password=guest"];
        let guest = connect(&cluster.listener_bootstrap(GUEST_LISTENER), &login).await?;
        let (topic, first) = (|| "private".into(), || at("private", 0));
        let edits = || vec![("retention.ms".to_owned(), None)];
        let growth = NewPartitions { topic: topic(), total: 2, assignment: vec![on(&[1])] };
        let acl = [Acl::allow("User:guest", Operation::Read, ResourceType::Topic, "private")];

        let denials = [
            (guest.metadata(Some(&[topic()])).await?.errors.remove(0).1, "Describe on topic `private`"),
            (guest.offsets(&[first()], OffsetKind::Latest).await.remove(0).unwrap_err(), "Describe on topic `private`"),
            (
                guest.topic_configs(&[(topic(), None)]).await.remove(0).unwrap_err(),
                "DescribeConfigs on topic `private`",
            ),
            (guest.topic_defaults().await.unwrap_err(), "DescribeConfigs on the cluster"),
            (guest.reassignments().await.unwrap_err(), "Describe on the cluster"),
            (guest.log_dirs(&on(&[1]), None).await.remove(0).unwrap_err(), "Describe on the cluster"),
            (guest.groups().await.unwrap_err(), "Describe on the cluster"),
            (guest.acls().await.unwrap_err(), "Describe on the cluster"),
            (rejection(guest.create_topics(&[new_topic("mine", 1, 1)]).await), "Create on topic `mine`"),
            (rejection(guest.add_partitions(&[growth]).await), "Alter on topic `private`"),
            (rejection(guest.delete_topics(&[(topic(), None)]).await), "Delete on topic `private`"),
            (rejection(guest.alter_topic_configs(&[(topic(), edits())]).await), "AlterConfigs on topic `private`"),
            (rejection(guest.alter_broker_configs(&[(BrokerId(1), edits())]).await), "AlterConfigs on the cluster"),
            (rejection(guest.reassign(&[(first(), Some(on(&[2])))]).await), "Alter on the cluster"),
            (rejection(guest.elect_preferred(&[first()]).await), "Alter on the cluster"),
            (rejection(guest.create_acls(&acl).await), "Alter on the cluster"),
            (rejection(guest.delete_acls(&acl).await), "Alter on the cluster"),
        ];
        for (error, acl) in denials {
            assert_eq!(error, Error::new(ErrorKind::Denied, format!("not authorized: needs {acl}")));
        }
        assert_eq!(guest.rights(&[topic()]).await?, Default::default());
    }
    Ok(())
}
