//! Groups of every kind, with real members.

use std::process::Stdio;

use retopic_model::{Group, GroupKind};
use retopic_testkit::java::Classpath;
use retopic_testkit::{self as kit, Jit, KafkaVersion, Records, Result, Scratch};

use crate::matrix::{newest, on_every_version};
use crate::{at, connect, eventually};

#[tokio::test]
async fn groups_come_with_their_members_and_commits() -> Result<()> {
    on_every_version(async |cluster, client| {
        let oracle = cluster.oracle();
        oracle.create_topics(&[kit::NewTopic::new("consumed", 2, 1)])?;
        oracle.produce("consumed", Records::count(10))?;
        for idle in 0..6 {
            oracle.commit_offsets(&format!("idle-{idle}"), "consumed", &[idle, 3])?;
        }
        let mut kinds = vec![GroupKind::Classic];
        kinds.extend((cluster.version() == KafkaVersion::V4_4).then_some(GroupKind::Consumer));
        for kind in kinds {
            let name = kind.to_string();
            let settings = [("group.protocol", name.as_str()), ("client.id", "reader")];
            let _member = oracle.start_consumer(&name, &["consumed"], &settings)?;
            eventually("the assignment", async || {
                let groups = client.groups().await.unwrap();
                let group = groups.iter().find(|group| *group.id == name).unwrap();
                let [member] = &group.members[..] else { return false };
                assert_eq!((group.kind, &*member.client_id), (kind, "reader"));
                member.subscription == ["consumed".into()]
                    && member.assignment == [at("consumed", 0), at("consumed", 1)]
            })
            .await;
        }
        let groups = client.groups().await?;
        for idle in 0..6 {
            let group = groups.iter().find(|group| *group.id == format!("idle-{idle}")).unwrap();
            let commits: Vec<_> = group.commits.iter().map(|commit| (commit.at.clone(), commit.offset)).collect();
            assert_eq!((&*group.state, commits), ("Empty", vec![(at("consumed", 0), idle), (at("consumed", 1), 3)]));
        }
        Ok(())
    })
    .await
}

#[tokio::test]
async fn share_and_streams_groups_show_what_they_read() -> Result<()> {
    let (cluster, scratch) = (newest(), Scratch::new()?);
    cluster.oracle().create_topics(&[kit::NewTopic::new("streamed", 2, 1)])?;
    cluster.oracle().produce("streamed", Records::count(10))?;
    let mut members = Classpath::of_program("members")?.java(Jit::Quick)?;
    members.args(["Members", &cluster.bootstrap(), "streamed"]).arg(scratch.path()).stderr(Stdio::null());
    let mut members = scratch.adopt(&mut members).spawn()?;

    let client = connect(&cluster.bootstrap(), &[]).await?;
    let is_reading = |group: &Group| {
        let both = [at("streamed", 0), at("streamed", 1)];
        let passed = group.commits.iter().filter(|commit| commit.offset >= 5).map(|commit| &commit.at);
        group.members.iter().any(|member| member.subscription == ["streamed".into()] && member.assignment == both)
            && passed.eq(&both)
    };
    for kind in [GroupKind::Streams, GroupKind::Share] {
        eventually(&format!("the {kind} group"), async || {
            // A share group starts at the end, and has no offset until it acknowledges a record.
            cluster.oracle().produce("streamed", Records::count(2)).unwrap();
            let groups = client.groups().await.unwrap();
            groups.iter().any(|group| *group.id == kind.to_string() && group.kind == kind && is_reading(group))
        })
        .await;
    }
    members.kill()?;
    members.wait()?;
    Ok(())
}
